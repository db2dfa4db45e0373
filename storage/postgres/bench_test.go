package postgres_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/memstone/memstone/benchmarks/recall/dataset"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/nn/modelcache"
	"github.com/memstone/memstone/internal/testkit/pgtest"
	"github.com/memstone/memstone/internal/testkit/testenv"
	"github.com/memstone/memstone/storage"
	"github.com/memstone/memstone/storage/postgres"
)

// laps collects how long calls take.
type laps []time.Duration

func (l *laps) since(start time.Time) { *l = append(*l, time.Since(start)) }

func (l laps) medianMillis() float64 {
	return slices.Sorted(slices.Values(l))[len(l)/2].Seconds() * 1000
}

// BenchmarkLoCoMo reports turn recall@10 on both kinds of store. Run it with -benchtime 1x.
// MEMSTONE_TEST_CACHE may name a file that keeps the model's vectors between runs.
func BenchmarkLoCoMo(b *testing.B) {
	set := must(dataset.LoCoMo(testenv.Data(b, "locomo/locomo10.json")))
	model, err := local.Open(b.Context(), local.DefaultEmbedder, local.Options{})
	testenv.Need(b, "the default model", err)
	defer model.Close()
	path := os.Getenv("MEMSTONE_TEST_CACHE")
	if path == "" {
		path = b.TempDir() + "/vectors"
	}
	cache := must(modelcache.Open(path))
	defer cache.Close()
	for name, s := range map[string]storage.Store{
		"pebble":   storage.Folder(b.TempDir(), storage.Options{}),
		"postgres": must(postgres.New(pgtest.Shared(b).Database(b), postgres.Options{})),
	} {
		b.Run(name, func(b *testing.B) {
			e := must(engine.OpenStore(b.Context(), s, engine.Options{Embedder: modelcache.Embedder{Embedder: model, Cache: cache}}))
			defer e.Close()
			var found float64
			var recalls laps
			for i, c := range set.Corpora {
				found += askCorpus(b, must(e.Scope(strconv.Itoa(i))), c, &recalls)
			}
			stats := must(e.Stats(b.Context()))
			b.ReportMetric(100*found/float64(len(recalls)), "recall@10")
			b.ReportMetric(float64(len(recalls)), "questions")
			b.ReportMetric(recalls.medianMillis(), "ms/recall")
			b.ReportMetric(float64(stats.Bytes)/float64(stats.Records), "B/memory")
		})
	}
}

// askCorpus returns the sum, over the questions, of the share of their evidence that was found.
func askCorpus(b *testing.B, s *engine.Scope, c dataset.Corpus, recalls *laps) (found float64) {
	var entries []engine.Entry
	for _, m := range c.Memories {
		entries = append(entries, engine.Entry{Text: m.Text, Kind: engine.Kind(m.Kind), Speaker: m.Speaker, Session: m.Session, At: m.At})
	}
	ids := map[string]string{}
	for i, r := range must(s.RememberBatch(b.Context(), entries)) {
		ids[r.ID] = c.Memories[i].ID
	}
	for _, q := range c.Questions {
		start := time.Now()
		hits := must(s.Recall(b.Context(), engine.Query{Text: q.Text, K: 10, Filter: engine.Filter{Now: q.Now}}))
		recalls.since(start)
		for _, h := range hits {
			if q.Relevant[ids[h.ID]] > 0 {
				found += 1 / float64(len(q.Relevant))
			}
		}
	}
	return found
}

// clustered returns a source of vectors that lie around a hundred centres.
func clustered(width int) func() []float32 {
	rng := rand.New(rand.NewPCG(1, 2))
	centres := make([]float32, 100*width)
	for i := range centres {
		centres[i] = float32(rng.NormFloat64())
	}
	return func() []float32 {
		v := slices.Clone(centres[rng.IntN(100)*width:][:width])
		for i := range v {
			v[i] += float32(rng.NormFloat64())
		}
		return v
	}
}

// BenchmarkLargeScope reports the costs of one scope of 20,000 messages with 384-wide
// vectors, scanned and through the graph. Run it with -benchtime 1x.
func BenchmarkLargeScope(b *testing.B) {
	const size, asked = 20_000, 100
	ctx, url, vector := b.Context(), pgtest.Shared(b).Database(b), clustered(384)
	words := rand.NewZipf(rand.New(rand.NewPCG(3, 4)), 1.1, 10, 20_000)
	text := func(n int) (text string) {
		for range n {
			text += " w" + strconv.FormatUint(words.Uint64(), 10)
		}
		return strings.TrimSpace(text)
	}
	scope := func(graphFrom int) *engine.Scope {
		e := must(engine.OpenStore(ctx, must(postgres.New(url, postgres.Options{GraphFrom: graphFrom})), engine.Options{Model: engine.NoModel}))
		b.Cleanup(func() { _ = e.Close() })
		return must(e.Scope("large"))
	}
	scan, graph := scope(10*size), scope(0)
	start := time.Now()
	for written := 0; written < size; written += 250 {
		entries := make([]engine.Entry, 250)
		for i := range entries {
			entries[i] = engine.Entry{Text: text(25), Kind: engine.KindMessage, Vector: vector()}
		}
		if must(graph.RememberBatch(ctx, entries)); written+250 == 5000 {
			b.ReportMetric(5000/time.Since(start).Seconds(), "first5000/s")
		}
	}
	b.ReportMetric(size/time.Since(start).Seconds(), "all/s")
	pgtest.Exec(b, url, "VACUUM ANALYZE")

	times, agreed := map[string]*laps{"scan": {}, "graph": {}, "hybrid": {}, "write": {}}, 0
	recall := func(name string, s *engine.Scope, q engine.Query) []engine.Hit {
		defer times[name].since(time.Now())
		return must(s.Recall(ctx, q))
	}
	for range asked {
		q := engine.Query{Vector: vector(), K: 10, Mode: engine.ModeVector}
		exact := recall("scan", scan, q)
		for _, h := range recall("graph", graph, q) {
			if slices.ContainsFunc(exact, func(e engine.Hit) bool { return e.ID == h.ID }) {
				agreed++
			}
		}
		recall("hybrid", graph, engine.Query{Text: text(6), Vector: q.Vector, K: 10})
		entry, start := engine.Entry{Text: text(25), Kind: engine.KindMessage, Vector: vector()}, time.Now()
		must(graph.Remember(ctx, entry))
		times["write"].since(start)
	}
	for name, l := range times {
		b.ReportMetric(l.medianMillis(), "ms/"+name)
	}
	b.ReportMetric(float64(agreed)/(10*asked), "graph-recall@10")
	b.ReportMetric(pgtest.Value[float64](b, url, "SELECT sum(pg_total_relation_size(relid))::float8 FROM pg_stat_user_tables")/(size+asked), "B/memory")
}
