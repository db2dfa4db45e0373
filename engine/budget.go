package engine

import (
	"context"
	"encoding/json"

	"github.com/memstone/memstone/internal/window"
)

// cost counts texts against a budget. The reader's tokenizer is not ours, so it
// takes the higher of our model's count and a general estimate.
func (s *Scope) cost(ctx context.Context, texts ...string) ([]int, error) {
	counts, err := s.CountTokens(ctx, texts...)
	for i := range counts {
		counts[i] = max(counts[i], window.Estimate(texts[i]))
	}
	return counts, err
}

// fit keeps the hits whose JSON fits a budget, best first. A hit that is too large
// whole is tried without its metadata and payload.
func (s *Scope) fit(ctx context.Context, all Results, budget int) (Results, error) {
	wrapper, _ := json.Marshal(Results{Truncated: true, Omitted: len(all.Hits), MoreRows: all.MoreRows, Why: all.Why})
	texts, bare := []string{string(wrapper)}, make([]Hit, len(all.Hits))
	for i, h := range all.Hits {
		bare[i] = h
		bare[i].Meta, bare[i].Payload = nil, nil
		whole, _ := json.Marshal(h) // stored values are all finite
		short, _ := json.Marshal(bare[i])
		texts = append(texts, string(whole)+",", string(short)+",")
	}
	costs, err := s.cost(ctx, texts...)
	if err != nil {
		return Results{}, err
	}
	kept, left := Results{Hits: []Hit{}, MoreRows: all.MoreRows, Why: all.Why}, budget-costs[0]
	for i, h := range all.Hits {
		switch whole, short := costs[1+2*i], costs[2+2*i]; {
		case whole <= left:
			kept.Hits, left = append(kept.Hits, h), left-whole
		case short <= left:
			kept.Hits, left, kept.Truncated = append(kept.Hits, bare[i]), left-short, true
		default:
			kept.Omitted, kept.Truncated = kept.Omitted+1, true
		}
	}
	return kept, nil
}
