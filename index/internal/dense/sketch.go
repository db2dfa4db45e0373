package dense

import (
	"github.com/memstone/memstone/index/internal/top"
	"github.com/memstone/memstone/internal/vec"
)

// A search of an index with a graph reads sketches, which are half the size of coarse
// codes, and rescores what they leave in doubt. These are its margins for that, in
// standard deviations of a sketch's error. A walk misses some of the best anyway, but a
// scan must not.
const (
	walkErrors = 2.5
	scanErrors = 5
)

// blurLimit is the share of its results' distance from the query past which a sketch's
// error leads a walk astray.
const blurLimit = 0.05

// sketch writes the sketches of slots.
func (x *Index) sketch(g *graph, slots []uint32) {
	w := x.walker(g)
	defer w.release()
	for _, slot := range slots {
		g.sketchScale[slot] = w.probe.Sketch(x.coarse.Row(slot), x.scale[slot], g.sketches.Row(slot))
	}
}

// useSketches makes the walker score by sketches until it is aimed again.
func (w *walker) useSketches() {
	w.probe.Aim(w.code, w.scale)
	w.rough = true
}

// dots scores slots by their sketches or their coarse codes.
func (w *walker) dots(slots []uint32, out []float32) {
	if w.rough {
		w.probe.Dots(&w.g.sketches, w.g.sketchScale, slots, out)
	} else {
		vec.Dots(w.code, w.scale, &w.x.coarse, w.x.scale, slots, out)
	}
}

// marginAt returns how far below a score another may lie and still be the better.
func (w *walker) marginAt(score float32) float32 {
	if !w.rough {
		return w.rounding
	}
	return max(w.rounding, float32(w.errors*w.probe.Error(score)))
}

// blurred reports whether the beam is too close to the query for sketches to find the
// way within it, as among the rows of one table.
func (w *walker) blurred() bool {
	return w.rough && w.floor > 0 && w.probe.Error(w.floor) >= blurLimit*(1-w.floor)
}

// sharpen goes over to coarse codes, and makes node the seed.
func (w *walker) sharpen(node uint32) {
	w.rough = false
	w.slots = append(w.slots[:0], node)
	w.seeds = append(w.seeds[:0], top.MakeKey(w.score(w.slots)[0], node))
}

// refine scores the ids of a shortlist again, by their coarse codes.
func (w *walker) refine(short []top.Key) {
	w.rough = false
	w.slotsOf(w.counted.list)
	last := uint32(none)
	for j, score := range w.score(w.slots) {
		i := w.ids[j]
		if i != last || score > short[i].Score() {
			short[i] = top.MakeKey(score, short[i].Of())
		}
		last = i
	}
}
