package bm25

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/memstone/memstone/index/internal/top"
	"github.com/memstone/memstone/internal/match"
)

// window is how many docs a search scores at a time. Their sums stay in the
// first-level cache, and the score to beat rises from one window to the next.
const window = 2048

// formula is BM25 for one average length. The conversions keep a processor from
// fusing operations, so that all give the same bits.
type formula struct{ perTerm float32 }

const perDoc = match.K1 * (1 - match.B)

func newFormula(avgLength float32) formula {
	if !(avgLength > 0) {
		avgLength = 1
	}
	return formula{match.K1 * match.B / avgLength}
}

// score is what one term gives one doc. Such scores are summed as float64s, which
// hold the sum exactly, so the order of the terms cannot break a tie.
func (f formula) score(weight float32, freq uint16, length uint32) float64 {
	tf := float32(freq)
	return float64(float32(weight*tf) / (tf + perDoc + float32(f.perTerm*float32(length))))
}

// bound is a little more than the most that a term gives any doc.
func (f formula) bound(weight float32, p postings) float64 {
	return 1.00001 * float64(max(weight, 0)/(1+perDoc/float32(p.peakFreq)+f.perTerm/p.peakDensity))
}

func weightOf(term match.Term) float32 { return term.Weight * (match.K1 + 1) }

// list is a query term's place in one segment.
type list struct {
	postings
	weight float32
	bound  float64
	reach  float64 // the sum of the bounds up to this list's
}

// searcher is the scratch of one search.
type searcher struct {
	formula
	allow *match.Set
	best  top.Beam
	floor float64 // a doc that scores less is not among the best

	lists   []list
	sums    [window]float64
	touched [window / 64]uint64
	open    []uint32       // the window's docs that may still be among the best
	room    [window]uint32 // for open
	freqs   [window]uint16 // one list's, spread out
}

var searchers = sync.Pool{New: func() any { return new(searcher) }}

// Search implements match.Keywords. Equal scores are ordered by id.
func (x *Index) Search(dst []match.Hit, terms []match.Term, avgLength float32, k int, allow *match.Set) []match.Hit {
	if k <= 0 {
		return dst
	}
	s := searchers.Get().(*searcher)
	defer searchers.Put(s)
	s.formula, s.allow, s.floor = newFormula(avgLength), allow, -math.MaxFloat64
	s.best.Reset(k)
	for _, p := range x.parts() {
		s.start(&p, terms)
		for s.nextWindow(&p) {
		}
		clear(s.lists) // they would keep the segment alive
	}
	s.allow = nil
	for _, key := range s.best.Sorted() {
		dst = append(dst, match.Hit{ID: key.Of(), Score: key.Score()})
	}
	return dst
}

// start lists the terms that p holds, the weakest first.
func (s *searcher) start(p *part, terms []match.Term) {
	s.lists = s.lists[:0]
	for _, term := range terms {
		if found := p.lookUp(term.Text); len(found.docs) > 0 {
			s.lists = append(s.lists, list{postings: found, weight: weightOf(term), bound: s.bound(weightOf(term), found)})
		}
	}
	slices.SortFunc(s.lists, func(a, b list) int { return cmp.Compare(a.bound, b.bound) })
	reach := 0.0
	for i := range s.lists {
		reach += s.lists[i].bound
		s.lists[i].reach = reach
	}
}

// nextWindow scores the next window that could matter, if there is one. This is
// MaxScore: the weak lists, which together cannot reach the floor, are read only
// for the docs that the strong ones bring near it.
func (s *searcher) nextWindow(p *part) bool {
	weak := 0
	for weak < len(s.lists) && s.lists[weak].reach < s.floor {
		weak++
	}
	base := uint32(len(p.ids))
	for i := weak; i < len(s.lists); i++ {
		if docs := s.lists[i].docs; len(docs) > 0 {
			base = min(base, docs[0])
		}
	}
	if base == uint32(len(p.ids)) {
		return false
	}
	lengths := p.lengths[base:min(int(base)+window, len(p.ids))]
	for i := weak; i < len(s.lists); i++ {
		s.addAll(&s.lists[i], base, lengths)
	}
	s.collect(p, base, s.reachOf(weak))
	for i := weak - 1; i >= 0 && len(s.open) > 0; i-- {
		s.addToOpen(&s.lists[i], base, lengths)
		s.narrow(s.reachOf(i))
	}
	for _, at := range s.open {
		if s.admits(p, base+at) && s.best.Offer(top.MakeKey(float32(s.sums[at]), p.ids[base+at])) && s.best.Full() {
			// Sums that round to the same score tie, and a tie may still win by its id.
			s.floor = float64(math.Nextafter32(s.best.Floor(), -math.MaxFloat32))
		}
		s.sums[at] = 0
	}
	return true
}

// reachOf is the most that the first n lists can give a doc.
func (s *searcher) reachOf(n int) float64 {
	if n == 0 {
		return 0
	}
	return s.lists[n-1].reach
}

// addAll adds a list's scores to every doc of the window that holds its term.
func (s *searcher) addAll(l *list, base uint32, lengths []uint32) {
	docs, freqs, n := l.docs, l.freqs[:len(l.docs)], 0
	for ; n < len(docs) && docs[n]-base < uint32(len(lengths)); n++ {
		at := docs[n] - base
		s.sums[at%window] += s.score(l.weight, freqs[n], lengths[at])
		s.touched[at%window/64] |= 1 << (at % 64)
	}
	l.drop(n)
}

func (s *searcher) admits(p *part, doc uint32) bool {
	return !p.dead.Has(doc) && (s.allow == nil || s.allow.Has(p.ids[doc]))
}

// collect opens the touched docs that are within reach of the floor. Asking whether
// one is admitted costs cache misses, so unless few are, that waits until the end.
func (s *searcher) collect(p *part, base uint32, reach float64) {
	open, n := s.room[:], 0
	for i, word := range s.touched {
		for ; word != 0; word &= word - 1 {
			open[n] = uint32(i<<6 + bits.TrailingZeros64(word))
			n++
		}
	}
	clear(s.touched[:])
	if s.open = open[:n]; s.allow != nil && 2*s.allow.Len() < len(p.ids) {
		for _, at := range s.open {
			if !s.admits(p, base+at) {
				s.sums[at%window] = math.Inf(-1)
			}
		}
	}
	s.narrow(reach)
}

// narrow closes the open docs that lists with the given reach cannot lift to the
// floor. Which those are cannot be predicted, so the loop does not branch on it.
func (s *searcher) narrow(reach float64) {
	open, n := s.open, 0
	for _, at := range open {
		sum, stays := s.sums[at%window], uint64(0)
		if sum+reach >= s.floor {
			stays = 1
		}
		open[n], s.sums[at%window] = at, math.Float64frombits(math.Float64bits(sum)&-stays)
		n += int(stays)
	}
	s.open = open[:n]
}

// addToOpen adds a list's scores to the open docs. Where it has few postings for
// each of those, spreading them over the window is cheaper than seeking.
func (s *searcher) addToOpen(l *list, base uint32, lengths []uint32) {
	l.skipTo(base)
	if most := spreadUpTo * len(s.open); most < len(l.docs) && l.docs[most]-base < window {
		next := 0
		for _, at := range s.open {
			if next = seek(l.docs, next, base+at); next < len(l.docs) && l.docs[next] == base+at {
				s.sums[at%window] += s.score(l.weight, l.freqs[next], lengths[at])
			}
		}
		l.drop(next)
		return
	}
	docs, freqs, n := l.docs, l.freqs[:len(l.docs)], 0
	for ; n < len(docs) && docs[n]-base < window; n++ {
		s.freqs[(docs[n]-base)%window] = freqs[n]
	}
	for _, at := range s.open {
		s.sums[at%window] += s.score(l.weight, s.freqs[at%window], lengths[at])
	}
	clear(s.freqs[:])
	l.drop(n)
}

// spreadUpTo is how many postings are spread in the time of one seek.
const spreadUpTo = 16

// Score implements match.Keywords. An absent id scores 0.
func (x *Index) Score(terms []match.Term, avgLength float32, ids []uint32, scores []float32, matched []uint64) {
	clear(scores[:len(ids)])
	clear(matched[:len(ids)])
	f := newFormula(avgLength)
	found := make([]uint64, 0, len(ids)) // a doc in the high half, its place in ids in the low
	sums := make([]float64, len(ids))
	for _, p := range x.parts() {
		found = found[:0]
		for i, id := range ids {
			if doc, ok := p.doc(id); ok {
				found = append(found, uint64(doc)<<32|uint64(i))
			}
		}
		slices.Sort(found)
		for j := 0; j < len(terms) && len(found) > 0; j++ {
			list := p.lookUp(terms[j].Text)
			for _, pair := range found {
				if doc, i := uint32(pair>>32), uint32(pair); list.skipTo(doc) {
					sums[i] += f.score(weightOf(terms[j]), list.freqs[0], p.lengths[doc])
					matched[i] |= 1 << j
				}
			}
		}
	}
	for i, sum := range sums {
		scores[i] = float32(sum)
	}
}
