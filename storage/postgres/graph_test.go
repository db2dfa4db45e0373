package postgres_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/pgtest"
	"github.com/memstone/memstone/internal/testkit/testenv"
	"github.com/memstone/memstone/storage/postgres"
)

func TestLargeScopesUseTheGraph(t *testing.T) {
	ctx, url, vector, o := t.Context(), database(t), clustered(16), engine.Options{Model: engine.NoModel}
	e := must(tryOpen(t, url, postgres.Options{GraphFrom: 200}, o))
	defer e.Close()
	ana := must(e.Scope("ana"))
	_, exact := open(t, url, o)
	write := func(s *engine.Scope, n int) {
		entries := make([]engine.Entry, n)
		for i := range entries {
			entries[i] = engine.Entry{Text: "turn", Kind: engine.KindMessage, Vector: vector(), Tags: []string{fmt.Sprint("half", i%2), fmt.Sprint("few", i%20)}}
		}
		must(s.RememberBatch(ctx, entries))
	}
	agree := func(s *engine.Scope, k int, tags ...string) {
		t.Helper()
		same, total := 0, 0
		for range 5 {
			q := engine.Query{Vector: vector(), K: k, Mode: engine.ModeVector, Filter: engine.Filter{Tags: tags}}
			got, want := must(s.Recall(ctx, q)), must(exact.Recall(ctx, q))
			if total += len(want); len(got) != len(want) || len(want) == 0 {
				t.Fatalf("%v: %d hits, want %d", tags, len(got), len(want))
			}
			for _, h := range got {
				if slices.ContainsFunc(want, func(w engine.Hit) bool { return w.ID == h.ID }) {
					same++
				}
			}
		}
		if same < total*9/10 {
			t.Errorf("%v: only %d of the %d nearest", tags, same, total)
		}
	}
	graphed := func() int { return pgtest.Value[int](t, url, "SELECT count(*) FROM memstone.vectors WHERE graphed") }
	if write(ana, 190); graphed() != 0 {
		t.Error("a small scope is in the graph")
	}
	if write(ana, 60); graphed() != 120 {
		t.Errorf("%d vectors are in the graph, want the new ones and as many old", graphed())
	}
	agree(ana, 10)
	if write(ana, 150); graphed() != 400 {
		t.Errorf("%d vectors are in the graph, want all", graphed())
	}
	write(must(e.Scope("other")), 400)
	pgtest.Exec(t, url, "ANALYZE") // the graph must be used with statistics as well as without
	agree(ana, 10)
	agree(ana, 10, "half1")
	agree(ana, 30, "few3")

	// A walk that gives up early leaves the search to the scan.
	impatient := must(tryOpen(t, url+"&hnsw.max_scan_tuples=1", postgres.Options{GraphFrom: 200}, o))
	defer impatient.Close()
	agree(must(impatient.Scope("ana")), 190, "half0")

	ok(t, e.Close()) // a connection reports its statistics as it ends
	await(t, "the index to be used", func() bool {
		return pgtest.Value[int](t, url, "SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname = 'vectors_graph_0_16'") >= 15
	})
}

func TestTheGraphFollowsTheModelsWidth(t *testing.T) {
	ctx, url := t.Context(), database(t)
	e := must(tryOpen(t, url, postgres.Options{GraphFrom: 1}, standIn()))
	defer e.Close()
	ana := must(e.Scope("ana"))
	must(ana.RememberBatch(ctx, []engine.Entry{{Text: "I live in Tbilisi"}, {Text: "My cat is Murka"}}))
	for _, step := range []struct {
		width int
		index string
	}{{3072, "vectors_graph_1_3072"}, {8192, ""}, {32, "vectors_graph_3_32"}} {
		must(e.Reembed(ctx, engine.ReembedOptions{Embedder: &testenv.Embedder{Name: fmt.Sprint("w", step.width), Width: step.width}}))
		finds(t, ana, "cat Murka", "My cat is Murka")
		if got := pgtest.Value[string](t, url, "SELECT coalesce(string_agg(indexname, ' '), '') FROM pg_indexes WHERE indexname LIKE 'vectors_graph%'"); got != step.index {
			t.Errorf("width %d has the indexes %q", step.width, got)
		}
		hits := must(ana.Recall(ctx, engine.Query{Vector: must(ana.Embed(ctx, embed.Query, "cat Murka"))[0], K: 1}))
		if len(hits) != 1 || hits[0].Text != "My cat is Murka" {
			t.Errorf("width %d: got %v", step.width, hits)
		}
		sound(t, e)
	}
}
