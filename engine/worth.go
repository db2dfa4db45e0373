package engine

import (
	"context"
	"slices"

	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
)

// Worth returns, for each of some statements in English or Russian, the probability that it
// is worth knowing in a later conversation: that it is no request, supposition, small talk
// or mood. The local judge's model reads them. Worth returns nil if the store does not use
// that model, and ErrUnavailable if it cannot be loaded.
func (s *Scope) Worth(ctx context.Context, statements []string) ([]float64, error) {
	if judging := s.engine.judging(); judging != wire.LocalJudge && judging != wire.SecondJudge {
		return nil, nil
	}
	for _, text := range statements {
		if err := limit.CheckText("a statement", text, limit.Query); err != nil {
			return nil, err
		}
	}
	var all []float64
	for part := range slices.Chunk(statements, batchSize) {
		worth, err := call(ctx, s, wire.Worth, part)
		if err != nil || len(worth) == 0 {
			return nil, err
		}
		all = append(all, worth...)
	}
	return all, nil
}
