package rank_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/memstone/memstone/benchmarks/recall"
	"github.com/memstone/memstone/benchmarks/recall/dataset"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

var update = flag.Bool("update", false, "rewrite testdata/rankings.golden")

// TestGoldenRankings makes any change to the ranking show as a diff. It lists the first
// three hits of some questions, misses included, with a star on each right one. Its model
// knows only words, so it needs no download and ranks alike on every processor.
func TestGoldenRankings(t *testing.T) {
	e := openEngine(t, &testenv.Embedder{Width: 256})
	var got strings.Builder
	for _, name := range []string{"people", "chats", "agent", "vaults", "tables"} {
		set, err := dataset.Custom(filepath.Join(testenv.Root(), "training", "ranking", "sets", name+".jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		set.Corpora = set.Corpora[:1]
		set.Sample(16)
		t.Run(name, func(t *testing.T) { fmt.Fprintf(&got, "# %s\n%s", name, rankings(newUser(t, e), &set.Corpora[0])) })
	}

	path := filepath.Join("testdata", "rankings.golden")
	if *update {
		if err := os.WriteFile(path, []byte(got.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got.String() != strings.ReplaceAll(string(want), "\r\n", "\n") {
		t.Errorf("the rankings have changed; run with -update and read the diff. They are now:\n%s", got.String())
	}
}

func rankings(u user, c *dataset.Corpus) string {
	stored, err := recall.Load(u.Context(), u.scope, c, func(int) {})
	if err != nil {
		u.Fatal(err)
	}
	var out strings.Builder
	for _, q := range c.Questions {
		hits, err := u.scope.Recall(u.Context(), engine.Query{Text: q.Text, K: 3})
		if err != nil {
			u.Fatal(err)
		}
		var ids []string
		for _, h := range hits {
			id := stored[h.ID].ID
			if q.Relevant[id] > 0 {
				id += "*"
			}
			ids = append(ids, id)
		}
		fmt.Fprintf(&out, "%s\n\t%s\n", q.Text, strings.Join(ids, ", "))
	}
	return out.String()
}
