package dense

import (
	"slices"
	"sync/atomic"

	"github.com/memstone/memstone/index/internal/top"
	"github.com/memstone/memstone/internal/vec"
)

// judged is how many of the best results a walk's thoroughness is judged by.
const judged = 10

// unseen is what each further way to a node multiplies its share of the doubt by.
const unseen = 0.4

// widen takes a finished walk further for as long as it has probably missed some
// of the best. It returns false if that would pass the budget.
func (w *walker) widen(budget int) bool {
	for {
		doubt := w.doubt()
		if doubt <= w.x.kind.Doubt || !w.loosen() {
			return true
		}
		// The work still to do grows steeply with the doubt, so give up early.
		if float32(len(w.visited.list))*(1+24*doubt*doubt) > float32(budget) || !w.expand(0, budget) {
			return false
		}
	}
}

// doubt grows with the share of the best nodes that the walk has missed. It is
// the naturalist's recapture: if each of those found could have been reached from
// several expanded nodes, few are left that could be reached from none. Links
// mostly run both ways, so a node's own links tell how many those are.
func (w *walker) doubt() float32 {
	w.closed.reset(len(w.g.twin))
	w.leaders.Reset(judged)
	for _, node := range w.expanded {
		w.closed.add(node.Of())
		if id := atomic.LoadUint32(&w.x.owner[node.Of()]); w.admits(id) {
			w.leaders.Offer(node)
		}
	}
	var doubt float32
	for _, node := range w.leaders.Take() {
		chance, row := float32(1), w.g.links.Row(node.Of())
		open := false
		for i := range row {
			link := atomic.LoadUint32(&row[i])
			if link >= uint32(len(w.g.twin)) {
				break
			}
			if w.closed.has(link) {
				chance *= unseen
			} else {
				open = true
			}
		}
		if open {
			doubt += min(chance/unseen, 1)
		}
	}
	return doubt / judged
}

// loosen lowers the bound to let in half as many nodes again as were expanded. It
// reports whether there were any.
func (w *walker) loosen() bool {
	w.leaders.Reset(len(w.expanded)/2 + 1)
	for i, node := range w.visited.list {
		if !w.closed.has(node) {
			w.leaders.Offer(top.MakeKey(w.scored[i], node))
		}
	}
	w.frontier = append(w.frontier[:0], w.leaders.Take()...)
	if len(w.frontier) == 0 {
		return false
	}
	slices.Sort(w.frontier) // which makes it a heap
	w.bound = w.frontier[len(w.frontier)-1].Score()
	w.slack = (w.floor - w.bound) / max(1-w.floor, 1e-6)
	return true
}

// astray reports whether the best node found is much nearer to its neighbours
// than to the query, as it is in the wrong cluster. A cluster is soon exhausted,
// and says nothing of whether another is nearer. Few links cross between them,
// and fewer as the first members of each are deleted.
func (w *walker) astray(best top.Key) bool {
	const tight = 1.4
	row := w.g.links.Row(best.Of())
	w.slots = w.slots[:0]
	for i := range row {
		if link := atomic.LoadUint32(&row[i]); link < uint32(len(w.g.twin)) {
			w.slots = append(w.slots, link)
		}
	}
	if len(w.slots) == 0 {
		return false
	}
	middle := w.slots[len(w.slots)/2:][:1]
	w.scores = sized(w.scores, 1)
	vec.Dots(w.x.coarse.Row(best.Of()), w.x.scale[best.Of()], &w.x.coarse, w.x.scale, middle, w.scores)
	return 1-best.Score() > tight*(1-w.scores[0])
}

// betterStart descends again, widely, and reports whether it found a node that
// beats best. If so, that is now the seed; if not, the walk is as it was.
func (w *walker) betterStart(best top.Key) bool {
	scout := w.x.walker(w.g)
	defer scout.release()
	scout.code, scout.scale, scout.rough = w.code, w.scale, w.rough
	scout.probe, w.probe = w.probe, scout.probe
	defer func() { scout.probe, w.probe = w.probe, scout.probe }()
	if scout.descend(0, wideSlack); scout.seeds[0] >= best {
		return false
	}
	w.seeds = append(w.seeds[:0], scout.seeds[0])
	return true
}

func (w *walker) admits(id uint32) bool { return id != none && (w.allow == nil || w.allow.Has(id)) }
