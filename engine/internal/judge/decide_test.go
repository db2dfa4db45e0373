package judge

import (
	"slices"
	"testing"
)

func pairOf(older, newer string) Pair { return Pair{Old: Fact{Text: older}, New: Fact{Text: newer}} }

func calibrate(r reading, nearness, nearest float64, others []reading) chances {
	c, _ := parseCalibration() // TestAdapter reports its error.
	return c.chances(r, signalsOf(r, nearness, nearest, others))
}

func decideAlone(older, newer string, r reading) Verdict {
	return decide(pairOf(older, newer), r, calibrate(r, 0, 0, nil))
}

func TestCandidatesAreWeighedAgainstEachOther(t *testing.T) {
	r := reading{compatible: 0.2, exclusive: 0.8, related: 0.8}
	alone := calibrate(r, 0.5, 0.5, nil)
	if behind := calibrate(r, 0.5, 0.9, nil); behind.change >= alone.change || behind.related >= alone.related {
		t.Errorf("behind a nearer fact: %+v, against %+v alone", behind, alone)
	}
	if crowded := calibrate(r, 0.5, 0.5, []reading{r, r, r}); crowded.change >= alone.change {
		t.Errorf("where every fact looks ended: %+v, against %+v alone", crowded, alone)
	}
}

func TestRulesOverruleTheModel(t *testing.T) {
	same, likely := reading{same: 1}, reading{same: sameAt[reworded]}
	replaced := reading{exclusive: 1, related: 1, stale: slices.Repeat([]float64{3}, 16)}
	somehow := reading{partly: 1, related: 1, stale: replaced.stale}
	for _, c := range []struct {
		older, newer string
		model        reading
		want         Relation
	}{
		{"Invoice 4471 is paid", "Invoice 4472 is paid", same, Compatible},
		{"Ana flew from Oslo to Lima", "Ana flew from Lima to Oslo", same, Compatible},
		{"He was born in Graz and died in Lyon", "He was born in Lyon and has died in Graz", same, Compatible},
		{"Анна должна Борису", "Борис должен Анне", same, Compatible},
		{"Еду из Сочи в Тбилиси", "Еду из Тбилиси в Сочи", same, Compatible},
		{"We host on AWS", "We host on GCP", same, Compatible},
		{"Внук навещает деда", "Деда навещает внук", same, Same},
		{"We have no TV", "We have no television", same, Same},
		{"I work with Ana", "I work with Ana and Ben", same, Compatible},
		{"Use a + b", "Use a - b", same, Compatible},
		{"Run it with -v", "Run it with v", same, Compatible},
		{"Run it with -v", "Run it with -V", same, Compatible},
		{"Pia loves her bees", "Pia enjoys tending hives on quiet warm summer evenings", same, Compatible},
		{"The coat is red", "The coat is crimson", likely, Compatible},
		{"The coat is red", "The coat is crimson", same, Same},
		{"I speak Czech and Welsh", "I speak Welsh and Czech", same, Same},
		{"Я работаю с Анной", "Анна — моя коллега", likely, Same},
		{"Я живу в Риге", "I live in Riga", likely, Compatible},
		{"Я живу в Риге", "I live in Riga", same, Same},
		{"Mi hermano vive en Lima", "Mi hermana vive en Lima", same, Compatible},
		{"Пётр — мой врач (с 2020)", `петр - мой врач, с 2020`, replaced, Same},
		{"I live in Moscow", "I moved to Tbilisi", replaced, Exclusive},
		{"I live in Moscow and I'm allergic to nuts", "I moved to Tbilisi", somehow, Unsure},
	} {
		if v := decideAlone(c.older, c.newer, c.model); v.Relation != c.want || v.Reason == "" {
			t.Errorf("%q, then %q: got %+v, want %v", c.older, c.newer, v, c.want)
		}
	}
}

func TestAFactIsRetiredWholeIfTheNewerRepeatsWhatWouldRemain(t *testing.T) {
	lastWord := reading{partly: 1, related: 1, stale: []float64{-3, -3, -3, 3, 3}}
	if v := decideAlone("The bakery opens at 7:00", "The bakery now opens at 6:30", lastWord); v.Relation != Exclusive || len(v.Stale) > 0 {
		t.Errorf("nothing else is claimed, but got %+v", v)
	}
	if v := decideAlone("My daughter Mila is 6", "Mila turned 7", lastWord); v.Relation != Exclusive || len(v.Stale) != 1 {
		t.Errorf("who Mila is must stay, but got %+v", v)
	}
}

func TestAdapter(t *testing.T) {
	a, err := parseAdapter(adapterFile)
	if err != nil || a.layers < 11 || len(a.deltas) != a.layers*6 || len(adapterFile) > 5_000_000 {
		t.Fatalf("an adapter of %d bytes: %v", len(adapterFile), err)
	}
	if _, err := parseAdapter(adapterFile[:len(adapterFile)/2]); err == nil {
		t.Error("half an adapter was accepted")
	}
	if c, err := parseCalibration(); err != nil || c.Adapter != AdapterDigest() {
		t.Errorf("the calibration is not for this adapter; run go run ./engine/internal/judge/fit: %v", err)
	}
	// As training/judge/model.py marks them.
	if got, want := mark([]int32{0, 7, 8, 2, 2, 7, 9, 2}), []uint8{0, 1, 0, 1, 3, 3, 2, 3}; !slices.Equal(got, want) {
		t.Errorf("marks %v, want %v", got, want)
	}
}
