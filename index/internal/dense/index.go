// Package dense is the vector index: 8-bit codes that are scanned, or 4-bit
// sketches that are walked by an HNSW graph, and then rescored at 16 bits.
//
// Each vector has a slot, which is a row in each of these arrays:
//
//	head[id] ─► slot ─next─► slot ─next─► none     the windows of an id
//	            │
//	            ├ owner                  its id, or none once it is dead
//	            ├ coarse, scale          scanned if there is no graph, and read to link and rescore
//	            ├ fine, fineScale        read only to rescore
//	            ├ links, upperAt, twin   the graph, if there is one
//	            └ sketches, sketchScale  what its searches read
//
// Searches do not wait for the writer. It fills a slot while nothing leads
// there, and then publishes it with atomic stores to head, owner and links. It
// shuts searches out only for the moment that it takes to swap in longer arrays,
// or to be sure that none still holds a dead slot that is about to be reused.
package dense

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/vec"
)

const (
	none  = math.MaxUint32 // no slot, or no id
	maxID = 1 << 30        // ids are dense, so a larger one is a mistake
)

// Policy says when an index keeps a graph.
type Policy uint32

// The policies. Their numbers are saved.
const (
	Auto  Policy = iota + 1 // once it is faster than scanning
	Exact                   // never
	HNSW                    // always
)

// Kind makes indexes. It implements match.Kind.
type Kind struct {
	Policy    Policy
	Links     int     // half of the most that a node has
	BuildBeam int     // candidates for those links
	Beam      int     // the fewest results that a walk keeps
	Slack     float32 // how far past the last of them it looks, as a share of that one's distance
	Doubt     float32 // the most that a finished walk may have; see walker.doubt
	GraphAt   int     // vectors at which Auto builds its graph
}

// Name implements match.Kind.
func (k *Kind) Name() string {
	return [...]string{Auto: "auto", Exact: "exact", HNSW: "hnsw"}[k.Policy]
}

// New implements match.Kind.
func (k *Kind) New(width int) match.Vectors {
	x := &Index{kind: k, width: width}
	x.coarse = vec.NewTable[int8](vec.Stride(min(max(width, 1), vec.MaxWidth)), nil)
	x.fine = x.coarse
	return x
}

// Index implements match.Vectors.
type Index struct {
	kind  *Kind
	width int

	shape sync.RWMutex // searches share it; the writer takes it to replace arrays
	arrays
	unlinked []uint32 // slots that wait to join the graph; see unlinked.go

	ids, vectors atomic.Int64  // that are live
	peakScale    atomic.Uint32 // the bits of the largest scale, which bounds rounding errors

	writer    sync.Mutex // held by Put, Delete and Save; guards the rest
	used      int        // slots handed out so far; each is live or in one of these lists
	dead      []uint32   // still in the graph
	doomed    []uint32   // being swept out of it
	free      []uint32   // ready for reuse
	condemned match.Set  // the doomed again, for testing links against
	swept     int        // the slots below this have no link to a doomed one
}

type arrays struct {
	head             []uint32
	owner, next      []uint32
	scale, fineScale []float32
	coarse, fine     vec.Table[int8]
	graph            *graph
}

// Put implements match.Vectors. If it fails, it has changed nothing. An item
// with no vectors removes its id.
func (x *Index) Put(items []match.Item) error { return x.putAll(items, false) }

func (x *Index) putAll(items []match.Item, linkLater bool) error {
	for _, item := range items {
		if err := x.check(item); err != nil {
			return fmt.Errorf("index: id %d: %w", item.ID, err)
		}
	}
	x.writer.Lock()
	defer x.writer.Unlock()
	for len(items) > 0 {
		n, vectors := 0, 0
		for ; n < len(items) && vectors < roundSize; n++ {
			vectors += len(items[n].Vectors)
		}
		x.put(items[:n], vectors, linkLater)
		items = items[n:]
	}
	return nil
}

func (x *Index) check(item match.Item) error {
	if item.ID >= maxID {
		return fmt.Errorf("ids must be below %d", maxID)
	}
	for _, v := range item.Vectors {
		switch {
		case len(v) > vec.MaxWidth:
			return fmt.Errorf("the vector is %d wide, and the limit is %d", len(v), vec.MaxWidth)
		case len(v) != x.width:
			return fmt.Errorf("the vector is %d wide, and the index %d", len(v), x.width)
		case !vec.Valid(v):
			return fmt.Errorf("the vector is zero, or holds NaN or infinity")
		}
	}
	return nil
}

// put stores a few items. What they replace dies only once they are linked, so
// that a search finds one or the other.
func (x *Index) put(items []match.Item, vectors int, linkLater bool) {
	x.reserve(items, vectors)
	added, replaced := make([]uint32, 0, vectors), make([]uint32, 0, 8)
	for _, item := range items {
		first := uint32(none)
		for _, v := range item.Vectors {
			first = x.store(v, first)
			added = append(added, first)
		}
		if x.graph != nil {
			x.sketch(x.graph, added[len(added)-len(item.Vectors):])
		}
		replaced = append(replaced, x.setHead(item.ID, first))
		for slot := first; slot != none; slot = x.next[slot] {
			atomic.StoreUint32(&x.owner[slot], item.ID)
		}
	}
	if linkLater {
		x.alone(func() { x.unlinked = append(x.unlinked, added...) })
	} else if x.graph != nil {
		x.link(x.graph, added)
	}
	for _, first := range replaced {
		x.kill(first)
	}
	x.tidy(vectors)
}

// store encodes v into a spare slot, chained before next.
func (x *Index) store(v []float32, next uint32) (slot uint32) {
	if n := len(x.free); n > 0 {
		slot, x.free = x.free[n-1], x.free[:n-1]
	} else {
		slot = uint32(x.used)
		x.used++
	}
	x.scale[slot], x.fineScale[slot] = vec.Encode(v, x.coarse.Row(slot), x.fine.Row(slot))
	x.next[slot] = next
	x.peakScale.Store(max(x.peakScale.Load(), math.Float32bits(x.scale[slot])))
	x.vectors.Add(1)
	return slot
}

// setHead points id at a chain of slots, and returns the chain that it had.
func (x *Index) setHead(id, first uint32) uint32 {
	old := atomic.SwapUint32(&x.head[id], first)
	if first != none && old == none {
		x.ids.Add(1)
	} else if first == none && old != none {
		x.ids.Add(-1)
	}
	return old
}

func (x *Index) kill(first uint32) {
	for slot := first; slot != none; slot = x.next[slot] {
		atomic.StoreUint32(&x.owner[slot], none)
		x.dead = append(x.dead, slot)
		x.vectors.Add(-1)
	}
}

// reserve makes room for items. It copies while searches go on, and then swaps.
func (x *Index) reserve(items []match.Item, vectors int) {
	ids, slots := len(x.head), x.used+vectors-len(x.free)
	for _, item := range items {
		ids = max(ids, int(item.ID)+1)
	}
	if ids == len(x.head) && slots <= len(x.owner) {
		return
	}
	a := x.arrays
	if ids > len(a.head) {
		a.head = grown(a.head, vec.Room(ids), none)
	}
	if slots > len(a.owner) {
		n := vec.Room(slots)
		a.owner, a.next = grown(a.owner, n, none), grown(a.next, n, none)
		a.scale, a.fineScale = grown(a.scale, n, 0), grown(a.fineScale, n, 0)
		a.coarse, a.fine = a.coarse.Grown(n, 0), a.fine.Grown(n, 0)
		if a.graph != nil {
			a.graph = a.graph.grown(n)
		}
	}
	x.alone(func() { x.arrays = a })
}

// alone runs change while no search does.
func (x *Index) alone(change func()) {
	x.shape.Lock()
	defer x.shape.Unlock()
	change()
}

// grown returns s extended to n values, without touching those that it has.
func grown[T any](s []T, n int, fill T) []T {
	if n > cap(s) {
		s = append(make([]T, 0, max(n, len(s)+len(s)/8)), s...)
	}
	for len(s) < n {
		s = append(s, fill)
	}
	return s
}

// Delete implements match.Vectors.
func (x *Index) Delete(ids []uint32) {
	x.writer.Lock()
	defer x.writer.Unlock()
	before := len(x.dead)
	for _, id := range ids {
		if x.first(id) != none {
			x.kill(x.setHead(id, none))
		}
	}
	x.tidy(len(x.dead) - before)
}

// first returns the first slot of id, or none.
func (x *Index) first(id uint32) uint32 {
	if uint(id) >= uint(len(x.head)) {
		return none
	}
	return atomic.LoadUint32(&x.head[id])
}

func (x *Index) live(slot uint32) bool { return atomic.LoadUint32(&x.owner[slot]) != none }

// Has implements match.Vectors.
func (x *Index) Has(id uint32) bool {
	x.shape.RLock()
	defer x.shape.RUnlock()
	return x.first(id) != none
}

// Len implements match.Vectors.
func (x *Index) Len() int { return int(x.ids.Load()) }

// Bytes implements match.Vectors. It leaves out the codes that searches read only to rescore.
func (x *Index) Bytes() int64 {
	x.shape.RLock()
	defer x.shape.RUnlock()
	const fixed = 384
	size := fixed + 4*int64(len(x.head)+4*len(x.owner))
	g := x.graph
	if g == nil {
		return size + x.coarse.Bytes()
	}
	return size + g.sketches.Bytes() + g.links.Bytes() + g.upper.Bytes() + 12*int64(len(g.twin))
}
