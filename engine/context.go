package engine

import (
	"cmp"
	"context"

	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/prompt"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
)

// ContextQuery asks for a block of memories to put in a prompt.
type ContextQuery struct {
	// Query picks the memories. Its Budget, which is needed, bounds the whole block.
	// With no Text or Vector, the latest facts are taken.
	Query
	// PinnedBudget is the part of Budget that pinned memories may take; half if 0.
	PinnedBudget int
	// Fill takes the best hits until the budget is spent, whether or not they are relevant.
	Fill bool
	// Numbered marks each memory [1], [2] and so on, for an answer to cite.
	Numbered bool
}

// Block is memories packed for a prompt.
type Block struct {
	Text   string `json:"text"`
	Tokens int    `json:"tokens"`
	// Omitted counts the memories that did not fit.
	Omitted int `json:"omitted"`
	// IDs lists the memories in the order of Text.
	IDs []string `json:"ids"`
	// Profile lists those of IDs that are there whatever the query: pins and the profile.
	Profile []string `json:"profile"`
}

// Context packs memories into a prompt block within a token budget: the pinned ones, the
// profile, and then those that are relevant to the query, which may be none. Each is
// dated and attributed, and the order is by section and time, so that the same memories
// always give the same text.
func (s *Scope) Context(ctx context.Context, q ContextQuery) (Block, error) {
	if q.Budget <= 0 || q.PinnedBudget < 0 {
		return Block{}, fault.Invalid("give a budget of at least one token")
	}
	req, err := q.searchRequest()
	if err != nil {
		return Block{}, err
	}
	packing := wire.Packing{Budget: q.Budget, PinnedBudget: cmp.Or(q.PinnedBudget, q.Budget/2), Numbered: q.Numbered}
	reply, err := search(ctx, s, req, func(req wire.RecallRequest) (wire.ContextReply, error) {
		return call(ctx, s, wire.Context, wire.ContextRequest{Search: req, Packing: packing})
	})
	if err != nil {
		return Block{}, err
	}
	if reply.Block != nil {
		return Block(*reply.Block), nil
	}
	return Block(prompt.Pack(*reply.Candidates, packing, embedding.Counter(s.engine.ownEmbedder()))), nil
}

// tokensPerMemory is about what a short memory takes in a block.
const tokensPerMemory = 15

// searchRequest returns the search for a block's candidates.
func (q ContextQuery) searchRequest() (wire.RecallRequest, error) {
	if !q.asksNothing() {
		q.Relevant = !q.Fill
		q.K = cmp.Or(q.K, min(max(q.Budget/tokensPerMemory, 10), 200))
		return q.request()
	}
	q.K = cmp.Or(q.K, wire.PageSize)
	if len(q.Kinds) == 0 {
		q.Kinds = []Kind{KindFact}
	}
	return q.requestOrLatest()
}
