package judge

import (
	"math"
	"slices"
	"testing"
)

func TestMayMerge(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"Invoice 4471 is paid", "Invoice 4472 is paid", false},
		{"The freezer is at -18", "The freezer is at 18", false},
		{"The balance is -$40", "The balance is $40", false},
		{"Agent 007", "Agent 7", false},
		{"We pin 1.10", "We pin 1.1", false},
		{"I have two cats", "I have three cats", false},
		{"I have one cat", "I have two cats", false},
		{"She came first", "She came second", false},
		{"У нас пять комнат", "У нас шесть комнат", false},
		{"I have cats", "I have 3 cats", false},
		{"It cost 5 million", "It cost 5 billion", false},
		{"It costs $40", "It costs €40", false},
		{"Alert when load > 4", "Alert when load < 4", false},
		{"I write C++", "I write C#", false},
		{"My blood group is A+", "My blood group is A-", false},
		{"Mail ana@example.org", "Mail ana@example.com", false},
		{"Set max_conns in app.yaml", "Set max_idle in app.yaml", false},
		{"It costs 12k", "It costs 12", false},
		{"Delete with git branch -d", "Use git branch -D to delete", false},
		{"Dates are yyyy-mm-dd", "Write dates as yyyy-MM-dd", false},
		{"Output goes to ./dist", "The build writes to ../dist", false},
		{"The link does 40 Mb/s", "We get 40 MB/s on the link", false},
		{"The laser is 5 mW", "It is a 5 MW laser", false},
		{"Pia keeps bees", "pia keeps bees.", true},
		{"Pia owns `geo/tiles`.", "The owner of geo/tiles is Pia", true},
		{"The fee is two hundred", "It costs 200", true},
		{"It costs 12k", "It costs 1,200", false},
		{"We meet at 6 am", "We meet at 18:00", false},
		{"It lasts two hours", "It lasts 100 minutes", false},
		{"Order 90071992547409931k", "Order 90071992547409932k", false},
		{"It costs 12k", "It costs twelve thousand", true},
		{"Плачу 48 тысяч", "Плачу 48 000", true},
		{"We meet at 6:30 pm", "We meet at 18:30", true},
		{"Бэкап в три часа ночи", "Бэкап в 03:00", true},
		{"It lasts two hours", "It lasts 120 minutes", true},
		{"We shut at noon", "We shut at 12:00", true},
		{"We shut in the afternoon", "We shut at 12:00", false},
		{"Меняю раз в полгода", "Меняю каждые шесть месяцев", true},
		{"Гарантия два года", "Гарантия 24 месяца", true},
		{"Живу на 3-м этаже", "Живу на третьем этаже", true},
		{"I have 2 cats", "I own two cats", true},
		{"Мне двадцать пять лет", "I am 25", true},
		{"Rent is 1,200 euros", "Аренда стоит 1 200 евро", true},
		{"It weighs 2.5 kg", "Он весит 2,5 кг", true},
		{"We open at 09:00", "We open at 9", true},
		{"No one may park here", "Nobody may park here", true},
		{"It costs $40.", "The price is 40 dollars", true},
		{"", "", true},
	} {
		if mayMerge(c.a, c.b) != c.want || mayMerge(c.b, c.a) != c.want {
			t.Errorf("mayMerge(%q, %q) is not %v in both orders", c.a, c.b, c.want)
		}
	}
}

func TestMayRetire(t *testing.T) {
	for _, c := range []struct {
		older, newer string
		want         bool
	}{
		{"I live in Moscow and I'm allergic to nuts", "I moved to Tbilisi", false},
		{"I live in Moscow and I'm allergic to nuts", "I live in Tbilisi", false},
		{"I live in Moscow, I'm allergic to nuts", "I live in Tbilisi", false},
		{"Ana lives in Moscow and is allergic to nuts", "Ana is no longer allergic to nuts", false},
		{"Ana lives in Moscow and Ben lives in Oslo", "Ana lives in Tbilisi", false},
		{"Ana sings. She drives a van.", "Ana no longer drives a van", false},
		{"Ana, who keeps bees, lives in Moscow", "Ana lives in Tbilisi", false},
		{"I speak Czech and Welsh", "I no longer speak Welsh", false},
		{"Я живу в Москве, у меня аллергия на орехи", "Я переехал в Тбилиси", false},
		{"Я живу в Москве и работаю врачом", "Я живу в Тбилиси", false},
		{"I live in Moscow", "I moved to Tbilisi", true},
		{"I live in Moscow and work at Acme", "I live in Tbilisi and work at Initech", true},
		{"I work at Marks and Spencer", "I work at Tesco", true},
		{"My dentist is Dr. Okafor.", "My dentist is Dr. Lindqvist.", true},
		{"Lunch is between 12 and 1", "Lunch is between 2 and 3", true},
		{"We run Go 1.22", "We upgraded to Go 1.26", true},
		{"", "", true},
	} {
		if got := mayRetire(c.older, c.newer); got != c.want {
			t.Errorf("mayRetire(%q, %q) = %v", c.older, c.newer, got)
		}
	}
}

func TestSelect(t *testing.T) {
	const granite = "ibm-granite/granite-embedding-107m-multilingual"
	pick := func(model string, near ...Neighbour) (indexes []int) {
		for _, c := range Select("My desk is on floor 6", model, near) {
			indexes = append(indexes, c.Index)
		}
		return indexes
	}
	desk := Neighbour{"My desk is on floor 2", 0.95}
	if got := pick(granite, Neighbour{"The kettle is blue", 0.5}, Neighbour{"I like my desk", 0.8}, desk); !slices.Equal(got, []int{2, 1}) {
		t.Errorf("picked %v, want the nearest first and not the unrelated one", got)
	}
	unknown := float32(math.NaN())
	if got := pick("other", Neighbour{"The kettle is blue", unknown}, Neighbour{desk.Text, unknown}); !slices.Equal(got, []int{1}) {
		t.Errorf("picked %v by words alone, want [1]", got)
	}
	if got := pick(granite, slices.Repeat([]Neighbour{desk}, 40)...); len(got) != maxCandidates {
		t.Errorf("picked %d of a crowd, want %d", len(got), maxCandidates)
	}
}

func TestNames(t *testing.T) {
	if got := Names("Ivo told my Boston team to edit app.yaml"); !slices.Equal(got, []string{"ivo", "boston", "app.yaml"}) {
		t.Errorf("got %q", got)
	}
}

func TestGuard(t *testing.T) {
	const day = 24 * 3600 * 1e6
	for _, c := range []struct {
		older, newer Fact
		given, want  Relation
	}{
		{Fact{Text: "Invoice 1 is paid"}, Fact{Text: "Invoice 2 is paid"}, Same, Unsure},
		{Fact{Text: "I live in Oslo and I keep bees"}, Fact{Text: "I moved to Lima"}, Exclusive, Unsure},
		{Fact{Text: "I live in Oslo"}, Fact{Text: "I moved to Lima"}, "nonsense", Unsure},
		{Fact{"I live in Oslo", State, 0}, Fact{"I am in Lima for now", Passing, day}, Exclusive, Compatible},
		{Fact{"I am in Lima for now", Passing, 0}, Fact{"I live in Oslo", State, day}, Unsure, Compatible},
		{Fact{"I swam 2 km today", Event, 0}, Fact{"I swam three km on Friday", Event, day}, Exclusive, Compatible},
		{Fact{"I swam 2 km today", Event, 0}, Fact{"I swam 3 km today", Event, 1}, Exclusive, Exclusive},
		{Fact{"I moved to Oslo", Event, 0}, Fact{"I moved to Lima", Event, day}, Exclusive, Exclusive},
		{Fact{"The vet comes tomorrow", State, 0}, Fact{"Tomorrow the vet visits", State, day}, Same, Compatible},
		{Fact{"The vet comes tomorrow", State, 0}, Fact{"The vet visits today", State, day}, Same, Same},
		{Fact{"Yoga is every Monday", State, 0}, Fact{"Each Monday I do yoga", State, 30 * day}, Same, Same},
	} {
		if v := Guard(Pair{Old: c.older, New: c.newer}, Verdict{Relation: c.given}); v.Relation != c.want {
			t.Errorf("%v, then %v, judged %s: got %+v, want %s", c.older, c.newer, c.given, v, c.want)
		}
	}
	partly := Verdict{Relation: Exclusive, Stale: []Span{{0, 14}}}
	if v := Guard(pairOf("I live in Oslo and I keep bees", "I moved to Lima"), partly); v.Relation != Exclusive || len(v.Stale) != 1 {
		t.Errorf("a verdict on one claim became %+v", v)
	}
}

// bracketed returns a text without its square brackets, and the spans that they held.
func bracketed(marked string) (text string, spans []Span) {
	for _, r := range marked {
		switch r {
		case '[':
			spans = append(spans, Span{Start: len(text)})
		case ']':
			spans[len(spans)-1].End = len(text)
		default:
			text += string(r)
		}
	}
	return text, spans
}

func TestRemainder(t *testing.T) {
	for marked, want := range map[string]string{
		"[I live in Oslo] and I keep bees":           "I keep bees",
		"I live in Oslo, and [I keep bees].":         "I live in Oslo.",
		"Ivo [is 6] and likes trains":                "Ivo likes trains",
		"Ivo sings, [drives a van], and rows":        "Ivo sings, rows",
		"CI is slow. [It runs on Jenkins]. Ask Ivo.": "CI is slow. Ask Ivo.",
		"CI is slow; [it runs on Jenkins]. Ask Ivo.": "CI is slow. Ask Ivo.",
		"The API ([port 80]) is public":              "The API is public",
		"[Build first]; ./run starts it":             "./run starts it",
		"[Живу в Твери], а работаю в Клину":          "работаю в Клину",
		"[Живу в Твери] и [работаю в Клину].":        "",
		"I [live in Oslo] and I [keep bees]":         "",
		"Nothing is cut, and ":                       "Nothing is cut, and ",
	} {
		if got := Remainder(bracketed(marked)); got != want {
			t.Errorf("%q: got %q, want %q", marked, got, want)
		}
	}
}

func TestStaleSpansKeepToClaims(t *testing.T) {
	for marked, logits := range map[string][]float64{
		"[I live in Oslo] and I keep bees.":  {-0.5, 2, 2, 3, 1, -2, -3, -3},
		"I live in Oslo, and [I keep bees].": {-3, -3, 0.5, -3, 1, 1, 3, 3},
		"My son Ivo [is 6]":                  {-3, -3, -3, 2, 3},
		"[Ivo rows], sings, and [paints]":    {2, 2, -3, -1, 3},
	} {
		text, want := bracketed(marked)
		if got := staleSpans(text, logits); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", marked, got, want)
		}
	}
}

func FuzzGuards(f *testing.F) {
	f.Add("I live in Moscow and I'm allergic to nuts. Ok", "двадцать пять, -1,200.5 & 09:00", 3, 9)
	f.Add(". and , ́", "\xff; &", 70, -1)
	f.Fuzz(func(t *testing.T, a, b string, from, to int) {
		if !mayMerge(a, a) {
			t.Errorf("%q may not merge with itself", a)
		}
		if mayMerge(a, b) != mayMerge(b, a) {
			t.Errorf("mayMerge(%q, %q) depends on the order", a, b)
		}
		if v := decideAlone(a, b, reading{same: 1}); v.Relation == Same && !mayMerge(a, b) {
			t.Errorf("%q and %q merged past the guard", a, b)
		}
		logits := make([]float64, len(fields(a)))
		for i := range logits {
			logits[i] = float64((from>>(i%16)&1)*6 - 3)
		}
		if v := decideAlone(a, b, reading{partly: 1, stale: logits}); v.Relation == Exclusive && Remainder(a, v.Stale) == "" {
			t.Errorf("a part of %q is all of it: %v", a, v.Stale)
		}
		Remainder(a, []Span{{from, to}, {to, from}})
		mayRetire(a, b)
	})
}
