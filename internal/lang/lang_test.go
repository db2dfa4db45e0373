package lang

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestSentences(t *testing.T) {
	for text, want := range map[string]string{
		"I work at Acme Inc. in Boston. It rains.": "I work at Acme Inc. in Boston.|It rains.",
		"I left Acme Inc. My wife stayed":          "I left Acme Inc.|My wife stayed",
		"Dr. Okafor met J. Smith. So did I. ok":    "Dr. Okafor met J. Smith.|So did I.|ok",
		"Живу на ул. Мира. Плачу 40 тыс. в месяц!": "Живу на ул. Мира.|Плачу 40 тыс. в месяц!",
		"We pin v1.2 in go.mod (e.g. here). Why?":  "We pin v1.2 in go.mod (e.g. here).|Why?",
		" \n": "",
	} {
		if got := strings.Join(Sentences(text), "|"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestNumbers(t *testing.T) {
	for text, want := range map[string]string{
		"two hundred":                           "200",
		"two thousand three hundred and five":   "2305",
		"fifteen hundred, or a thousand":        "1500 1000",
		"двести сорок пять тысяч":               "245000",
		"48k, 48 тысяч, 48,000 and 1.5 million": "48000 48000 48000 1500000",
		"twenty-five and six, two three":        "25 6 2 3",
		"twenty, five":                          "20 5",
		"at -18, -$40, 3-4, agent 007, v1.10":   "-18 -40 3 4 007 1.10",
		"09:00 to 6:30, весит 2,5 кг":           "9 6:30 2.5",
		"no one waits a second; twenty-first":   "1? 2? 21",
		"иду к 5 к врачу, моя семья":            "5",
	} {
		var got []string
		for _, n := range Numbers(text) {
			if n.Loose {
				n.Value += "?"
			}
			got = append(got, n.Value)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestFirstPerson(t *testing.T) {
	for text, want := range map[string]bool{
		"I'm left-handed": true, "Call us at nine": true, "У меня кот": true, "Живу в Риге": true, "Это моё": true,
		"The US office opens at 9": false, "Pia keeps bees": false, "Нашли ошибку": false, "": false,
	} {
		if FirstPerson(text) != want {
			t.Errorf("FirstPerson(%q) is not %v", text, want)
		}
	}
}

func TestForeign(t *testing.T) {
	for text, want := range map[string]bool{
		"兄は大阪に住んでいる": true, "Mein Bruder wohnt in Köln und ist Arzt": true, "Mi hermano vive en Lima": true, "Мій брат живе у Львові": true,
		"Pia keeps bees": false, "José runs the café in Malmö": false, "Брат живёт в Köln": false, "My name is written 大阪": false,
	} {
		if Foreign(text) != want {
			t.Errorf("Foreign(%q) is not %v", text, want)
		}
	}
}

func TestMonthsAndIdentifiers(t *testing.T) {
	if month, ok := Month("Сентября"); !ok || month != time.September {
		t.Errorf("got %v, %v", month, ok)
	}
	got := slices.Sorted(maps.Keys(Identifiers("Set max_conns in app.yaml at 18:30 for order №5")))
	if !slices.Equal(got, []string{"app.yaml", "max_conns"}) {
		t.Errorf("identifiers %q", got)
	}
}

func FuzzText(f *testing.F) {
	f.Add("Dr. No paid -$1,200.5 million and двести пять. \xff 09:00")
	f.Fuzz(func(t *testing.T, text string) {
		kept := strings.Join(Sentences(text), "")
		if strings.Join(strings.Fields(kept), "") != strings.Join(strings.Fields(text), "") && strings.ToValidUTF8(text, "") == text {
			t.Errorf("the sentences of %q give %q", text, kept)
		}
		Numbers(text)
		Foreign(text)
		FirstPerson(text)
	})
}
