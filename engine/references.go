package engine

import (
	"context"

	"github.com/memstone/memstone/engine/internal/prompt"
)

// Reference stands for a memory at a fraction of its cost; Get fetches the rest.
type Reference struct {
	ID        string  `json:"id"`
	Kind      Kind    `json:"kind"`
	Source    Source  `json:"source"`
	Line      string  `json:"line"`   // its start, on one line
	Tokens    int     `json:"tokens"` // of its whole text
	Score     float64 `json:"score"`
	Relevance float64 `json:"relevance"`
}

const referenceRunes = 100

// References is Recall with a light reference in place of each memory.
func (s *Scope) References(ctx context.Context, q Query) ([]Reference, error) {
	hits, err := s.Recall(ctx, q)
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(hits))
	for i, h := range hits {
		texts[i] = h.Text
	}
	tokens, err := s.CountTokens(ctx, texts...)
	if err != nil {
		return nil, err
	}
	refs := make([]Reference, len(hits))
	for i, h := range hits {
		line := []rune(prompt.OneLine(h.Standing()))
		if len(line) > referenceRunes {
			line = append(line[:referenceRunes-1], '…')
		}
		refs[i] = Reference{ID: h.ID, Kind: h.Kind, Source: h.Source, Line: string(line), Tokens: tokens[i], Score: h.Score, Relevance: h.Relevance}
	}
	return refs, nil
}
