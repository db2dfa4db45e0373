package index_test

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/memstone/memstone/index"
	"github.com/memstone/memstone/internal/match"
)

var kinds = []index.Kind{index.Exact(), index.Auto(index.HNSWOptions{}), index.HNSW(index.HNSWOptions{})}

func eachKind(t *testing.T, test func(t *testing.T, kind index.Kind)) {
	for _, kind := range kinds {
		t.Run(kind.Name(), func(t *testing.T) { test(t, kind) })
	}
}

func heavy(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a large graph")
	}
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, seed)) }

// unit returns a random unit vector.
func unit(rng *rand.Rand, width int) []float32 {
	v := make([]float32, width)
	for i := range v {
		v[i] = float32(rng.NormFloat64())
	}
	return normalized(v)
}

func normalized(v []float32) []float32 {
	length := float32(math.Sqrt(float64(dot(v, v))))
	for i := range v {
		v[i] /= length
	}
	return v
}

func dot(a, b []float32) (sum float32) {
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

func setOf(n int, in func(id int) bool) *match.Set {
	set := new(match.Set)
	for id := range n {
		set.Put(uint32(id), in(id))
	}
	return set
}

func saved(t testing.TB, x interface{ Save(io.Writer) error }) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := x.Save(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func bestFirst(a, b match.Hit) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID))
}

// judged is an index with the plain vectors that it should hold.
type judged struct {
	match.Vectors
	t    testing.TB
	kind index.Kind
	want map[uint32][][]float32
}

func newJudged(t testing.TB, kind index.Kind, width int) *judged {
	return &judged{kind.New(width), t, kind, map[uint32][][]float32{}}
}

func (j *judged) put(items ...match.Item) {
	j.t.Helper()
	if err := j.Put(items); err != nil {
		j.t.Fatal(err)
	}
	for _, item := range items {
		j.want[item.ID] = item.Vectors
	}
}

// fill puts each vector under its position.
func (j *judged) fill(vectors [][]float32) {
	items := make([]match.Item, len(vectors))
	for i := range items {
		items[i] = match.Item{ID: uint32(i), Vectors: vectors[i : i+1]}
	}
	j.put(items...)
}

func (j *judged) remove(ids ...uint32) {
	j.Delete(ids)
	for _, id := range ids {
		delete(j.want, id)
	}
}

// reopen saves and loads the index, and returns the size of the file.
func (j *judged) reopen() int {
	j.t.Helper()
	file := saved(j.t, j)
	var err error
	if j.Vectors, err = j.kind.Load(file); err != nil {
		j.t.Fatal(err)
	}
	return len(file)
}

func (j *judged) cosine(query []float32, id uint32) float32 {
	best := float32(-2)
	for _, v := range j.want[id] {
		best = max(best, dot(query, v))
	}
	return best
}

const tolerance = 1e-4

// recall checks everything that a search promises, and returns the share of its
// hits that are as good as the true k-th.
func (j *judged) recall(queries [][]float32, k int, allow *match.Set) float64 {
	j.t.Helper()
	good, all := 0, 0
	for _, query := range queries {
		var truth []float32
		for id := range j.want {
			if allow == nil || allow.Has(id) {
				truth = append(truth, -j.cosine(query, id))
			}
		}
		slices.Sort(truth)
		hits := j.Search(nil, query, k, allow)
		if len(hits) != min(k, len(truth)) || !slices.IsSortedFunc(hits, bestFirst) {
			j.t.Fatalf("asked for %d of %d, got %v", k, len(truth), hits)
		}
		var seen match.Set
		for _, hit := range hits {
			want := j.cosine(query, hit.ID)
			if seen.Has(hit.ID) || allow != nil && !allow.Has(hit.ID) || math.Abs(float64(hit.Score-want)) > tolerance {
				j.t.Fatalf("hit %v is repeated, not allowed or should score %v", hit, want)
			}
			seen.Put(hit.ID, true)
			if all++; want >= -truth[len(hits)-1]-tolerance {
				good++
			}
		}
	}
	return float64(good+1) / float64(all+1)
}

func (j *judged) needRecall(least float64, queries [][]float32, k int, allow *match.Set) {
	j.t.Helper()
	if got := j.recall(queries, k, allow); got < least {
		j.t.Errorf("recall@%d is %.3f, want at least %.3f", k, got, least)
	}
}

// needEachFound fails unless every id is the best hit for its own first vector.
func (j *judged) needEachFound() {
	j.t.Helper()
	for id, vectors := range j.want {
		if hits := j.Search(nil, vectors[0], 10, nil); hits[0].ID != id {
			j.t.Errorf("id %d does not find itself, but %v", id, hits[0])
		}
	}
}
