package dense

import (
	"math"
	"slices"

	"github.com/memstone/memstone/index/internal/top"
	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/vec"
)

// Search implements match.Vectors. A query of the wrong width, or with no
// direction, finds nothing.
func (x *Index) Search(dst []match.Hit, query []float32, k int, allow *match.Set) []match.Hit {
	noteSearch()
	x.shape.RLock()
	defer x.shape.RUnlock()
	w := x.walker(x.graph)
	defer w.release()
	matches := x.Len()
	if allow != nil {
		matches = min(matches, allow.Len())
	}
	if k = min(k, matches); k <= 0 || !w.encode(query) {
		return dst
	}
	w.allow = allow
	if w.g != nil {
		if hits := w.searchGraph(dst, k, matches); len(hits) == len(dst)+k {
			return hits
		}
	}
	w.rough = false
	w.begin(allowedIDs, k, 0)
	w.scanIDs()
	return w.finish(dst, k)
}

// searchGraph searches an index that has a graph. It may come back short.
func (w *walker) searchGraph(dst []match.Hit, k, matches int) []match.Hit {
	kind, share := w.x.kind, float64(matches)/float64(max(w.x.Len(), matches))
	beam, budget := max(k, kind.Beam), math.MaxInt
	if kind.Policy == Auto || share < 0.5 {
		budget = int(share * float64(w.x.vectors.Load()) / walkCost)
	}
	if expectedVisits(beam, share) <= budget && w.walk(beam, budget) {
		w.scanUnlinked()
		return w.finish(dst, k)
	}
	if matches < scanBatch { // too few for their order or their size to matter
		return dst
	}
	w.useSketches()
	w.errors = scanErrors
	w.begin(allowedIDs, k, 0)
	if share < 0.25 && w.allow != nil {
		w.scanSparse()
	} else {
		w.scanSlots()
	}
	return w.finish(dst, k)
}

// walk searches the graph. It returns false if that would pass the budget.
func (w *walker) walk(beam, budget int) bool {
	// A wide beam already looks far past the first few results.
	slack := w.x.kind.Slack * float32(max(w.x.kind.Beam, judged)) / float32(max(beam, judged))
	w.useSketches()
	w.errors = walkErrors
	w.descend(0, descentSlack)
	w.begin(allowedIDs, beam, slack)
	done := w.explore(0, budget)
	if done && len(w.expanded) > 0 {
		if best := slices.Min(w.expanded); w.astray(best) && w.betterStart(best) {
			w.begin(allowedIDs, beam, slack)
			done = w.explore(0, budget)
		}
	}
	if done && w.blurred() {
		w.sharpen(slices.Min(w.expanded).Of())
		w.begin(allowedIDs, beam, slack)
		done = w.explore(0, budget)
	}
	return done && w.widen(budget)
}

// walkCost is how many vectors a scan scores in the time that a walk takes for one.
const walkCost = 3

// expectedVisits is about how many nodes a walk scores when a filter admits the
// given share of them.
func expectedVisits(beam int, share float64) int {
	return int(float64(600+12*beam) / math.Pow(share, 0.7))
}

// encode makes query the thing searched for, if it can be.
func (w *walker) encode(query []float32) bool {
	if len(query) != w.x.width || len(query) > vec.MaxWidth {
		return false
	}
	w.coarse, w.fine = sized(w.coarse, w.x.coarse.Stride()), sized(w.fine, w.x.coarse.Stride())
	w.scale, w.fineScale = vec.Encode(query, w.coarse, w.fine)
	w.code = w.coarse
	// Rounding to steps of s moves a cosine by s/√12 or so. This is four times
	// that, for the query's step and the coarsest stored one together.
	w.rounding = float32(4 * math.Hypot(float64(w.scale), float64(math.Float32frombits(w.x.peakScale.Load()))) / math.Sqrt(12))
	return w.scale != 0
}

// finish rescores every kept id that rounding may have cost a place among the
// first k, and appends the best k to dst.
func (w *walker) finish(dst []match.Hit, k int) []match.Hit {
	short := w.shortlist(slices.DeleteFunc(w.kept, func(c top.Key) bool { return c.Score() < w.floor-w.margin }), k)
	if w.rough {
		w.refine(short)
		short = w.shortlist(short, k)
	}
	w.parts = sized(w.parts, len(short))
	w.rescore(w.counted.list, w.parts)
	for i, cosine := range w.parts {
		if !isNaN(cosine) { // else it was deleted just now, and its coarse score will do
			short[i] = top.MakeKey(cosine, short[i].Of())
		}
	}
	slices.Sort(short)
	for _, c := range short[:min(k, len(short))] {
		dst = append(dst, match.Hit{ID: c.Of(), Score: c.Score()})
	}
	return dst
}

// shortlist returns the ids among the candidates that may be among the first k, each
// once and the best first. It leaves the same ids in counted.list.
func (w *walker) shortlist(candidates []top.Key, k int) []top.Key {
	slices.Sort(candidates)
	w.counted.reset(len(w.x.head))
	short, cut := candidates[:0], float32(lowest)
	for _, c := range candidates {
		if c.Score() < cut {
			break
		}
		if w.counted.add(c.Of()) {
			if short = append(short, c); len(short) == k {
				cut = c.Score() - w.marginAt(c.Score())
			}
		}
	}
	return short
}

// Score implements match.Vectors.
func (x *Index) Score(query []float32, ids []uint32, out []float32) {
	x.shape.RLock()
	defer x.shape.RUnlock()
	w := x.walker(nil)
	defer w.release()
	if w.encode(query) {
		w.rescore(ids, out)
		return
	}
	for i := range ids {
		out[i] = float32(math.NaN())
	}
}

// rescore sets out[i] to the best 16-bit cosine among the vectors of ids[i], or
// to NaN if it has none.
func (w *walker) rescore(ids []uint32, out []float32) {
	x := w.x
	for i := range ids {
		out[i] = float32(math.NaN())
	}
	w.slotsOf(ids)
	for start := 0; start < len(w.slots); start += rescoreBatch {
		// Each side is coarse + fine/FineSteps, so the product has four terms.
		slots := w.slots[start:min(start+rescoreBatch, len(w.slots))]
		w.scores = sized(w.scores, 4*rescoreBatch)
		terms := w.scores
		vec.Dots(w.coarse, w.fineScale, &x.coarse, x.fineScale, slots, terms)
		vec.Dots(w.fine, w.fineScale, &x.coarse, x.fineScale, slots, terms[rescoreBatch:])
		vec.Dots(w.coarse, w.fineScale, &x.fine, x.fineScale, slots, terms[2*rescoreBatch:])
		vec.Dots(w.fine, w.fineScale, &x.fine, x.fineScale, slots, terms[3*rescoreBatch:])
		for j := range slots {
			mixed := terms[rescoreBatch+j] + terms[2*rescoreBatch+j] + terms[3*rescoreBatch+j]/vec.FineSteps
			cosine := min(max(terms[j]+mixed/vec.FineSteps, -1), 1)
			if best := &out[w.ids[start+j]]; isNaN(*best) || cosine > *best {
				*best = cosine
			}
		}
	}
}

// slotsOf lists the slots of ids in w.slots, and the place in ids of each in w.ids.
func (w *walker) slotsOf(ids []uint32) {
	w.slots, w.ids = w.slots[:0], w.ids[:0]
	for i, id := range ids {
		for slot := w.x.first(id); slot != none; slot = w.x.next[slot] {
			w.slots, w.ids = append(w.slots, slot), append(w.ids, uint32(i))
		}
	}
}

// rescoreBatch keeps the rows in the first-level cache between their two uses.
const rescoreBatch = 32

func isNaN(x float32) bool { return math.IsNaN(float64(x)) }
