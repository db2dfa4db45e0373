package rank

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/memstone/memstone/embed"
)

// rerankWeight blends the cross-encoder's logit into the score. Its order alone
// is worse than none, since it sees little of the conversation and no dates.
const rerankWeight = 0.45

// Rerank blends a cross-encoder's scores into the hits and cuts them to K.
func (res *Result) Rerank(ctx context.Context, model embed.Reranker) error {
	if len(res.Hits) == 0 {
		return nil
	}
	passages := make([]string, len(res.Hits))
	for i, h := range res.Hits {
		passages[i] = res.query.passage(&h)
	}
	scores, err := model.Rerank(ctx, res.query.text, passages)
	if err != nil {
		return err
	}
	if len(scores) != len(passages) {
		return fmt.Errorf("the reranker gave %d scores for %d passages", len(scores), len(passages))
	}
	least := float64(slices.Min(scores))
	if spread := float64(slices.Max(scores)) - least; math.IsNaN(spread) || math.IsInf(spread, 0) {
		return errors.New("the reranker gave a score that is not finite")
	}
	for i, s := range scores {
		h := &res.Hits[i]
		h.Parts.Rerank = rerankWeight * (float64(s) - least)
		h.Score = h.Parts.score()
	}
	sortHits(res.Hits)
	settleConflicts(res.Hits)
	if slices.ContainsFunc(res.Hits, func(h Hit) bool { return h.Record.ID == res.subject }) {
		res.Why = placing(res.Hits, res.subject, res.k)
	}
	res.Hits = res.Hits[:min(res.k, len(res.Hits))]
	return nil
}
