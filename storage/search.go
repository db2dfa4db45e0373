package storage

import (
	"cmp"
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

func (r *reader) Describe(refs []store.Ref, vector []float32, q store.Keywords) ([]store.Candidate, error) {
	out := make([]store.Candidate, len(refs))
	byScope := make([][]int, len(r.scopes))
	for i, ref := range refs {
		byScope[ref>>32] = append(byScope[ref>>32], i)
	}
	for at, members := range byScope {
		if len(members) == 0 {
			continue
		}
		s, slots := r.scopes[at], make([]uint32, len(members))
		for j, i := range members {
			slots[j] = uint32(refs[i])
		}
		cosines, scores, matched := make([]float32, len(slots)), make([]float32, len(slots)), make([]uint64, len(slots))
		scored := vector != nil && s.vectors != nil
		if scored {
			s.vectors.Score(vector, slots, cosines)
		}
		if len(q.Terms) > 0 {
			s.words.Score(q.Terms, q.AvgLength, slots, scores, matched)
		}
		for j, i := range members {
			out[i].Cosine, out[i].BM25, out[i].Matched = cosines[j], scores[j], matched[j]
			if !scored {
				out[i].Cosine = float32(math.NaN())
			}
			s.catalog.Describe(slots[j], &out[i])
			if out[i].Thread != 0 {
				out[i].Thread ^= uint64(s.number) << 32
			}
		}
	}
	return out, nil
}
