package owner

import (
	"context"
	"errors"

	"github.com/memstone/memstone/engine/internal/rank"
)

// rerank runs the local reranker, or replays the scores of the caller's. It returns the
// passages that the caller's has yet to score.
func (o *Owner) rerank(ctx context.Context, result *rank.Result, scores map[string]float32) ([]string, error) {
	if scores == nil {
		model, err := o.models.Reranker(ctx)
		if err != nil {
			return nil, err
		}
		return nil, result.Rerank(ctx, model)
	}
	replay := &replayReranker{scores: scores}
	err := result.Rerank(ctx, replay)
	if replay.unscored != nil {
		return replay.unscored, nil
	}
	return nil, err
}

// replayReranker answers from the scores that a caller has sent, and notes those it lacks.
type replayReranker struct {
	scores   map[string]float32
	unscored []string
}

func (r *replayReranker) Rerank(_ context.Context, _ string, passages []string) ([]float32, error) {
	scores := make([]float32, len(passages))
	for i, passage := range passages {
		score, known := r.scores[passage]
		if !known {
			r.unscored = append(r.unscored, passage)
		}
		scores[i] = score
	}
	if r.unscored != nil {
		return nil, errors.New("some passages have no score yet")
	}
	return scores, nil
}
