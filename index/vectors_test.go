package index_test

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/memstone/memstone/benchmarks/ann"
	"github.com/memstone/memstone/index"
	"github.com/memstone/memstone/internal/match"
)

// A random history of writes with several windows, repeated vectors and reopening.
func TestRandomHistory(t *testing.T) {
	eachKind(t, func(t *testing.T, kind index.Kind) {
		const ids, width = 200, 13
		rng, x := seeded(1), newJudged(t, kind, width)
		common := [][]float32{unit(rng, width), unit(rng, width), unit(rng, width)}
		item := func() match.Item {
			item := match.Item{ID: rng.Uint32N(ids)}
			for range 1 + rng.IntN(5)/3*rng.IntN(4) {
				item.Vectors = append(item.Vectors, append(common, unit(rng, width))[min(rng.IntN(12), 3)])
			}
			return item
		}
		const steps = 300
		recall := 0.0
		for range steps {
			switch n := 1 + rng.IntN(1<<rng.IntN(8)); rng.IntN(8) {
			case 0:
				x.reopen()
			case 1, 2, 3:
				for _, id := range rng.Perm(ids + 5)[:n] {
					x.remove(uint32(id))
				}
			default:
				items := make([]match.Item, n/2+1)
				for i := range items {
					items[i] = item()
				}
				x.put(items...)
			}
			queries := [][]float32{unit(rng, width), common[rng.IntN(3)]}
			recall += x.recall(queries, 1+rng.IntN(40), nil)
			recall += x.recall(queries, 10, setOf(ids+70, func(int) bool { return rng.IntN(3) > 0 }))
			id, out := rng.Uint32N(ids+70), []float32{0}
			x.Score(queries[0], []uint32{id}, out)
			_, present := x.want[id]
			if x.Len() != len(x.want) || x.Has(id) != present || math.IsNaN(float64(out[0])) == present ||
				math.Abs(float64(out[0]-x.cosine(queries[0], id))) > tolerance {
				t.Fatalf("Len = %d, want %d; id %d, present %v: Has = %v, Score = %v", x.Len(), len(x.want), id, present, x.Has(id), out)
			}
		}
		if recall /= 2 * steps; recall < 0.995 || recall < 1 && kind.Name() != "hnsw" {
			t.Errorf("recall is %.4f", recall)
		}
	})
}

func TestEveryWidth(t *testing.T) {
	heavy(t)
	eachKind(t, func(t *testing.T, kind index.Kind) {
		for width, n := range map[int]int{1: 1500, 2: 1500, 3: 1500, 65: 500, 1537: 100, 8192: 50} {
			set, x := ann.Clustered(n, 10, width, 2), newJudged(t, kind, width)
			x.fill(set.Base)
			x.reopen()
			x.needRecall(0.99, set.Queries, 10, nil)
		}
	})
}

func TestBadInputChangesNothing(t *testing.T) {
	x := newJudged(t, kinds[1], 2)
	x.put(match.Item{ID: 0, Vectors: [][]float32{{1, 0}}})
	good := match.Item{ID: 0, Vectors: [][]float32{{0, 1}}}
	for _, bad := range [][]float32{{1}, {0, 0}, {1, float32(math.NaN())}, {float32(math.Inf(1)), 0}} {
		if err := x.Put([]match.Item{good, {ID: 1, Vectors: [][]float32{bad}}}); err == nil {
			t.Errorf("Put accepts %v", bad)
		}
		if hits := x.Search(nil, bad, 1, nil); len(hits) > 0 {
			t.Errorf("a search for %v finds %v", bad, hits)
		}
	}
	if err := x.Put([]match.Item{{ID: math.MaxUint32, Vectors: good.Vectors}}); err == nil {
		t.Error("Put accepts a huge id")
	}
	if err := kinds[0].New(8193).Put([]match.Item{{Vectors: [][]float32{unit(seeded(1), 8193)}}}); err == nil {
		t.Error("Put accepts a vector past the widest")
	}
	x.needRecall(1, [][]float32{{1, 0}}, math.MaxInt, nil)
	x.needRecall(1, [][]float32{{1, 0}}, 0, nil)
}

func TestSearchAppends(t *testing.T) {
	eachKind(t, func(t *testing.T, kind index.Kind) {
		x := newJudged(t, kind, 2)
		x.fill([][]float32{{1, 0}, {0, 1}})
		got := x.Search([]match.Hit{{ID: 9}}, []float32{0, 1}, 1, nil)
		if len(got) != 2 || got[0].ID != 9 || got[1].ID != 1 {
			t.Errorf("got %v", got)
		}
	})
}

func TestTinyIndexesAreTiny(t *testing.T) {
	x := newJudged(t, kinds[1], 384)
	for id, v := range ann.Clustered(20, 0, 384, 3).Base {
		x.put(match.Item{ID: uint32(id), Vectors: [][]float32{v}})
	}
	if size := x.Bytes(); size > 20*384*3/2 {
		t.Errorf("20 vectors take %d bytes", size)
	}
}

// Ids below stable are replaced again and again but never absent, so a search
// must always be full. The race detector checks the rest.
func TestSearchesBesideAWriter(t *testing.T) {
	eachKind(t, func(t *testing.T, kind index.Kind) {
		const stable, width = 150, 8
		set, x := ann.Clustered(2*stable, 20, width, 4), newJudged(t, kind, width)
		x.fill(set.Base[:stable])
		var done atomic.Bool
		var readers sync.WaitGroup
		for _, allow := range []*match.Set{nil, setOf(stable, func(id int) bool { return id%15 == 0 })} {
			readers.Go(func() {
				for i := 0; !done.Load(); i++ {
					query, out := set.Queries[i%len(set.Queries)], []float32{0}
					x.Score(query, []uint32{uint32(i % stable)}, out)
					if hits := x.Search(nil, query, 10, allow); len(hits) != 10 || math.IsNaN(float64(out[0])) || x.Bytes() == 0 {
						t.Errorf("%d hits, and a score of %v", len(hits), out[0])
						return
					}
				}
			})
		}
		rng := seeded(4)
		for round := range 30 {
			var items []match.Item
			for range 1 + rng.IntN(40) {
				v := rng.IntN(len(set.Base))
				items = append(items, match.Item{ID: rng.Uint32N(uint32(stable + 5*round)), Vectors: set.Base[v : v+1]})
			}
			x.put(items...)
			x.remove(stable+rng.Uint32N(stable), stable+rng.Uint32N(stable))
			if round%10 == 9 {
				saved(t, x)
			}
		}
		done.Store(true)
		readers.Wait()
		x.needRecall(0.99, set.Queries, 10, nil)
	})
}

func TestSearchAllocatesNothing(t *testing.T) {
	heavy(t) // and the race detector empties pools
	eachKind(t, func(t *testing.T, kind index.Kind) {
		set, x := ann.Clustered(500, 1, 16, 5), newJudged(t, kind, 16)
		x.fill(set.Base)
		hits := slices.Grow([]match.Hit(nil), 10)
		if n := testing.AllocsPerRun(50, func() { x.Search(hits, set.Queries[0], 10, nil) }); n > 0 {
			t.Errorf("%v allocations", n)
		}
	})
}
