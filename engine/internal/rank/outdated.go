package rank

import (
	"slices"
	"strings"

	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// A fact keeps the terms and the vector of its outdated claims, so that a search of the
// past finds it. Any other search has to discount them.

// outdatedLoss is the share of its score that a fact loses if only such a claim matches.
const outdatedLoss = 0.6

// demoteOutdated lowers the hits that were found for what they no longer say.
func (k *ranker) demoteOutdated(hits []Hit) {
	for i := range hits {
		h := &hits[i]
		if _, outdated := k.query.standingMatch(k.req, h, hits); outdated {
			h.Parts.Prior -= outdatedLoss * h.Parts.sum()
			h.Score = h.Parts.score()
		}
	}
}

// standingMatch returns the query's terms that a hit holds outside its outdated claims,
// and reports whether the query is about those claims alone.
func (q *query) standingMatch(req *Request, h *Hit, hits []Hit) (matched uint64, outdated bool) {
	claims := h.Record.OutdatedAt(req.Filter.Moment.Valid)
	if len(claims) == 0 || req.Filter.Validity != store.Current || req.AsksOfThePast() {
		return h.matched, false
	}
	standing := h.Record.Key + "\n" + h.Record.Text
	for _, claim := range claims {
		standing = strings.Replace(standing, claim, "\n", 1)
	}
	stale := q.held(termsOf(strings.Join(claims, "\n")))
	kept := q.held(termsOf(standing))
	matched = h.matched &^ (stale &^ kept)
	inStale, inKept := stale&^kept != 0, kept&^stale != 0
	if inStale != inKept {
		return matched, inStale
	}
	// The words do not tell. A query about a claim is nearer to the fact that replaced it.
	return matched, slices.ContainsFunc(hits, func(other Hit) bool {
		replaced := func(claim record.Outdated) bool { return claim.By == other.Record.ID }
		return other.Parts.Cosine > h.Parts.Cosine && slices.ContainsFunc(h.Record.Outdated, replaced)
	})
}

func termsOf(text string) []string { return append(terms.Analyze(text), terms.Parts(text)...) }
