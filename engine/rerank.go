package engine

import (
	"context"
	"errors"
	"maps"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine/internal/rank"
	"github.com/memstone/memstone/internal/fault"
)

// rerank runs the local reranker, or replays the caller's. It returns the passages
// that the caller's has yet to score.
func (c *core) rerank(ctx context.Context, result *rank.Result, scores map[string]float32) ([]string, error) {
	if scores == nil {
		model, err := c.models.reranker(ctx)
		if err != nil {
			return nil, err
		}
		return nil, result.Rerank(ctx, model)
	}
	replay := &replayReranker{scores: scores}
	if err := result.Rerank(ctx, replay); replay.unscored == nil {
		return nil, err
	}
	return replay.unscored, nil
}

type replayReranker struct {
	scores   map[string]float32
	unscored []string
}

func (r *replayReranker) Rerank(_ context.Context, _ string, passages []string) ([]float32, error) {
	scores := make([]float32, len(passages))
	for i, passage := range passages {
		var known bool
		if scores[i], known = r.scores[passage]; !known {
			r.unscored = append(r.unscored, passage)
		}
	}
	if r.unscored != nil {
		return nil, errors.New("some passages have no score yet")
	}
	return scores, nil
}

func scoreMore(ctx context.Context, model embed.Reranker, req recallRequest, passages []string) (map[string]float32, error) {
	scores, err := model.Rerank(ctx, req.Text, passages)
	if err != nil {
		return nil, unavailable(err)
	}
	all := maps.Clone(req.Scores)
	for i, passage := range passages {
		if len(scores) != len(passages) || !isFinite(float64(scores[i])) {
			return nil, fault.New(ErrUnavailable, "the reranker did not give a finite score for each passage")
		}
		all[passage] = scores[i]
	}
	return all, nil
}
