package facts

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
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
		"":                             "no facts",
		"\n" + `{"old":"a","new":"b"}`: "line 2: expect",
		`{"old":"a","expect":"keep"}`:  "line 1 lacks a fact",
		`{"old":`:                      "line 1",
		`{"stream":"a","n":1,"at":"soon","text":"x"}`:                  "line 1: at is",
		`{"stream":"a","n":1,"at":"2025-01-01","text":"x","ends":[4]}`: "no earlier statement 4",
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
		if set, err := parse(data); err == nil && len(set.Pairs)+len(set.Streams)+len(set.Labelled) == 0 {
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

// byScript gives the verdict that it holds for a pair, and otherwise lets both facts stand.
type byScript map[[2]string]engine.Relation

func (s byScript) Judge(_ context.Context, pairs []engine.Pair) (verdicts []engine.Verdict, err error) {
	for _, p := range pairs {
		verdicts = append(verdicts, engine.Verdict{Relation: cmp.Or(s[[2]string{p.Old, p.New}], engine.Compatible)})
	}
	return verdicts, nil
}

func TestRunScoresLabelledStreams(t *testing.T) {
	set, err := loadText(t, `
{"stream":"s","n":1,"at":"2025-01-01","text":"home Oslo"}
{"stream":"s","n":2,"at":"2025-01-02","text":"job baker"}
{"stream":"s","n":3,"at":"2025-01-03","text":"pet cat"}
{"stream":"s","n":4,"at":"2025-01-04","text":"sport golf"}
{"stream":"s","n":5,"at":"2025-01-05","text":"home Lima","ends":[1],"how":"plain"}
{"stream":"s","n":6,"at":"2025-01-06","text":"job pilot","ends":[2],"how":"implied"}
{"stream":"s","n":7,"at":"2025-01-07","text":"pet dog"}
{"stream":"s","n":8,"at":"2025-01-08","text":"sport chess","passing":true}
{"stream":"s","n":9,"at":"2025-01-09","text":"dwelling Lima","repeats":5}
{"stream":"s","query":"home","type":"direct","needs":[5,3]}`)
	if err != nil {
		t.Fatal(err)
	}
	script := byScript{
		{"home Oslo", "home Lima"}: engine.Exclusive, {"job baker", "job pilot"}: engine.Unsure, {"pet cat", "pet dog"}: engine.Exclusive,
		{"sport golf", "sport chess"}: engine.Unsure, {"home Lima", "dwelling Lima"}: engine.Same,
	}
	r, err := Run(t.Context(), open(t, engine.Options{Embedder: &testenv.Embedder{}, Judge: script}), set)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []Measure{
		{trueLost, "all", "", 1, 5}, {trueDisputed, "all", "", 1, 5}, {endedRetired, "all", "", 1, 2}, {endedRetired, "kind", "plain", 1, 1},
		{endedNoticed, "language", "en", 2, 2}, {repeatsMerged, "all", "", 1, 1}, {needsFound, "kind", "direct", 0.5, 1},
	} {
		if !slices.Contains(r.Measures, want) {
			t.Errorf("no %+v in\n%s", want, r)
		}
	}
	if len(r.Misses) != 3 {
		t.Errorf("want three misses in\n%s", r)
	}
}

func TestAmendmentsAreScoredByTheirSpans(t *testing.T) {
	amendment := Amendment{N: 1, Stale: "lives in Oslo", Holds: "keeps bees"}
	for span, want := range map[string][2]float64{
		"in Oslo": {1, 0}, "Ivo lives in Oslo": {1, 0}, "Ivo lives": {0, 0}, "lives in Oslo and keeps bees": {0, 1}, "keeps bees": {0, 1},
	} {
		old := &written{Statement: Statement{N: 1}, memory: engine.Memory{Outdated: []engine.Outdated{{Text: span}}}}
		s := scorer{Report: new(Report)}
		s.scoreAmended(old, &written{}, amendment)
		if !slices.Contains(s.Measures, Measure{amendedMarked, "all", "", want[0], 1}) || !slices.Contains(s.Measures, Measure{amendedLost, "all", "", want[1], 1}) {
			t.Errorf("%q: got %v, want marked and lost to be %v", span, s.Measures, want)
		}
	}
}

func TestBuiltInStreamsLoad(t *testing.T) {
	if set, err := BuiltInStreams(); err != nil || len(set.Labelled) != 8 {
		t.Errorf("%d streams: %v", len(set.Labelled), err)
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
