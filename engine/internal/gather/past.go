package gather

import (
	"slices"

	"github.com/memstone/memstone/engine/internal/rank"
	"github.com/memstone/memstone/engine/internal/relevance"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// endedFacts returns the superseded facts that are among the best of all facts, current or not.
func endedFacts(v rules.View, req rank.Request, lens *relevance.Lens) ([]*Candidate, error) {
	facts, admitted := onlyFacts(req.Filter)
	if !admitted {
		return nil, nil
	}
	req.Filter = facts
	req.Filter.Validity = store.Known
	req.K = lensDepth
	req.Rerank = false
	req.Why = record.ID{}
	_, all, err := search(v, req, lens, true)
	return slices.DeleteFunc(all, func(c *Candidate) bool { return c.Found.Status != record.IsSuperseded }), err
}

// onlyFacts narrows a filter to facts, and reports whether it lets any through.
func onlyFacts(f store.Filter) (store.Filter, bool) {
	admitted := len(f.Kinds) == 0 || slices.Contains(f.Kinds, record.Fact)
	f.Kinds = []string{record.Fact}
	return f, admitted
}
