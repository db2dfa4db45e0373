// Package scale measures a whole store at size, through the public API and the real
// command line: latency, cold starts, memory, recovery and erasure.
//
// Deprecated: It serves memstone itself, and is kept only for programs that already
// import it. Run `memstone bench` instead.
package scale

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/memstone/memstone/benchmarks/ann"
	"github.com/memstone/memstone/engine"
)

const width = 384

// Figure is one measurement.
type Figure struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Unit  string  `json:"unit"`
}

// Sink takes figures as they are measured.
type Sink func(Figure)

func (s Sink) put(name string, value float64, unit string) { s(Figure{name, value, unit}) }

func (s Sink) time(name string, d time.Duration) { s.put(name, d.Seconds()*1000, "ms") }

// data is numbered messages: clustered vectors, and words with Zipf's frequencies.
type data struct{ *ann.Clusters }

func newData(n int) data { return data{ann.NewClusters(n, width, 1)} }

func words(i, n int) string {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(uint64(i), 9)), 1.1, 3, 50_000)
	all := make([]string, n)
	for j := range all {
		all[j] = strings.Map(func(r rune) rune { return 'a' + (r-'0')%26 }, strconv.FormatUint(zipf.Uint64()+1000, 10)) + "o"
	}
	return strings.Join(all, " ")
}

func (d data) entry(i int) engine.Entry {
	return engine.Entry{
		Kind: engine.KindMessage, Text: words(i, 8+i%16), Vector: d.Vector(i),
		Session: strconv.Itoa(i / 50), Meta: map[string]engine.Value{"n": engine.Number(float64(i))},
	}
}

func (d data) query(i int) engine.Query { return engine.Query{Text: words(i, 6), Vector: d.Vector(i)} }

// load writes entries from to to, showing each to see, and returns the time spent writing.
func (d data) load(ctx context.Context, s *engine.Scope, from, to int, see func(int, []float32)) (spent time.Duration, err error) {
	for from < to && err == nil {
		var entries []engine.Entry
		for ; from < to && len(entries) < 2048; from++ {
			if entries = append(entries, d.entry(from)); see != nil {
				see(from, entries[len(entries)-1].Vector)
			}
		}
		start := time.Now()
		_, err = s.RememberBatch(ctx, entries)
		spent += time.Since(start)
	}
	return spent, err
}

// truth finds the nearest neighbours of queries in a stream too large to hold.
type truth struct {
	queries [][]float32
	best    [][]neighbour
}

type neighbour struct {
	n      int
	cosine float32
}

func (t *truth) see(n int, v []float32) {
	for q, query := range t.queries {
		var a, b, c, d float32
		for i := 0; i < width; i += 4 {
			x, y := v[i:i+4:i+4], query[i:i+4:i+4]
			a, b, c, d = a+x[0]*y[0], b+x[1]*y[1], c+x[2]*y[2], d+x[3]*y[3]
		}
		if best, cosine := t.best[q], a+b+c+d; len(best) < ann.K || cosine > best[ann.K-1].cosine {
			best = append(best, neighbour{n, cosine})
			slices.SortFunc(best, func(x, y neighbour) int { return cmp.Compare(y.cosine, x.cosine) })
			t.best[q] = best[:min(len(best), ann.K)]
		}
	}
}

func (t *truth) found(q int, hits []engine.Hit) (n int) {
	for _, h := range hits {
		number, _ := h.Meta["n"].Number()
		if slices.ContainsFunc(t.best[q], func(b neighbour) bool { return b.n == int(number) }) {
			n++
		}
	}
	return n
}

// timeEach returns how long each of n calls took.
func timeEach(n int, call func(i int) error) ([]time.Duration, error) {
	times := make([]time.Duration, n)
	for i := range times {
		start := time.Now()
		if err := call(i); err != nil {
			return nil, fmt.Errorf("call %d: %w", i, err)
		}
		times[i] = time.Since(start)
	}
	return times, nil
}

// percentiles times n calls and returns the median and the 99th percentile.
func percentiles(n int, call func(i int) error) (p50, p99 time.Duration, err error) {
	times, err := timeEach(n, call)
	if err != nil {
		return 0, 0, err
	}
	slices.Sort(times)
	return times[n/2], times[n*99/100], nil
}

func recallTimes(ctx context.Context, s *engine.Scope, queries []engine.Query) (p50, p99 time.Duration, err error) {
	return percentiles(len(queries), func(i int) error { _, err := s.Recall(ctx, queries[i]); return err })
}
