package dense

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/memstone/memstone/index/internal/top"
	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/vec"
)

const (
	lowest = -math.MaxFloat32

	// On the upper levels a little slack finds the right cluster far more cheaply
	// than level 0 could, where each wrong one must be exhausted first.
	descentSlack  = 0.03
	wideSlack     = 0.3 // for a second descent, when the first may have gone astray
	descentBudget = 2000
)

// goal is what a walk collects.
type goal int

const (
	anyNodes  goal = iota // to start the next level from
	liveNodes             // to link to
	allowedIDs
)

// walker is the scratch of one search. All indexes share a pool of them.
type walker struct {
	x *Index
	g *graph

	code  []int8 // what is searched for
	scale float32
	probe vec.Probe // the same, for sketches
	rough bool      // scores are those of sketches

	goal     goal
	allow    *match.Set
	slack    float32
	rounding float32 // how far coarse codes may misplace one score against another
	errors   float32 // how many of a sketch's standard errors to allow for
	margin   float32 // how far the scores in use may be misplaced at the floor

	best     top.Beam
	floor    float32 // the worst score in the beam, once it is full
	bound    float32 // a node below this is not worth expanding
	frontier top.Heap
	visited  marks
	scored   []float32 // the scores of visited.list
	expanded []top.Key
	closed   marks     // scratch for the nodes of expanded
	leaders  top.Beam  // scratch for the best of them
	counted  marks     // ids with a place in the beam
	kept     []top.Key // ids that came within margin of the floor

	coarse, fine []int8 // the query's codes
	fineScale    float32
	seeds        []top.Key
	chosen       []uint64 // a bit for each slot to scan
	slots, ids   []uint32
	scores       []float32
	parts        []float32
}

var walkers = sync.Pool{New: func() any { return new(walker) }}

func (x *Index) walker(g *graph) *walker {
	w := walkers.Get().(*walker)
	w.x, w.g = x, g
	w.rough = false
	w.rounding, w.errors = 0, 0
	return w
}

func (w *walker) release() {
	w.x, w.g, w.allow, w.code = nil, nil, nil, nil
	walkers.Put(w)
}

// aimAt makes a stored vector the thing searched for.
func (w *walker) aimAt(slot uint32) {
	w.code, w.scale = w.x.coarse.Row(slot), w.x.scale[slot]
	w.rough = false
}

// score returns the scores of slots. They last until the next call.
func (w *walker) score(slots []uint32) []float32 {
	w.scores = sized(w.scores, len(slots))
	w.dots(slots, w.scores)
	return w.scores
}

func sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// begin empties the beam.
func (w *walker) begin(goal goal, beam int, slack float32) {
	w.best.Reset(beam)
	w.goal, w.slack, w.kept, w.floor, w.bound = goal, slack, w.kept[:0], lowest, lowest
	w.margin = 0 // until there is a floor
	if goal == allowedIDs {
		w.counted.reset(len(w.x.head))
	}
}

// descend leaves in seeds the nodes to start from on the given level.
func (w *walker) descend(to int, slack float32) {
	w.seeds = w.seeds[:0]
	entry := atomic.LoadUint32(&w.g.entry)
	if entry == none {
		return
	}
	w.slots = append(w.slots[:0], entry)
	w.seeds = append(w.seeds, top.MakeKey(w.score(w.slots)[0], entry))
	for level := w.g.level(entry); level > to; level-- {
		w.begin(anyNodes, 1, slack)
		w.explore(level, descentBudget)
		w.reseed()
	}
}

// reseed makes the beam the start of the next level.
func (w *walker) reseed() {
	if keys := w.best.Take(); len(keys) > 0 {
		w.seeds = append(w.seeds[:0], keys...)
	}
}

// explore searches one level from the seeds, best first. It gives up, and
// returns false, rather than score more than budget nodes.
func (w *walker) explore(level, budget int) bool {
	w.visited.reset(len(w.g.twin))
	w.frontier, w.expanded, w.scored = w.frontier[:0], w.expanded[:0], w.scored[:0]
	for _, seed := range w.seeds {
		w.visited.add(seed.Of())
		w.scored = append(w.scored, seed.Score())
		w.frontier.Push(seed)
		w.offer(seed.Of(), seed.Score())
	}
	return w.expand(level, budget)
}

// expand goes on until no node of the frontier is within the bound.
func (w *walker) expand(level, budget int) bool {
	// Late in a walk a node has few new links, too few to keep memory busy. So several are
	// expanded before any is scored, and more in a search, which waits the most for memory.
	batch := 8
	if w.goal == allowedIDs {
		batch = 18
	}
	for w.promising() {
		known := len(w.visited.list)
		if known > budget {
			return false
		}
		for len(w.visited.list)-known < batch && w.promising() {
			node := w.frontier.Pop()
			w.expanded = append(w.expanded, node)
			w.visit(w.g.row(node.Of(), level))
		}
		w.prefetchNext(level)
		fresh := w.visited.list[known:]
		w.scored = slices.Grow(w.scored, len(fresh))[:known+len(fresh)]
		w.dots(fresh, w.scored[known:])
		if w.goal == allowedIDs {
			w.prefetchOffers(fresh, w.scored[known:])
		}
		for i, score := range w.scored[known:] {
			if score >= w.bound {
				w.frontier.Push(top.MakeKey(score, fresh[i]))
				if w.frontier[0].Of() == fresh[i] {
					w.prefetchNext(level)
				}
			}
			if score >= w.floor-w.margin {
				w.offer(fresh[i], score)
			}
		}
	}
	return true
}

// prefetchOffers starts loading what will be read of the nodes that may be among the results.
func (w *walker) prefetchOffers(nodes []uint32, scores []float32) {
	for i, node := range nodes {
		if scores[i] >= w.floor-w.margin {
			vec.Prefetch(&w.x.owner[node])
			vec.Prefetch(&w.g.twin[node])
			vec.Prefetch(&w.g.links.Row(node)[0])
		}
	}
}

// prefetchNext starts loading the links of the node that is next as things stand.
func (w *walker) prefetchNext(level int) {
	if level == 0 && len(w.frontier) > 0 {
		vec.Prefetch(&w.g.links.Row(w.frontier[0].Of())[0])
	}
}

func (w *walker) promising() bool { return len(w.frontier) > 0 && w.frontier[0].Score() >= w.bound }

// visit marks the nodes in a row of links, which lists those that were new.
// Whether one is new cannot be predicted, so the loop does not branch on it.
func (w *walker) visit(row []uint32) {
	start := len(w.visited.list)
	list := slices.Grow(w.visited.list, len(row))[:start+len(row)]
	words, slots, end := w.visited.words, uint32(len(w.g.twin)), start
	for i := range row {
		link := atomic.LoadUint32(&row[i])
		if link >= slots {
			break
		}
		word := words[link>>6]
		words[link>>6] = word | 1<<(link&63)
		list[end] = link
		end += int(^word >> (link & 63) & 1)
	}
	w.visited.list = list[:end]
}

// offer gives a node its place among the results, if it is of the kind wanted.
func (w *walker) offer(node uint32, score float32) {
	if w.goal != allowedIDs {
		if w.goal == anyNodes || w.x.live(node) {
			w.enter(top.MakeKey(score, node))
		}
		return
	}
	// A node and its twins take one place in the beam, or they would fill it.
	placed := false
	for slot := node; slot != none; slot = atomic.LoadUint32(&w.g.twin[slot]) {
		id := atomic.LoadUint32(&w.x.owner[slot])
		if !w.admits(id) {
			continue
		}
		if placed {
			w.kept = append(w.kept, top.MakeKey(score, id))
		} else {
			placed = w.keep(id, score)
		}
	}
}

// keep notes a candidate for rescoring. An id enters the beam once, with the
// first of its scores, so that the floor is never too high for beam distinct ids.
func (w *walker) keep(id uint32, score float32) (entered bool) {
	k := top.MakeKey(score, id)
	w.kept = append(w.kept, k)
	if score > w.floor && w.counted.add(id) {
		w.enter(k)
		return true
	}
	return false
}

// enter puts k in the beam if it belongs there.
//
// The bound lies a share of the beam's distance beyond its floor. Where the best
// stand out, few nodes are that close and the walk ends early. Where they do
// not, as in the wrong cluster or in data with no structure, it goes on.
func (w *walker) enter(k top.Key) {
	if w.best.Offer(k) && w.best.Full() {
		w.floor = w.best.Floor()
		w.margin = w.marginAt(w.floor)
		w.bound = w.floor - float32(w.slack*max(1-w.floor, 0))
	}
}
