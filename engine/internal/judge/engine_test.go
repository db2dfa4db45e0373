package judge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

func needModels(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs the real models")
	}
	for _, name := range []string{local.DefaultEmbedder, local.DefaultReranker} {
		testenv.Need(t, name, local.Present(name, local.Options{}))
	}
}

// story is facts written into an empty scope, one a week. A fact with a leading
// minus must not be current in the end, and one with a leading question mark must
// be superseded or in a conflict. Square brackets hold what must be outdated.
// Any other fact must stand whole, and undisputed unless the story has a question
// mark or starts with a tilde.
type story []string

var stories = map[string][]story{
	"an update": {
		{"-I live in Moscow", "I moved to Tbilisi"},
		{"-Я живу в Москве", "Я переехал в Тбилиси"},
		{"-I live in Moscow", "-I moved to Tbilisi", "I moved to Lisbon"},
		{"-Ines enjoys rowing", "Ines no longer enjoys rowing"},
		{"-My desk is on floor 2", "My desk is on floor 6"},
		{"-I work at Quillon", "I have a cat", "I no longer work at Quillon"},
	},
	"a repeat": {
		{"Pia keeps bees", "-Pia is a beekeeper"},
		{"Pia keeps bees", "-pia keeps bees."},
	},
	"facts that add to each other": {
		{"Tomas speaks Czech", "Tomas speaks Welsh", "Tomas's sister does not speak Czech"},
		{"Invoice 4471 is paid", "Invoice 4472 is paid"},
		{"Pia keeps bees", "Pia keeps bees on the roof of her school"},
	},
	"unrelated facts do not merge": {
		{"I'm allergic to peanuts", "I don't eat meat"},
		{"Я не ем мясо", "I'm allergic to peanuts"},
		{"I prefer dark roast coffee", "Я люблю зелёный чай"},
	},
	"unrelated facts do not retire": {
		{"~My birthday is November 21", "Our anniversary is June 14"},
		{"~Sofia is 7 years old", "Sofia's birthday is April 18"},
		{"I have a cat", "Я не курю"},
	},
	"a change does not retire just anything": {
		{"Артём терпеть не может рыбу.", "Внесла последний платёж, банку больше ничего не должна."},
	},
	"an update in other words": {
		{"?I work as a nurse at the city hospital", "Started my new job as a product manager at Bolt"},
		{"?I drive a blue Skoda Octavia", "Sold the car last week"},
	},
	"a name stands for a description": {
		{"My daughter Mila [is 6 years old]", "Mila turned 7"},
		{"Мой брат Лёша [работает в Яндексе]", "Лёша уволился из Яндекса, теперь он в Тинькофф"},
	},
	"one claim of several": {
		{"[I live in Moscow] and I'm allergic to nuts", "I moved to Tbilisi"},
	},
	"a stranger in the other alphabet does not hide an update": {
		{"[I live in Moscow] and I'm allergic to nuts", "Я не ем мясо", "I moved to Tbilisi"},
	},
	"readings add up": {
		{"I ran 5 km today", "I ran 8 km today"},
	},
	"a passing state": {
		{"I live in Turin", "I am in Lyon this week"},
	},
	"the same words on another day": {
		{"I have a job interview tomorrow", "I have a job interview tomorrow"},
	},
}

// scopes returns a function that gives a new, empty scope each time.
func scopes(t *testing.T) func() *engine.Scope {
	needModels(t)
	mem, err := engine.Open(t.Context(), t.TempDir(), engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { mem.Close() })
	made := 0
	return func() *engine.Scope {
		made++
		scope, err := mem.Scope(fmt.Sprint("scope-", made))
		if err != nil {
			t.Fatal(err)
		}
		return scope
	}
}

func remember(t *testing.T, scope *engine.Scope, e engine.Entry) engine.Result {
	t.Helper()
	result, err := scope.Remember(t.Context(), e)
	if err != nil {
		t.Fatal(err)
	}
	if result.Action != engine.Added && (result.Judge == "" || result.Reason == "") {
		t.Errorf("the decision on %q does not explain itself: %+v", e.Text, result)
	}
	return result
}

func TestStories(t *testing.T) {
	newScope := scopes(t)
	for name, group := range stories {
		t.Run(name, func(t *testing.T) {
			for _, s := range group {
				s.check(t, newScope())
			}
		})
	}
}

func (s story) check(t *testing.T, scope *engine.Scope) {
	plain := strings.NewReplacer("[", "", "]", "")
	var results []engine.Result
	mayDispute := false
	for week, fact := range s {
		at := time.Date(2025, 3, 1+7*week, 12, 0, 0, 0, time.UTC)
		results = append(results, remember(t, scope, engine.Entry{Text: plain.Replace(strings.TrimLeft(fact, "-?~")), At: at}))
		mayDispute = mayDispute || fact[0] == '?' || fact[0] == '~'
	}
	for i, fact := range s {
		m, err := scope.Get(t.Context(), results[i].ID)
		if err != nil {
			t.Fatal(err)
		}
		current := m.Status == engine.StatusCurrent && results[i].Action != engine.Duplicate
		_, stale, _ := strings.Cut(fact, "[")
		stale, _, _ = strings.Cut(stale, "]")
		var right bool
		switch {
		case fact[0] == '-':
			right = !current
		case fact[0] == '?':
			right = !current || len(m.Conflicts) > 0
		case stale != "":
			// The verb that leads the claim may be left out of the span.
			right = current && len(m.Outdated) == 1 && strings.HasSuffix(stale, m.Outdated[0].Text)
		default:
			right = current && len(m.Outdated) == 0 && (mayDispute || len(m.Conflicts) == 0)
		}
		if !right {
			t.Errorf("in %q, %q was %s, and is %s with the conflicts %v and the outdated spans %v", s, fact, results[i].Action, m.Status, m.Conflicts, m.Outdated)
		}
	}
}

func TestWhatIsNeverADuplicate(t *testing.T) {
	newScope := scopes(t)
	for _, texts := range [][2]string{
		{"Remove a branch with git branch -d", "Remove a branch with git branch -D"},
		{"The date format is yyyy-mm-dd", "The date format is yyyy-MM-dd"},
		{"The build writes to ./dist", "The build writes to ../dist"},
		{"The uplink carries 100 Mb/s", "The uplink carries 100 MB/s"},
	} {
		scope := newScope()
		remember(t, scope, engine.Entry{Text: texts[0]})
		if got := remember(t, scope, engine.Entry{Text: texts[1]}); got.Action == engine.Duplicate {
			t.Errorf("%q was merged into %q", texts[1], texts[0])
		}
	}
}

func TestAnUntrainedLanguageLosesNothing(t *testing.T) {
	scope := scopes(t)()
	remember(t, scope, engine.Entry{Text: "兄は大阪に住んでいる"})
	if got := remember(t, scope, engine.Entry{Text: "弟は大阪に住んでいる"}); got.Action == engine.Duplicate || got.Action == engine.Superseded {
		t.Errorf("the younger brother's fact: %+v", got)
	}
}

func TestACountryIsNoPronoun(t *testing.T) {
	scope := scopes(t)()
	remember(t, scope, engine.Entry{Text: "The US office opens at 9", Speaker: "ana"})
	if got := remember(t, scope, engine.Entry{Text: "The US office opens at 9", Speaker: "ben"}); got.Action != engine.Duplicate {
		t.Errorf("the second speaker's fact: %+v", got)
	}
}

func TestNatures(t *testing.T) {
	needModels(t)
	j, err := judge.Open(t.Context(), local.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	for nature, texts := range map[judge.Nature][]string{
		judge.Rule:    {"I'm allergic to sesame", "Never push to main", "Всегда отвечай по-русски"},
		judge.State:   {"I live in Turin", "Мой брат работает врачом"},
		judge.Event:   {"I ran 5 km today", "Sold the car", "Вчера сходили в театр"},
		judge.Passing: {"I'm in Lyon this week", "Простыла, сижу дома до пятницы"},
	} {
		got, err := j.Natures(t.Context(), texts)
		if err != nil || !slices.Equal(got, slices.Repeat([]judge.Nature{nature}, len(texts))) {
			t.Errorf("%q: got %v, %v; want %s", texts, got, err, nature)
		}
	}
}

func TestDecideKeepsWhatItCannotReadWhole(t *testing.T) {
	needModels(t)
	j, err := judge.Open(t.Context(), local.Options{})
	if err != nil {
		t.Fatal(err)
	}
	long := strings.Repeat("My desk is on floor 2 ", 100)
	var pairs []judge.Pair
	for _, texts := range [][2]string{{long, long + "or not"}, {"My desk is on floor 2", "My desk is on floor 6"}, {"", "</s>"}} {
		pairs = append(pairs, judge.Pair{Old: judge.Fact{Text: texts[0]}, New: judge.Fact{Text: texts[1]}})
	}
	verdicts, err := j.Decide(t.Context(), pairs)
	if err != nil || verdicts[0].Relation != judge.Compatible || verdicts[1].Relation != judge.Exclusive {
		t.Errorf("got %+v, %v", verdicts, err)
	}
	if err := j.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := j.Decide(t.Context(), pairs); err == nil {
		t.Error("a closed judge answered")
	}
}
