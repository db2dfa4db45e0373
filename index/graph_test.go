package index_test

import (
	"slices"
	"testing"

	"github.com/memstone/memstone/benchmarks/ann"
	"github.com/memstone/memstone/index"
	"github.com/memstone/memstone/internal/match"
)

// graph never falls back on a scan that would hide its faults.
var graph = index.HNSW(index.HNSWOptions{})

func TestSurvivorsFindThemselves(t *testing.T) {
	heavy(t)
	set, x := ann.Clustered(20_000, 30, 64, 6), newJudged(t, graph, 64)
	x.fill(set.Base)
	for _, every := range []int{1, 2, 20, 1000} {
		x.needRecall(0.97, set.Queries, 10, setOf(len(set.Base), func(id int) bool { return id%every == 0 }))
	}
	x.needRecall(0.9, set.Queries[:5], 200, nil)
	for id := 0; id < len(set.Base); id += 3 {
		x.remove(uint32(id))
	}
	x.reopen()
	x.needEachFound()
}

func TestChurnDoesNotCreep(t *testing.T) {
	heavy(t)
	const n, width = 4000, 48
	source, rng := ann.NewClusters(n, width, 7), seeded(7)
	set, x := ann.Clustered(n, 100, width, 7), newJudged(t, graph, width)
	x.fill(set.Base)
	recall, memory, file := x.recall(set.Queries, 10, nil), x.Bytes(), len(saved(t, x))
	for round := range 5 {
		var ids []uint32
		var items []match.Item
		for i, id := range rng.Perm(n)[:n/2] {
			ids = append(ids, uint32(id))
			items = append(items, match.Item{ID: uint32(id), Vectors: [][]float32{source.Vector((round+2)*n + i)}})
		}
		x.remove(ids...)
		x.put(items...)
	}
	x.needRecall(recall-0.01, set.Queries, 10, nil)
	if now := len(saved(t, x)); x.Bytes() > memory || now > file+file/100 {
		t.Errorf("memory went from %d to %d, and the file from %d to %d", memory, x.Bytes(), file, now)
	}
}

func TestIdenticalVectors(t *testing.T) {
	heavy(t)
	set, x := ann.Clustered(6000, 40, 32, 8), newJudged(t, graph, 32)
	copies := slices.Clone(set.Base[:3])
	for i := range set.Base {
		if i < 1000 || i%2 == 0 {
			set.Base[i] = copies[i%3]
		}
	}
	x.fill(set.Base)
	for range 2 {
		x.needRecall(0.97, set.Queries, 10, nil)
		x.needRecall(1, copies, 200, setOf(len(set.Base), func(id int) bool { return id%7 > 0 }))
		for id := range uint32(1500) { // the first copies, which are the ones in the graph
			x.remove(id)
		}
		x.reopen()
	}
}

func TestAWholeNeighbourhoodGoes(t *testing.T) {
	heavy(t)
	set, x := ann.Clustered(3000, 0, 32, 9), newJudged(t, graph, 32)
	x.fill(set.Base)
	var ids []uint32
	for i, hit := range x.Search(nil, set.Base[0], 1500, nil) {
		if i%100 > 0 {
			ids = append(ids, hit.ID)
		}
	}
	x.remove(ids...)
	x.needEachFound()
}

// The graph shows in the size of the file, which a scan has no links in.
func TestAutoSwitchesBothWays(t *testing.T) {
	heavy(t)
	set, x := ann.Clustered(12_000, 30, 16, 10), newJudged(t, index.Auto(index.HNSWOptions{}), 16)
	hasGraph := func() bool { return x.reopen()/x.Len() > 2*64+128 }
	if x.fill(set.Base[:2000]); hasGraph() {
		t.Error("a small scope has a graph")
	}
	if x.fill(set.Base); !hasGraph() {
		t.Error("a large scope has no graph")
	}
	x.needRecall(0.99, set.Queries, 10, nil)
	x.remove(slices.Collect(setOf(len(set.Base), func(id int) bool { return id >= 2000 }).All())...)
	if hasGraph() {
		t.Error("the graph outlives its use")
	}
	x.needRecall(1, set.Queries, 10, nil)
}

func TestDataWithNoStructure(t *testing.T) {
	heavy(t)
	rng, x := seeded(11), newJudged(t, graph, 128)
	vectors := make([][]float32, 4300)
	for i := range vectors {
		vectors[i] = unit(rng, 128)
	}
	x.fill(vectors[300:])
	x.needRecall(0.95, vectors[:300], 10, nil)
}

// Rows of a table are written one file after another, and are much more like
// each other than like anything else.
func TestTightGroupsWrittenInTurn(t *testing.T) {
	heavy(t)
	const groups, size, width = 40, 300, 96
	rng, x := seeded(1), newJudged(t, graph, width)
	var vectors [][]float32
	for range groups {
		centre := unit(rng, width)
		for range size {
			v := unit(rng, width)
			for i := range v {
				v[i] = centre[i] + v[i]/20
			}
			vectors = append(vectors, normalized(v))
		}
	}
	x.fill(vectors)
	for id := 0; id < len(vectors); id += 10 {
		if hit := x.Search(nil, vectors[id], 10, nil)[0]; hit.ID != uint32(id) {
			t.Errorf("id %d does not find itself, but %v", id, hit)
		}
	}
}

// A scan by sketches must rescore all that they cannot tell apart, at any distance.
func TestScansBySketchesMissNothing(t *testing.T) {
	const n, width = 1200, 200
	rng, x := seeded(20), newJudged(t, graph, width)
	centre := unit(rng, width)
	vectors := make([][]float32, n+20)
	for i := range vectors {
		v := unit(rng, width)
		for j := range v {
			v[j] = centre[j] + v[j]/float32(int(1)<<(i%4*2))
		}
		vectors[i] = normalized(v)
	}
	x.fill(vectors[:n])
	x.needRecall(1, vectors[n:], 10, setOf(n, func(id int) bool { return id%3 == 0 }))
	x.needRecall(1, vectors[n:], 10, setOf(n, func(id int) bool { return id%21 < 5 }))
}

// Churn wears away the links between clusters, of which a sparse graph has few.
func TestClustersStayReachableAfterChurn(t *testing.T) {
	heavy(t)
	const n, width = 8000, 128
	source, rng := ann.NewClusters(60*60, width, 1), seeded(19)
	x := newJudged(t, index.HNSW(index.HNSWOptions{M: 8, EfConstruction: 30}), width)
	for round := range 5 {
		var ids []uint32
		var items []match.Item
		for _, id := range rng.Perm(n)[:n/min(round+1, 2)] {
			ids = append(ids, uint32(id))
			items = append(items, match.Item{ID: uint32(id), Vectors: [][]float32{source.Vector(id)}})
		}
		x.remove(ids...)
		x.put(items...)
	}
	lost := 0
	for i := range 500 {
		if x.Search(nil, source.Vector(n+i), 10, nil)[0].Score < 0.4 {
			lost++
		}
	}
	if lost > 10 {
		t.Errorf("%d of 500 queries end in the wrong cluster", lost)
	}
}
