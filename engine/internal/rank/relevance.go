package rank

import (
	"math"
	"slices"

	"github.com/memstone/memstone/internal/store"
)

// Evidence is what is known of a hit's bearing on the query without reading its text.
// Unlike a score, each part means the same from one query to the next.
type Evidence struct {
	// Cosine is its similarity to the query, and Excess how far that lies from the
	// scope's background towards 1. Both are 0 if there are no vectors.
	Cosine, Excess float64
	// Turned is its similarity to the second vector that Evidence was given.
	Turned float64
	// Share is the part of the query's term weight that it holds.
	Share float64
	// Place counts the hits before it.
	Place int
	// Timely says that it is from a time that the query names.
	Timely bool
	// Outdated says that the query is about a claim which it no longer makes. Its
	// similarities then overstate its bearing.
	Outdated bool
}

// rawBackground is the cosine that the pool's memories have without being relevant.
func (k *ranker) rawBackground() float64 {
	cosines := make([]float64, 0, len(k.pool))
	for _, c := range k.pool {
		if c.searched && !math.IsNaN(float64(c.Cosine)) {
			cosines = append(cosines, float64(c.Cosine))
		}
	}
	return backgroundOf(cosines)
}

// Evidence returns the evidence for each of hits, which are the result's own followed by
// any from Beyond. turned may be nil. r must be the reader that gave the result.
func (res *Result) Evidence(r store.Reader, req Request, hits []Hit, turned []float32) ([]Evidence, error) {
	all := make([]Evidence, len(hits))
	refs := make([]store.Ref, len(hits))
	for i, h := range hits {
		refs[i] = h.ref
		all[i] = Evidence{Cosine: h.Parts.Cosine, Place: i}
		if h.Parts.Cosine != 0 {
			all[i].Excess = (h.Parts.Cosine - res.background) / (1 - res.background)
		}
		matched, outdated := res.query.standingMatch(&req, &hits[i], hits)
		all[i].Share = res.query.share(matched)
		all[i].Outdated = outdated
		all[i].Timely = res.query.names(h.Record.At)
	}
	if turned == nil || len(hits) == 0 {
		return all, nil
	}
	cosines, err := r.Cosines(refs, turned)
	if err != nil {
		return nil, err
	}
	for i, cosine := range cosines[0] {
		all[i].Turned = orZero(cosine)
	}
	return all, nil
}

// names reports whether a moment lies in a time that the query names.
func (q *query) names(at int64) bool {
	for _, r := range q.times {
		if r.From.UnixMicro() <= at && at < r.To.UnixMicro() {
			return true
		}
	}
	return false
}

// Beyond returns those of the n records nearest to turned that pass a filter and are not
// among the result's hits. They have no score.
func (res *Result) Beyond(r store.Reader, req Request, turned []float32, n int, f *store.Filter) ([]Hit, error) {
	found, err := r.Nearest(turned, n, f)
	if err != nil {
		return nil, err
	}
	refs := slices.DeleteFunc(scoredRefs(found), func(ref store.Ref) bool {
		return slices.ContainsFunc(res.Hits, func(h Hit) bool { return h.ref == ref })
	})
	if len(refs) == 0 {
		return nil, nil
	}
	cosines, err := r.Cosines(refs, req.Vector)
	if err != nil {
		return nil, err
	}
	records, err := r.Load(refs)
	if err != nil {
		return nil, err
	}
	hits := make([]Hit, len(refs))
	for i, ref := range refs {
		hits[i] = Hit{Record: records[i], Parts: Parts{Cosine: orZero(cosines[0][i]), Decay: 1, Repeat: 1}, ref: ref}
	}
	return hits, nil
}

// Raise adds to the hit's score, as a reranker does.
func (h *Hit) Raise(by float64) {
	h.Parts.Rerank += by
	h.Score += by * h.Parts.Decay * h.Parts.Repeat
}

func orZero(cosine float32) float64 {
	if math.IsNaN(float64(cosine)) {
		return 0
	}
	return float64(cosine)
}
