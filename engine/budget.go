package engine

import (
	"context"
	"encoding/json"

	"github.com/memstone/memstone/engine/internal/prompt"
	"github.com/memstone/memstone/engine/internal/wire"
)

// Fitting a search's hits into a budget of tokens, as JSON.

// bare returns a hit without its metadata and payload.
func (h Hit) bare() Hit {
	h.Meta = nil
	h.Payload = nil
	return h
}

// hitTexts returns the JSON around the hits, followed by that of each hit whole and bare.
func hitTexts(reply wire.RecallReply) []string {
	encode := func(v any) string {
		data, _ := json.Marshal(v) // stored values are all finite
		return string(data)
	}
	texts := []string{encode(Results{Truncated: true, Omitted: len(reply.Hits), MoreRows: reply.MoreRows, Why: reply.Why})}
	for _, h := range resultsOf(reply).Hits {
		texts = append(texts, encode(h)+",", encode(h.bare())+",")
	}
	return texts
}

// fit keeps the hits that fit a budget, best first. A hit that is too large whole is
// tried bare.
func (s *Scope) fit(ctx context.Context, reply wire.RecallReply, budget int) (Results, error) {
	texts := hitTexts(reply)
	tokens := reply.Tokens
	if len(tokens) != len(texts) { // the owner does not have the model's tokenizer
		var err error
		tokens, err = s.CountTokens(ctx, texts...)
		if err != nil {
			return Results{}, err
		}
	}
	cost := func(i int) int { return prompt.Cost(texts[i], tokens[i]) }

	kept := Results{Hits: []Hit{}, MoreRows: reply.MoreRows, Why: reply.Why}
	left := budget - cost(0)
	for i, h := range resultsOf(reply).Hits {
		whole := cost(1 + 2*i)
		bare := cost(2 + 2*i)
		switch {
		case whole <= left:
			kept.Hits = append(kept.Hits, h)
			left -= whole
		case bare <= left:
			kept.Hits = append(kept.Hits, h.bare())
			kept.Truncated = true
			left -= bare
		default:
			kept.Omitted++
			kept.Truncated = true
		}
	}
	return kept, nil
}
