package postgres_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/testkit/pgtest"
	"github.com/memstone/memstone/storage/postgres"
)

const (
	largeSize  = 100_000
	largeWidth = 384
	everywhere = "ubiquitous" // a word that every memory of the large scope holds
)

// talk makes memories and queries: words by Zipf's law, and clustered vectors.
type talk struct {
	words  *rand.Zipf
	vector func() []float32
}

func newTalk(seed uint64) talk {
	return talk{rand.NewZipf(rand.New(rand.NewPCG(3+seed, 4)), 1.1, 10, 20_000), clusteredFrom(largeWidth, seed)}
}

func (t talk) text(n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = "w" + strconv.FormatUint(t.words.Uint64(), 10)
	}
	return strings.Join(words, " ")
}

func (t talk) entry(kind engine.Kind) engine.Entry {
	return engine.Entry{Text: t.text(24) + " " + everywhere, Kind: kind, Vector: t.vector()}
}

func openLarge(b *testing.B, url string, o postgres.Options) (*engine.Engine, *engine.Scope) {
	e := must(engine.OpenStore(b.Context(), must(postgres.New(url, o)), engine.Options{Model: engine.NoModel}))
	b.Cleanup(func() { _ = e.Close() })
	return e, must(e.Scope("large"))
}

// fillLarge writes the memories, unless the database has them. The graph is built once at the
// end, which takes a tenth of the time that adding to it does.
func fillLarge(b *testing.B, url string, kind engine.Kind) {
	e, s := openLarge(b, url+"&maintenance_work_mem=512MB", postgres.Options{GraphFrom: 1})
	if must(e.Stats(b.Context())).Records >= largeSize {
		return
	}
	t := newTalk(0)
	for written := 0; written < largeSize; written += 250 {
		entries := make([]engine.Entry, 250)
		for i := range entries {
			entries[i] = t.entry(kind)
		}
		must(s.RememberBatch(b.Context(), entries))
		if written == 0 {
			pgtest.Exec(b, url, "DROP INDEX memstone.vectors_graph_0_384")
		}
	}
	must(e.Repair(b.Context()))
	pgtest.Exec(b, url, "VACUUM ANALYZE")
}

// search gives the ids of the ten best memories for a vector.
type search func(vector []float32) []string

// bareQuery returns a search of the same rows by pgvector alone: one prepared statement on an
// open connection, which gives the ids and bodies of the ten nearest.
func bareQuery(b *testing.B, url string, beam int) search {
	conn := must(pgx.Connect(b.Context(), url+"&hnsw.ef_search="+strconv.Itoa(beam)))
	b.Cleanup(func() { _ = conn.Close(b.Context()) })
	const sql = `SELECT r.id, r.body FROM (
			SELECT scope, slot FROM memstone.vectors WHERE generation = 0 AND graphed
			ORDER BY embedding::halfvec(384) <#> (SELECT $1::real[]::halfvec(384)) LIMIT 10) v
		JOIN memstone.records r USING (scope, slot)`
	return func(vector []float32) (ids []string) {
		var id [16]byte
		var body []byte
		must(pgx.ForEachRow(must(conn.Query(b.Context(), sql, vector)), []any{&id, &body}, func() error {
			ids = append(ids, record.ID(id).String())
			return nil
		}))
		return ids
	}
}

// recallOf returns a search by the engine. It is a hybrid one unless text is nil.
func recallOf(b *testing.B, s *engine.Scope, text func() string) search {
	return func(vector []float32) (ids []string) {
		q := engine.Query{Vector: vector, K: 10, Mode: engine.ModeVector}
		if text != nil {
			q = engine.Query{Vector: vector, K: 10, Text: text()}
		}
		for _, h := range must(s.Recall(b.Context(), q)) {
			ids = append(ids, h.ID)
		}
		return ids
	}
}

// BenchmarkLargeScope reports the costs of one scope of 100,000 memories beside a bare pgvector
// query. Run it with -benchtime 1x. Messages cost more than other kinds, since a query also
// scores the turns around its best hits. MEMSTONE_TEST_PG_LARGE may be the URL, with a query,
// of a database on this machine that keeps the rows of one kind between runs.
func BenchmarkLargeScope(b *testing.B) {
	b.Run("notes", func(b *testing.B) { measureLarge(b, engine.KindNote) })
	b.Run("messages", func(b *testing.B) { measureLarge(b, engine.KindMessage) })
}

func measureLarge(b *testing.B, kind engine.Kind) {
	url := os.Getenv("MEMSTONE_TEST_PG_LARGE")
	if url == "" {
		url = pgtest.Shared(b).Database(b)
	}
	fillLarge(b, url, kind)
	_, s := openLarge(b, url+"&pool_max_conns=1", postgres.Options{})
	byVector := map[string]search{"bare": bareQuery(b, url, 100), "bare-40": bareQuery(b, url, 40), "vector": recallOf(b, s, nil)}
	b.Run("time", func(b *testing.B) {
		t := newTalk(1)
		kinds := map[string]search{
			"hybrid":     recallOf(b, s, func() string { return t.text(6) }),
			"everywhere": recallOf(b, s, func() string { return everywhere }),
			"both":       recallOf(b, s, func() string { return t.text(5) + " " + everywhere }),
			"write":      func([]float32) []string { return []string{must(s.Remember(b.Context(), t.entry(kind))).ID} },
		}
		maps.Copy(kinds, byVector)
		reportTimes(b, url, t, kinds)
		const size = "SELECT sum(pg_total_relation_size(relid))::float8 / (SELECT records FROM memstone.scopes) FROM pg_stat_user_tables"
		b.ReportMetric(pgtest.Value[float64](b, url, size), "B/memory")
	})
	b.Run("recall", func(b *testing.B) {
		_, scan := openLarge(b, url, postgres.Options{GraphFrom: 10 * largeSize})
		reportRecall(b, newTalk(2), byVector, recallOf(b, scan, nil))
	})
}

// reportTimes lets the kinds take turns, each with a vector of its own.
func reportTimes(b *testing.B, url string, t talk, kinds map[string]search) {
	const rounds = 150
	// A new connection is slow until it has planned its statements and touched the shared buffers.
	for range 10 {
		for _, name := range slices.Sorted(maps.Keys(kinds)) {
			kinds[name](t.vector())
		}
	}
	var backends []string
	for _, pid := range pgtest.Value[[]int](b, url, "SELECT array_agg(pid) FROM pg_stat_activity WHERE backend_type = 'client backend'") {
		backends = append(backends, "/proc/"+strconv.Itoa(pid)+"/schedstat")
	}
	server := processorClock(b, backends)
	client := processorClock(b, must(filepath.Glob("/proc/self/task/*/schedstat")))
	waits, work, served := map[string]laps{}, map[string]laps{}, map[string]laps{}
	for range rounds {
		for _, name := range slices.Sorted(maps.Keys(kinds)) {
			vector := t.vector()
			serverBefore := server()
			clientBefore := client()
			start := time.Now()
			kinds[name](vector)
			waits[name] = append(waits[name], time.Since(start))
			inClient := client() - clientBefore
			inServer := server() - serverBefore
			work[name] = append(work[name], inClient+inServer)
			served[name] = append(served[name], inServer)
		}
	}
	for name := range kinds {
		b.ReportMetric(waits[name].medianMillis(), "ms/"+name)
		b.ReportMetric(work[name].medianMillis(), "cpu-ms/"+name)
		b.ReportMetric(served[name].medianMillis(), "server-ms/"+name)
	}
}

// processorClock returns the processor time of some threads, which other work on the machine
// disturbs less than it does the wait. It reads Linux's schedstat files, and stays at zero without them.
func processorClock(b *testing.B, paths []string) func() time.Duration {
	var files []*os.File
	for _, path := range paths {
		if f, err := os.Open(path); err == nil {
			files = append(files, f)
			b.Cleanup(func() { _ = f.Close() })
		}
	}
	return func() (sum time.Duration) {
		time.Sleep(time.Microsecond) // a thread's time is brought up to date as it stops
		for _, f := range files {
			var line [64]byte
			n, _ := f.ReadAt(line[:], 0) // a process that has ended gives nothing
			first, _, _ := strings.Cut(string(line[:n]), " ")
			nanoseconds, _ := strconv.ParseInt(first, 10, 64)
			sum += time.Duration(nanoseconds)
		}
		return sum
	}
}

func reportRecall(b *testing.B, t talk, searches map[string]search, exact search) {
	const asked = 20
	found := map[string]float64{}
	for range asked {
		vector := t.vector()
		nearest := exact(vector)
		for name, search := range searches {
			for _, id := range search(vector) {
				if slices.Contains(nearest, id) {
					found[name]++
				}
			}
		}
	}
	for name, n := range found {
		b.ReportMetric(n/(10*asked), "recall/"+name)
	}
}
