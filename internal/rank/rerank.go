package rank

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/memstone/memstone/embed"
)

const rerankWeight = 0.5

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
	if math.IsNaN(least) {
		return fmt.Errorf("the reranker gave a score that is not a number")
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

// lastQuestion returns the last sentence of text that asks something.
func lastQuestion(text string) string {
	end := strings.LastIndexAny(text, "?？")
	if end < 0 {
		return ""
	}
	return strings.TrimSpace(text[strings.LastIndexAny(strings.TrimRight(text[:end], "?!."), ".!\n")+1:end]) + "?"
}
