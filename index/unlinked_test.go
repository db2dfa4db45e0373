package index_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/memstone/memstone/benchmarks/ann"
	"github.com/memstone/memstone/internal/match"
)

// putUnlinked puts vectors under the ids from first on.
func (j *judged) putUnlinked(first int, vectors [][]float32) {
	j.t.Helper()
	items := make([]match.Item, len(vectors))
	for i := range items {
		items[i] = match.Item{ID: uint32(first + i), Vectors: vectors[i : i+1]}
		j.want[items[i].ID] = items[i].Vectors
	}
	if err := j.Vectors.(match.LateLinker).PutUnlinked(items); err != nil {
		j.t.Fatal(err)
	}
}

func (j *judged) linkSome() bool { return j.Vectors.(match.LateLinker).LinkSome() }

// Unlinked vectors replace linked ones, and are themselves replaced and deleted while they wait.
func TestUnlinkedVectorsAreFoundAtEveryStep(t *testing.T) {
	for _, linked := range []int{0, 400} {
		set, x := ann.Clustered(900, 10, 24, 21), newJudged(t, graph, 24)
		x.fill(set.Base[:linked])
		x.reopen()
		x.putUnlinked(300, set.Base[400:800])
		for step := 0; step == 0 || x.linkSome(); step++ {
			for id := step; id < 700; id += 9 {
				x.remove(uint32(id))
			}
			x.put(match.Item{ID: uint32(699 - step), Vectors: set.Base[800+step:][:1]})
			x.needEachFound()
			x.needRecall(0.97, set.Queries, 10, setOf(700, func(id int) bool { return id%4 > 0 }))
		}
		x.needEachFound()
	}
}

func TestSaveLinksWhatWaits(t *testing.T) {
	set, x := ann.Clustered(600, 0, 24, 22), newJudged(t, graph, 24)
	x.fill(set.Base[:300])
	x.putUnlinked(300, set.Base[300:])
	x.remove(1, 599)
	x.reopen()
	if x.linkSome() {
		t.Error("vectors still wait")
	}
	x.needEachFound()
}

func TestNoVectorIsMissedWhileItIsLinked(t *testing.T) {
	set, x := ann.Clustered(900, 0, 24, 23), newJudged(t, graph, 24)
	x.fill(set.Base[:300])
	x.putUnlinked(300, set.Base[300:])
	var done atomic.Bool
	var reader sync.WaitGroup
	reader.Go(func() {
		for i := 0; !done.Load(); i++ {
			id := 300 + i*37%600
			if hit := x.Search(nil, set.Base[id], 10, nil)[0]; hit.ID != uint32(id) {
				t.Errorf("id %d does not find itself, but %v", id, hit)
			}
		}
	})
	for x.linkSome() {
	}
	done.Store(true)
	reader.Wait()
}
