package dense

import (
	"cmp"
	"math"
	"slices"

	"github.com/memstone/memstone/index/internal/top"
)

// roundSize is how many vectors are linked together. Each searches the graph as
// it stood before the round, and is compared with those before it in the round.
// So threads need no locks, and the graph does not depend on how many there are.
const roundSize = 128

// builder is a walker that also chooses links.
type builder struct {
	*walker
	candidates []top.Key
	chosen     []uint32
	rest       []uint32
	dropped    []uint32 // nodes whose way in was thinned out of a row
}

// plan is what a round has learnt about one new vector.
type plan struct {
	slot   uint32
	twinOf uint32      // a slot with the same code, or none
	mates  []top.Key   // the earlier plans of the round, by their place in it
	found  [][]top.Key // for each of its levels, the nearest nodes
}

// edge is a link waiting to be made.
type edge struct {
	from, to uint32
	level    int
}

// buildGraph returns a new graph of the live slots. Searches cannot see it yet.
func (x *Index) buildGraph() *graph {
	g := newGraph(2*x.kind.Links, x.width, len(x.owner))
	slots := x.liveSlots()
	x.sketch(g, slots)
	x.link(g, slots)
	return g
}

func (x *Index) liveSlots() []uint32 {
	slots := make([]uint32, 0, x.vectors.Load())
	for slot := range uint32(x.used) {
		if x.live(slot) {
			slots = append(slots, slot)
		}
	}
	return slots
}

// link adds slots to g.
func (x *Index) link(g *graph, slots []uint32) {
	for round := range slices.Chunk(slots, roundSize) {
		builders := make([]*builder, threads(len(round)))
		for i := range builders {
			builders[i] = &builder{walker: x.walker(g)}
		}
		plans := make([]plan, len(round))
		each(builders, len(round), func(b *builder, i int) { plans[i] = b.survey(round[i], round[:i]) })
		each(builders, len(round), func(b *builder, i int) { b.linkOut(&plans[i], plans) })
		back := settle(g, plans)
		each(builders, len(back), func(b *builder, i int) { b.linkBack(back[i]) })
		anchorDropped(builders)
		for _, b := range builders {
			b.release()
		}
	}
}

// anchorDropped looks after the nodes that have lost a link in this round.
func anchorDropped(builders []*builder) {
	each(builders, len(builders), func(_ *builder, i int) {
		b := builders[i]
		b.dropped = slices.DeleteFunc(b.dropped, func(node uint32) bool {
			return !b.x.live(node) && b.g.twin[node] == none || b.g.anchored(node, anchors)
		})
	})
	var loose []uint32
	for _, b := range builders {
		loose = append(loose, b.dropped...)
	}
	slices.Sort(loose)
	for _, node := range loose {
		builders[0].g.anchor(node)
	}
}

// survey finds the nodes and the mates that are nearest to slot.
func (b *builder) survey(slot uint32, mates []uint32) plan {
	p := plan{slot: slot, twinOf: none, found: b.nearest(slot), mates: make([]top.Key, len(mates))}
	same := func(other uint32, score float32) bool {
		return score > 0.9999 && slices.Equal(b.x.coarse.Row(other), b.code)
	}
	for i, score := range b.score(mates) {
		p.mates[i] = top.MakeKey(score, uint32(i))
		if p.twinOf == none && same(mates[i], score) {
			p.twinOf = mates[i]
		}
	}
	for _, k := range p.found[0] {
		if p.twinOf == none && same(k.Of(), k.Score()) && !slices.Contains(mates, k.Of()) {
			p.twinOf = k.Of()
		}
	}
	return p
}

// nearest returns, for each level of slot, the other live nodes nearest to it.
func (b *builder) nearest(slot uint32) [][]top.Key {
	found := make([][]top.Key, b.g.level(slot)+1)
	b.aimAt(slot)
	b.descend(len(found)-1, descentSlack)
	for level := len(found) - 1; level >= 0 && len(b.seeds) > 0; level-- {
		if level > b.g.level(b.g.entry) {
			continue
		}
		b.gatherLive(level)
		if best := slices.Min(b.seeds); level == 0 && b.astray(best) && b.betterStart(best) {
			b.gatherLive(level) // or this node would start a second piece of its cluster
		}
		found[level] = slices.DeleteFunc(slices.Clone(b.seeds), func(k top.Key) bool { return k.Of() == slot || !b.x.live(k.Of()) })
	}
	return found
}

// gatherLive searches a level from the seeds, and makes the nearest live nodes the seeds.
func (b *builder) gatherLive(level int) {
	b.begin(liveNodes, b.x.kind.BuildBeam, 0)
	b.explore(level, math.MaxInt)
	b.reseed()
}

// newLinkLeeway is Vamana's alpha, less 1. Among real embeddings strict thinning leaves
// most rows half empty, and a walk then needs more steps. Leeway for the links back as well
// would gain no more, and would keep rows so full that each write had to thin them.
const newLinkLeeway = 0.15

// linkOut gives a new node its own links.
func (b *builder) linkOut(p *plan, round []plan) {
	if p.twinOf != none {
		return
	}
	for level, found := range p.found {
		b.candidates = append(b.candidates[:0], found...)
		worst := top.Key(math.MaxUint64)
		if len(found) >= b.x.kind.BuildBeam {
			worst = slices.Max(found)
		}
		for _, k := range p.mates {
			if mate := &round[k.Of()]; k < worst && mate.twinOf == none && level < len(mate.found) {
				b.candidates = append(b.candidates, top.MakeKey(k.Score(), mate.slot))
			}
		}
		limit, leeway := b.g.links.Stride()/2, float32(0)
		if level == 0 {
			limit += limit / 2
			leeway = newLinkLeeway
		}
		b.g.set(p.slot, level, b.thin(limit, leeway, p.found[level+1:]))
	}
}

// settle chains the round's twins and moves the entry. It returns the links
// back to the new nodes, grouped by the row that they go into.
func settle(g *graph, round []plan) (groups [][]edge) {
	var edges []edge
	for i := range round {
		p := &round[i]
		if p.twinOf != none {
			if at := slices.IndexFunc(round[:i], func(m plan) bool { return m.slot == p.twinOf }); at >= 0 && round[at].twinOf != none {
				p.twinOf = round[at].twinOf
			}
			g.follow(p.twinOf, p.slot)
			continue
		}
		for level := range p.found {
			for _, node := range g.neighbours(p.slot, level) {
				edges = append(edges, edge{node, p.slot, level})
			}
		}
		g.offerEntry(p.slot)
	}
	byRow := func(a, b edge) int { return cmp.Or(cmp.Compare(a.from, b.from), a.level-b.level) }
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Or(byRow(a, b), cmp.Compare(a.to, b.to)) })
	for start, i := 0, 1; i <= len(edges); i++ {
		if i == len(edges) || byRow(edges[start], edges[i]) != 0 {
			groups, start = append(groups, edges[start:i]), i
		}
	}
	return groups
}

// linkBack adds links to one row, and thins it if they do not fit.
func (b *builder) linkBack(edges []edge) {
	node, level := edges[0].from, edges[0].level
	b.slots = append(b.slots[:0], b.g.neighbours(node, level)...)
	for _, e := range edges {
		b.slots = append(b.slots, e.to)
	}
	links := b.slots
	if degree := b.g.links.Stride(); len(links) > degree {
		b.rank(node, links)
		links = b.thin(degree, 0, nil)
		for _, old := range b.slots {
			if level == 0 && !slices.Contains(links, old) {
				b.dropped = append(b.dropped, old)
			}
		}
	}
	b.g.set(node, level, links)
}
