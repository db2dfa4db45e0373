package judge_test

import (
	"slices"
	"strings"
	"testing"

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

// A fact with a leading minus must not be current once all are written.
var stories = map[string]struct {
	facts []string
	last  engine.Action // what the last write does, if that is fixed
}{
	"first use":          {[]string{"-I live in Moscow", "I moved to Tbilisi"}, engine.Superseded},
	"first use, Russian": {[]string{"-Я живу в Москве", "Я переехал в Тбилиси"}, engine.Superseded},
	"ended":              {[]string{"-Ines enjoys rowing", "Ines no longer enjoys rowing"}, engine.Superseded},
	"new value":          {[]string{"-My desk is on floor 2", "My desk is on floor 6"}, engine.Superseded},
	"many values":        {[]string{"Tomas speaks Czech", "Tomas speaks Welsh", "Tomas's sister does not speak Czech"}, engine.Added},
	"other identifier":   {[]string{"Invoice 4471 is paid", "Invoice 4472 is paid"}, engine.Added},
	"several claims":     {[]string{"I live in Moscow and I'm allergic to nuts", "I moved to Tbilisi"}, ""},
	"other words":        {[]string{"Pia keeps bees", "-Pia is a beekeeper"}, engine.Duplicate},
	"more detail":        {[]string{"Pia keeps bees", "Pia keeps bees on the roof of her school"}, engine.Added},
}

func TestStoriesThroughTheEngine(t *testing.T) {
	needModels(t)
	mem, err := engine.Open(t.Context(), t.TempDir(), engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer mem.Close()
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			scope, err := mem.Scope(name)
			if err != nil {
				t.Fatal(err)
			}
			var last engine.Result
			var want, got []string
			for _, fact := range story.facts {
				text, gone := strings.CutPrefix(fact, "-")
				if last, err = scope.Remember(t.Context(), engine.Entry{Text: text}); err != nil {
					t.Fatal(err)
				}
				if !gone {
					want = append(want, text)
				}
			}
			current, err := scope.List(t.Context(), engine.Listing{})
			for _, m := range current {
				got = append(got, m.Text)
			}
			slices.Sort(got)
			slices.Sort(want)
			if err != nil || !slices.Equal(got, want) || story.last != "" && last.Action != story.last {
				t.Errorf("current: %q (%v), want %q; the last write: %+v", got, err, want, last)
			}
			if last.Action != engine.Added && (last.Judge != judge.Name || last.Reason == "" || last.Confidence <= 0) {
				t.Errorf("the decision does not explain itself: %+v", last.Decision)
			}
		})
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
