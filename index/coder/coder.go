// Package coder offers github.com/coder/hnsw v0.6.1 as a vector index.
//
// That release misses most neighbours: its recall@10 is 0.07 on 100,000
// clustered vectors, where the default index passes 0.99. Choose it only to
// compare the two.
//
// The adapter adds a lock, and tombstones in place of the library's Delete, which
// makes later searches panic. It saves vectors but not the graph, so opening a
// scope builds that again. The library does not compile for Windows, where every
// write to this index fails.
package coder

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/memstone/memstone/index"
	"github.com/memstone/memstone/internal/match"
)

// Options tunes the graph. A field that is zero or less takes the library's default.
type Options struct {
	M        int // the most links that a node has; default 16
	EfSearch int // candidates kept while searching; default 20
}

// New returns the kind of index.
func New(o Options) index.Kind { return kind(o) }

type kind Options

func (kind) Name() string { return "coder" }

func (k kind) New(width int) match.Vectors {
	return &adapter{Vectors: index.Exact().New(width), options: Options(k), width: width, items: map[uint32]item{}}
}

// graph is the part of the library that is safe to use: keys are never added
// twice, and never deleted.
type graph interface {
	add(key int, v []float32)
	search(query []float32, k int) []int
}

// adapter takes its candidates from the graph. An exact index of the same vectors
// scores them, and answers when the graph gives too few.
type adapter struct {
	match.Vectors
	options Options
	width   int

	mu    sync.RWMutex
	graph graph
	items map[uint32]item
	owner []uint32 // of each key
	live  int      // keys that are not tombstones
}

// item is an id's vectors, whose keys run from first.
type item struct {
	first   int
	vectors [][]float32
}

func (a *adapter) Put(items []match.Item) error {
	if errUnavailable != nil {
		return errUnavailable
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.Vectors.Put(items); err != nil {
		return err
	}
	for _, it := range items {
		vectors := make([][]float32, len(it.Vectors))
		for i, v := range it.Vectors {
			vectors[i] = slices.Clone(v)
		}
		a.remove(it.ID)
		a.add(it.ID, vectors)
	}
	a.compact()
	return nil
}

func (a *adapter) add(id uint32, vectors [][]float32) {
	if a.graph == nil {
		a.graph = newGraph(a.options)
	}
	a.items[id] = item{len(a.owner), vectors}
	a.live += len(vectors)
	for _, v := range vectors {
		a.graph.add(len(a.owner), v)
		a.owner = append(a.owner, id)
	}
}

func (a *adapter) remove(id uint32) {
	a.live -= len(a.items[id].vectors)
	delete(a.items, id)
}

// compact builds a new graph once most of the old one is tombstones.
func (a *adapter) compact() {
	if len(a.owner) <= 2*a.live {
		return
	}
	a.graph, a.owner, a.live = nil, nil, 0
	for _, id := range slices.Sorted(maps.Keys(a.items)) {
		a.add(id, a.items[id].vectors)
	}
}

func (a *adapter) Delete(ids []uint32) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.Vectors.Delete(ids)
	for _, id := range ids {
		a.remove(id)
	}
	a.compact()
}

func (a *adapter) Search(dst []match.Hit, query []float32, k int, allow *match.Set) []match.Hit {
	a.mu.RLock()
	defer a.mu.RUnlock()
	admitted := a.Len()
	if allow != nil {
		admitted = min(admitted, allow.Len())
	}
	if k <= 0 || k >= admitted || len(query) != a.width {
		return a.Vectors.Search(dst, query, k, allow)
	}
	// Ask for enough that k should be left after tombstones and the filter.
	var found match.Set
	for _, key := range a.graph.search(query, (k*len(a.owner)+admitted-1)/admitted) {
		id := a.owner[key]
		if it, ok := a.items[id]; ok && key >= it.first && (allow == nil || allow.Has(id)) {
			found.Put(id, true)
		}
	}
	if found.Len() >= k {
		allow = &found
	}
	return a.Vectors.Search(dst, query, k, allow)
}

// Bytes counts the float32 vectors, and roughly what the library's maps of links take.
func (a *adapter) Bytes() int64 {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.Vectors.Bytes() + int64(len(a.owner))*int64(4*a.width+48*cmp.Or(max(a.options.M, 0), 16))
}
