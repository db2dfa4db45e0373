package judge

import (
	"slices"
	"testing"
)

func TestRulesOverruleTheModel(t *testing.T) {
	same, likely, replaced := reading{duplicate: 1}, reading{duplicate: duplicateAt[reworded]}, reading{supersede: 1, how: rowChanged}
	for _, c := range []struct {
		older, newer string
		model        reading
		want         Relation
	}{
		{"Invoice 4471 is paid", "Invoice 4472 is paid", same, Keep},
		{"Ana flew from Oslo to Lima", "Ana flew from Lima to Oslo", same, Keep},
		{"He was born in Graz and died in Lyon", "He was born in Lyon and has died in Graz", same, Keep},
		{"Анна должна Борису", "Борис должен Анне", same, Keep},
		{"Еду из Сочи в Тбилиси", "Еду из Тбилиси в Сочи", same, Keep},
		{"We host on AWS", "We host on GCP", same, Keep},
		{"Внук навещает деда", "Деда навещает внук", same, Duplicate},
		{"We have no TV", "We have no television", same, Duplicate},
		{"I work with Ana", "I work with Ana and Ben", same, Keep},
		{"Use a + b", "Use a - b", same, Keep},
		{"Run it with -v", "Run it with v", same, Keep},
		{"Pia loves her bees", "Pia enjoys tending hives on quiet summer evenings", same, Keep},
		{"Pia paints small harbour scenes in oil", "Pia sold a picture at the village craft fair", reading{supersede: supersedeAt}, Unsure},
		{"Pia values quiet family evenings", "Pia finds that art brings her peace", likely, Keep},
		{"The coat is red", "The coat is crimson", likely, Keep},
		{"The coat is red", "The coat is crimson", same, Duplicate},
		{"I speak Czech and Welsh", "I speak Welsh and Czech", same, Duplicate},
		{"Я работаю с Анной", "Анна — моя коллега", likely, Duplicate},
		{"Я живу в Риге", "I live in Riga", likely, Duplicate},
		{"Пётр — мой врач (с 2020)", `петр - мой врач, с 2020`, replaced, Duplicate},
		{"I live in Moscow and I'm allergic to nuts", "I moved to Tbilisi", replaced, Unsure},
		{"The fare from Oslo to Lima is 900", "The fare from Lima to Oslo is 700", replaced, Unsure},
		{"I live in Moscow", "I moved to Tbilisi", replaced, Supersede},
		{"I live in Moscow", "I moved to Tbilisi", reading{supersede: unsureAt}, Unsure},
	} {
		if v := decide(Pair{c.older, c.newer}, c.model); v.Relation != c.want || v.Reason == "" {
			t.Errorf("%q, then %q: got %+v, want %v", c.older, c.newer, v, c.want)
		}
	}
}

func TestAdapter(t *testing.T) {
	a, err := parseAdapter(adapterFile)
	if err != nil || len(a.deltas) != layers*len(linears) || len(adapterFile) > 2_000_000 {
		t.Fatalf("an adapter of %d bytes: %v", len(adapterFile), err)
	}
	if _, err := parseAdapter(adapterFile[:len(adapterFile)/2]); err == nil {
		t.Error("half an adapter was accepted")
	}
	// As training/judge/model.py marks them.
	if got, want := mark([]int32{0, 7, 8, 2, 2, 7, 9, 2}), []uint8{0, 1, 0, 1, 3, 3, 2, 3}; !slices.Equal(got, want) {
		t.Errorf("marks %v, want %v", got, want)
	}
}
