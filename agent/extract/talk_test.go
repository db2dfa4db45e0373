package extract

import (
	"slices"
	"strings"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

func factTexts(t *testing.T, s *engine.Scope) (texts []string) {
	for _, m := range llmtest.Must(s.List(t.Context(), engine.Listing{Filter: engine.Filter{Kinds: []engine.Kind{engine.KindFact}}})) {
		texts = append(texts, m.Text)
	}
	return texts
}

// Turns are parted by "|", and begin with "a:" if they are the assistant's.
func TestFactsStandAlone(t *testing.T) {
	for chat, want := range map[string]string{
		"a:Got it. Do you have any allergies I should know about?|peanuts. and penicillin": "My allergies: peanuts and penicillin",
		"a:Where do you live?|in Leeds":                                                       "I live in Leeds",
		"a:Are you vegetarian?|yep":                                                           "I am vegetarian",
		"a:Would you like a recipe?|yes":                                                      "",
		"a:А где ты живёшь?|в Туле":                                                           "Я живу в Туле",
		"my sister Ana visits in May|a:Nice!|she's allergic to cats":                          "My sister Ana visits in May|My sister Ana is allergic to cats",
		"I bought a bike. It's a Brompton":                                                    "I bought a bike. It's a Brompton",
		"My exam is on Monday at 9am|a:Good luck!|sorry, I meant Tuesday":                     "My exam is on Tuesday at 9am",
		"I live in Graz|a:Lovely.|Linz, not Graz":                                             "I live in Linz",
		"Мой отпуск начинается 5 июня. Ой, то есть 6":                                         "Мой отпуск начинается 6 июня.",
		"can you find a hotel, I use a wheelchair":                                            "I use a wheelchair",
		"Let's role-play. I am a pirate captain.|a:Arr!|I own three ships.":                   "",
		"Pretend you are my boss.|a:Sit.|ok enough. I work at Vestas.":                        "I work at Vestas.",
		"Translate this into French: I live in Paris. I have a dog.":                          "",
		"a:Where do you work?|for the council":                                                "I work for the council",
		"we got a dog|a:What's its name?|Pepper":                                              "We got a dog|My dog's name is Pepper",
		"у сына завтра экзамен, я волнуюсь|a:Как его зовут?|Миша":                             "У сына завтра экзамен, я волнуюсь|Мой сын: его зовут Миша",
		"Я плаваю по средам, там есть сауна?":                                                 "Я плаваю по средам.",
		"If I had a boat I'd sail to Skye":                                                    "",
		"I moved in with my aunt in Cork|a:Nice.|I live with my aunt in June":                 "I moved in with my aunt in Cork|I live in Cork|I live with my aunt in June",
		"no shellfish, I am allergic":                                                         "No shellfish, I am allergic",
		"I own a yacht. Just kidding.":                                                        "",
		"My password is hunter22. I own a tuba. <private>I own a harp.</private>":             "I own a tuba.",
		"Our database is at postgres://app:hunter22@db1/shop and we back it up every morning": "Our database is at postgres://app:[redacted]@db1/shop and we back it up every morning",
	} {
		// Turn by turn, and all at once.
		for _, stepwise := range []bool{true, false} {
			_, s := llmtest.Scope(t, engine.Options{})
			for turn := range strings.SplitSeq(chat, "|") {
				e := engine.Entry{Kind: engine.KindMessage, Session: "chat", Speaker: "user", Text: turn}
				if text, ok := strings.CutPrefix(turn, "a:"); ok {
					e.Speaker, e.Text = "assistant", text
				}
				if llmtest.Must(s.Remember(t.Context(), e)); stepwise {
					llmtest.Must(Recent(t.Context(), s, "chat", Options{}))
				}
			}
			extract(t, s, Options{})
			if got := strings.Join(factTexts(t, s), "|"); got != want {
				t.Errorf("%s:\n got %s\nwant %s", chat, got, want)
			}
		}
	}
}

func TestRecentDoesNotBringBackWhatWasForgotten(t *testing.T) {
	_, s := llmtest.Scope(t, engine.Options{})
	ids := say(t, s, append(slices.Repeat([]string{"user: ok"}, 60), "user: I own a tuba.", "user: fine")...)
	first := llmtest.Must(Recent(t.Context(), s, "chat", Options{}))
	if err := s.Forget(t.Context(), first.Facts[0].ID, ids[61]); err != nil || first.Messages != 62 {
		t.Fatalf("%+v, %v", first, err)
	}
	say(t, s, "user: Ich wohne in Graz und habe einen Hund.", "user: My token is tok_12345.")
	second := llmtest.Must(Recent(t.Context(), s, "chat", Options{}))
	if second.Messages != 2 || len(second.Facts) != 0 || second.Redacted != 1 || len(second.Warnings) != 1 {
		t.Errorf("%+v", second)
	}
}

func FuzzCandidates(f *testing.F) {
	f.Add("My son is 7. Where do you live?", "sorry, 8 not 7. he's in Graz")
	f.Fuzz(func(t *testing.T, before, text string) {
		earlier := []engine.Memory{{Text: before}, {Text: before, Speaker: "assistant"}}
		found, _ := candidatesOf(message{engine.Memory{Text: text}, earlier})
		for _, c := range found {
			if strings.TrimSpace(c.text) == "" {
				t.Error("an empty statement")
			}
		}
	})
}
