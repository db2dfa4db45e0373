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
		if MayMerge(c.a, c.b) != c.want || MayMerge(c.b, c.a) != c.want {
			t.Errorf("MayMerge(%q, %q) is not %v in both orders", c.a, c.b, c.want)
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
		if got := MayRetire(c.older, c.newer); got != c.want {
			t.Errorf("MayRetire(%q, %q) = %v", c.older, c.newer, got)
		}
	}
}

func TestSelect(t *testing.T) {
	const granite = "ibm-granite/granite-embedding-107m-multilingual"
	unknown := float32(math.NaN())
	near := []Neighbour{{"The kettle is blue", 0.55}, {"I like my desk", 0.8}, {"My desk is on floor 2", 0.95}}
	if got := Select("My desk is on floor 6", granite, near); len(got) == 0 || got[0] != 2 || slices.Contains(got, 0) {
		t.Errorf("picked %v, want the nearest first and not the unrelated one", got)
	}
	if got := Select("My desk is on floor 6", granite, near[:1]); len(got) != 0 {
		t.Errorf("picked %v with nothing near", got)
	}
	byWords := []Neighbour{{"The kettle is blue", unknown}, {"My desk is on floor 2", unknown}}
	if got := Select("My desk is on floor 6", "other", byWords); !slices.Equal(got, []int{1}) {
		t.Errorf("picked %v by words alone, want [1]", got)
	}
	crowd := slices.Repeat([]Neighbour{{"My desk is on floor 2", 0.95}}, 16)
	if got := Select("My desk is on floor 6", granite, crowd); len(got) != usualPairs {
		t.Errorf("picked %d of a crowd, want %d", len(got), usualPairs)
	}
	chance := slices.Repeat([]Neighbour{{"The kettle is blue", 0.72}}, 12)
	if got := Select("My desk is on floor 6", granite, chance); len(got) != 0 {
		t.Errorf("picked %v, though none stands out", got)
	}
	if got := Select("My desk is on floor 6", granite, append(chance, crowd[:4]...)); len(got) != 4 {
		t.Errorf("picked %v, want the four that stand out", got)
	}
}

func FuzzGuards(f *testing.F) {
	f.Add("I live in Moscow and I'm allergic to nuts. Ok", "двадцать пять, -1,200.5 & 09:00")
	f.Add(". and , ́", "\xff; &")
	f.Fuzz(func(t *testing.T, a, b string) {
		if !MayMerge(a, a) {
			t.Errorf("%q may not merge with itself", a)
		}
		if MayMerge(a, b) != MayMerge(b, a) {
			t.Errorf("MayMerge(%q, %q) depends on the order", a, b)
		}
		if v := decide(Pair{a, b}, reading{duplicate: 1}); v.Relation == Duplicate && !MayMerge(a, b) {
			t.Errorf("%q and %q merged past the guard", a, b)
		}
		MayRetire(a, b)
	})
}
