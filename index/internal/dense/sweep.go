package dense

import (
	"slices"
	"sync/atomic"

	"github.com/memstone/memstone/index/internal/top"
	"github.com/memstone/memstone/internal/match"
)

// A dead node stays in the graph, where walks pass through it, until a sweep has
// mended every link to it. A sweep starts when one slot in deadShare is dead, and
// moves on by sweepPace slots for each one written, so no write pays for it all.
const (
	deadShare = 16
	sweepPace = 4 * deadShare
)

// tidy does the upkeep that a write of n vectors owes.
func (x *Index) tidy(n int) {
	if len(x.unlinked) > 0 {
		return
	}
	live := int(x.vectors.Load())
	wanted := x.kind.Policy == HNSW ||
		x.kind.Policy == Auto && (live >= x.kind.GraphAt || x.graph != nil && live >= x.kind.GraphAt/2)
	switch {
	case !wanted && x.graph != nil:
		x.replaceGraph(nil)
	case wanted && (x.graph == nil || len(x.dead)+len(x.doomed) > 2*live): // too little is left to mend
		x.replaceGraph(x.buildGraph())
	case len(x.doomed) > 0 || len(x.dead)*deadShare > live:
		x.sweep(n * sweepPace)
	}
}

// replaceGraph swaps in a graph that has no dead nodes, or none at all.
func (x *Index) replaceGraph(g *graph) {
	x.alone(func() { x.graph = g })
	x.free = append(append(x.free, x.doomed...), x.dead...)
	x.dead, x.doomed, x.condemned = nil, nil, match.Set{}
}

// sweep mends the links of up to n slots, starting a sweep if none is under way.
func (x *Index) sweep(n int) {
	g := x.graph
	if g == nil {
		x.replaceGraph(nil)
		return
	}
	if len(x.doomed) == 0 {
		x.condemn()
	}
	b := builder{walker: x.walker(g)}
	defer b.release()
	for end := x.swept + min(n, x.used-x.swept); x.swept < end; x.swept++ {
		for node, level := uint32(x.swept), 0; level <= g.level(node) && !x.condemned.Has(node); level++ {
			b.mend(node, level)
		}
	}
	if x.swept == x.used {
		x.bury()
	}
}

// condemn fixes which slots the sweep will free: all that are dead by now.
func (x *Index) condemn() {
	g := x.graph
	for slot, twin := range g.twin {
		if twin == none || !x.live(uint32(slot)) && g.isFollower(uint32(slot)) {
			continue
		}
		for twin != none && !x.live(twin) {
			twin = g.twin[twin]
		}
		atomic.StoreUint32(&g.twin[slot], twin)
	}
	x.alone(func() {
		for i, slot := range x.dead {
			if g.twin[slot] != none && !g.isFollower(slot) {
				x.dead[i] = x.promote(slot)
			}
		}
	})
	x.doomed, x.dead, x.swept = x.dead, nil, 0
	for _, slot := range x.doomed {
		x.condemned.Put(slot, true)
	}
}

// promote moves a dead node's first twin into its slot, which has the right links
// already, and returns the slot that is dead instead.
func (x *Index) promote(node uint32) uint32 {
	twin := x.graph.twin[node]
	id := x.owner[twin]
	from := &x.head[id]
	for *from != twin {
		from = &x.next[*from]
	}
	*from, x.next[node], x.graph.twin[node] = node, x.next[twin], x.graph.twin[twin]
	x.owner[node], x.owner[twin] = id, none
	copy(x.fine.Row(node), x.fine.Row(twin))
	x.fineScale[node] = x.fineScale[twin]
	return twin
}

// bury frees the doomed slots, to which no link leads any more.
func (x *Index) bury() {
	g := x.graph
	entry := g.entry
	if x.condemned.Has(entry) {
		entry = none
		for slot := range uint32(x.used) {
			if (x.live(slot) || g.twin[slot] != none) && !g.isFollower(slot) && (entry == none || g.level(slot) > g.level(entry)) {
				entry = slot
			}
		}
	}
	x.alone(func() { g.entry = entry }) // which also waits out every search that may hold one
	for _, slot := range x.doomed {
		for level := range g.level(slot) + 1 {
			g.set(slot, level, nil)
		}
		atomic.StoreUint32(&g.twin[slot], none)
	}
	x.free, x.doomed, x.condemned = append(x.free, x.doomed...), nil, match.Set{}
}

// mend replaces node's links to doomed slots with the best of those slots' own.
func (b *builder) mend(node uint32, level int) {
	g, doomed := b.g, b.x.condemned.Has
	links := g.neighbours(node, level)
	if !slices.ContainsFunc(links, doomed) {
		return
	}
	kept := slices.DeleteFunc(slices.Clone(links), doomed)
	var far []top.Key
	if len(kept) <= len(links)/8 { // the neighbourhood is gone, and its links with it
		far = b.nearest(node)[level]
	}
	b.visited.reset(len(g.twin))
	b.visited.add(node)
	b.visit(kept)
	known := len(b.visited.list)
	for _, link := range links {
		if doomed(link) {
			b.visit(g.row(link, level))
		}
	}
	for _, k := range far {
		b.visited.add(k.Of())
	}
	b.slots = append(b.slots[:0], b.visited.list[known:]...)
	b.rank(node, slices.DeleteFunc(b.slots, func(slot uint32) bool { return !b.x.live(slot) }))
	b.dropCovered(kept, 8+4*(len(links)-len(kept)))
	mended := b.choose(kept, len(links), 0)
	g.set(node, level, mended)
	for _, link := range mended[len(kept):] {
		if !slices.Contains(g.row(link, level), node) {
			g.addLink(link, node, level)
		}
	}
	if level == 0 {
		g.anchor(node)
	}
}

// dropCovered keeps the nearest n candidates, less those that choose would have
// passed over for a nearer one of links. The walker must be aimed at the node.
func (b *builder) dropCovered(links []uint32, n int) {
	b.parts = append(b.parts[:0], b.score(links)...)
	slices.Sort(b.candidates)
	b.candidates = slices.DeleteFunc(b.candidates[:min(n, len(b.candidates))], func(c top.Key) bool {
		b.aimAt(c.Of())
		for i, score := range b.score(links) {
			if b.parts[i] >= c.Score() && score > c.Score() {
				return true
			}
		}
		return false
	})
}
