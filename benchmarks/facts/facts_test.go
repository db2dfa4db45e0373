package facts

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

var layouts = map[string]struct {
	data string
	want Set
}{
	"own": {
		"\ufeff" + `{"old":"a","new":"б","expect":"keep","lang":"mixed"}` + "\r\n\r\n",
		Set{Pairs: []Pair{{Old: "a", New: "б", Expect: ExpectKeep, Lang: "mixed"}}},
	},
	"breaking-nli": {
		`{"sentence1":"a","sentence2":"b","gold_label":"contradiction","category":"c"}` + "\n" + `{"sentence1":"a","sentence2":"c","gold_label":"neutral"}`,
		Set{Pairs: []Pair{{Old: "a", New: "b", Expect: ExpectDistinct, Kind: "c"}}},
	},
	"factconsolidation": {
		`{"serial":1,"text":"b","superseded_by":null}` + "\n" + `{"serial":0,"text":"a","superseded_by":1}`,
		Set{Streams: [][]Fact{{{"a", true}, {"b", false}}}},
	},
	"locomo": {
		`[{"observation":{"session_10_observation":{"A":[["late","D10:1"]]},"session_2_observation":{"A":[["early",["D2:1"]],[]]}}}]`,
		Set{Streams: [][]Fact{{{Text: "early"}, {Text: "late"}}}},
	},
	"paws": {
		"id\tsentence1\tsentence2\tlabel\r\n1\t\"a\tb\t0\r\n2\ta\tc\t1\r\n",
		Set{Pairs: []Pair{{Old: `"a`, New: "b", Expect: ExpectDistinct}}},
	},
	"stsb": {
		"\"a, b\",c,4.5\nd,e,3.5\nf,g,3\n",
		Set{Pairs: []Pair{{Old: "a, b", New: "c", Expect: ExpectDuplicate}, {Old: "f", New: "g", Expect: ExpectDistinct}}},
	},
}

func loadText(t *testing.T, data string) (Set, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "set.jsonl"), []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(dir)
}

func TestLoadTellsLayouts(t *testing.T) {
	for name, c := range layouts {
		c.want.Name = "set.jsonl"
		if got, err := loadText(t, c.data); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestLoadNamesTheFault(t *testing.T) {
	for data, want := range map[string]string{
		"":                                     "no facts",
		"\n" + `{"old":"a","new":"b"}`:         "line 2: expect",
		`{"old":"a","expect":"keep"}`:          "line 1 lacks a fact",
		`{"old":`:                              "line 1",
		"just some words":                      "layout is not known",
		"id\tsentence1\tsentence2\tlabel\n1\t": "line 2",
	} {
		if _, err := loadText(t, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", data, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range layouts {
		f.Add([]byte(c.data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if set, err := parse(data); err == nil && len(set.Pairs)+len(set.Streams) == 0 {
			t.Error("an empty set and no error")
		}
	})
}

// byLastWord answers with the relation that the new fact ends in.
type byLastWord struct{}

func (byLastWord) Judge(_ context.Context, pairs []engine.Pair) (verdicts []engine.Verdict, err error) {
	for _, p := range pairs {
		verdicts = append(verdicts, engine.Verdict{Relation: engine.Relation(p.New[strings.LastIndex(p.New, " ")+1:])})
	}
	return verdicts, nil
}

func open(t *testing.T, o engine.Options) *engine.Scope {
	t.Helper()
	mem, err := engine.Open(t.Context(), t.TempDir(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { mem.Close() })
	scope, err := mem.Scope("bench")
	if err != nil {
		t.Fatal(err)
	}
	return scope
}

func TestRunCounts(t *testing.T) {
	r, err := Run(t.Context(), open(t, engine.Options{Embedder: &testenv.Embedder{}, Judge: byLastWord{}}), Set{
		Pairs: []Pair{
			{Old: "x", New: "x exclusive", Expect: ExpectKeep, Kind: "adds-detail"},
			{Old: "x", New: "x exclusive", Expect: ExpectKeep},
			{Old: "x", New: "x unsure", Expect: ExpectDistinct},
		},
		Streams: [][]Fact{{{"x", true}, {"y exclusive", false}, {"z exclusive", false}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	rows := []Row{
		{"all", "", ExpectKeep, Counts{Added: 1, Superseded: 1}},
		{"all", "", ExpectDistinct, Counts{Conflict: 1}},
		{"kind", "adds-detail", ExpectKeep, Counts{Superseded: 1}},
	}
	streams := Streams{Counts{Added: 1, Superseded: 2}, 1, 1, 2, 1}
	if !reflect.DeepEqual(r.Rows, rows) || *r.Streams != streams || len(r.Misses) != 2 {
		t.Errorf("got\n%s", r)
	}
}

func TestMeasureSpeedWritesDistinctFacts(t *testing.T) {
	seen := map[string]bool{}
	for i := range MaxFacts {
		seen[directoryFact(i, 0)] = true
	}
	speed, err := MeasureSpeed(t.Context(), open(t, engine.Options{Embedder: &testenv.Embedder{}, DisableJudge: true}), 5)
	if err != nil || len(seen) != MaxFacts || len(speed.Timings) != 1 || speed.Timings[0].Writes != 10 {
		t.Errorf("%d distinct facts; got %+v, %v", len(seen), speed, err)
	}
}
