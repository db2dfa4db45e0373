package postgres_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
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
func clustered(width int) func() []float32 { return clusteredFrom(width, 0) }

// clusteredFrom gives other vectors around the same centres for each seed.
func clusteredFrom(width int, seed uint64) func() []float32 {
	rng := rand.New(rand.NewPCG(1, 2))
	centres := make([]float32, 100*width)
	for i := range centres {
		centres[i] = float32(rng.NormFloat64())
	}
	if seed != 0 {
		rng = rand.New(rand.NewPCG(seed, 5))
	}
	return func() []float32 {
		v := slices.Clone(centres[rng.IntN(100)*width:][:width])
		for i := range v {
			v[i] += float32(rng.NormFloat64())
		}
		return v
	}
}
