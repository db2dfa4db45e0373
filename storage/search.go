package storage

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/store"
)

// best merges each scope's k best into the k best of all.
func (r *reader) best(k int, f *store.Filter, search func(s *scope, dst []match.Hit, allow *match.Set) []match.Hit) []store.Scored {
	var hits []match.Hit
	var all []store.Scored
	for i, s := range r.scopes {
		if allow := passing(s, f); allow.Len() > 0 {
			hits = search(s, hits[:0], allow)
			all = slices.Grow(all, len(hits))
			for _, h := range hits {
				all = append(all, store.Scored{Ref: refOf(i, h.ID), Score: h.Score})
			}
		}
	}
	if len(r.scopes) > 1 {
		slices.SortStableFunc(all, func(a, b store.Scored) int { return cmp.Compare(b.Score, a.Score) })
	}
	return all[:min(k, len(all))]
}

func (r *reader) Nearest(vector []float32, k int, f *store.Filter) ([]store.Scored, error) {
	return r.best(k, f, func(s *scope, dst []match.Hit, allow *match.Set) []match.Hit {
		if s.vectors == nil {
			return dst
		}
		return s.vectors.Search(dst, vector, k, allow)
	}), nil
}

func (r *reader) Matching(q store.Keywords, k int, f *store.Filter) ([]store.Scored, error) {
	return r.best(k, f, func(s *scope, dst []match.Hit, allow *match.Set) []match.Hit {
		return s.words.Search(dst, q.Terms, q.AvgLength, k, allow)
	}), nil
}

func (r *reader) Corpus(terms []string) (match.Corpus, error) {
	c := match.Corpus{Freq: make([]int, len(terms))}
	for _, s := range r.scopes {
		s.words.Count(terms, &c)
	}
	return c, nil
}

func (r *reader) Neighbours(refs []store.Ref, n int, f *store.Filter) ([]store.Around, error) {
	around := make([]store.Around, len(refs))
	allowed := make([]*match.Set, len(r.scopes))
	for i, ref := range refs {
		s, slot := r.resolve(ref)
		at := int(ref >> 32)
		if allowed[at] == nil {
			allowed[at] = passing(s, f)
		}
		before, after := s.catalog.Neighbours(slot, n, allowed[at])
		both := make([]store.Ref, 0, len(before)+len(after))
		for _, slot := range slices.Concat(before, after) {
			both = append(both, refOf(at, slot))
		}
		around[i] = store.Around{Before: both[:len(before):len(before)], After: both[len(before):]}
	}
	return around, nil
}

// byScope yields the slots among refs of each scope that has any, and their places in refs.
func (r *reader) byScope(refs []store.Ref) iter.Seq2[*scope, members] {
	grouped := make([]members, len(r.scopes))
	for i, ref := range refs {
		m := &grouped[ref>>32]
		m.slots = append(m.slots, uint32(ref))
		m.places = append(m.places, i)
	}
	return func(yield func(*scope, members) bool) {
		for at, m := range grouped {
			if len(m.slots) > 0 && !yield(r.scopes[at], m) {
				return
			}
		}
	}
}

// members are the refs of one scope.
type members struct {
	slots  []uint32
	places []int
}

// cosines returns that of each slot's best window with a vector, or NaN if either is missing.
func (s *scope) cosines(vector []float32, slots []uint32) []float32 {
	cosines := slices.Repeat([]float32{float32(math.NaN())}, len(slots))
	if vector != nil && s.vectors != nil {
		s.vectors.Score(vector, slots, cosines)
	}
	return cosines
}

func (r *reader) Describe(refs []store.Ref, vector []float32, q store.Keywords) ([]store.Candidate, error) {
	out := make([]store.Candidate, len(refs))
	for s, m := range r.byScope(refs) {
		cosines := s.cosines(vector, m.slots)
		scores := make([]float32, len(m.slots))
		matched := make([]uint64, len(m.slots))
		if len(q.Terms) > 0 {
			s.words.Score(q.Terms, q.AvgLength, m.slots, scores, matched)
		}
		for j, i := range m.places {
			out[i] = store.Candidate{Cosine: cosines[j], BM25: scores[j], Matched: matched[j]}
			s.catalog.Describe(m.slots[j], &out[i])
			if out[i].Thread != 0 {
				out[i].Thread ^= uint64(s.number) << 32
			}
		}
	}
	return out, nil
}

func (r *reader) Cosines(refs []store.Ref, vectors ...[]float32) ([][]float32, error) {
	out := make([][]float32, len(vectors))
	for v := range out {
		out[v] = make([]float32, len(refs))
	}
	for s, m := range r.byScope(refs) {
		for v, vector := range vectors {
			for j, cosine := range s.cosines(vector, m.slots) {
				out[v][m.places[j]] = cosine
			}
		}
	}
	return out, nil
}

func (r *reader) Windows(refs []store.Ref) ([][][]float32, error) {
	out := make([][][]float32, len(refs))
	for i, ref := range refs {
		s, slot := r.resolve(ref)
		windows, err := r.db.readVectors(s, slot, r.Settings().Space.Generation)
		if err != nil {
			return nil, err
		}
		out[i] = windows
	}
	return out, nil
}
