package judge

import (
	"context"
	"fmt"

	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/internal/nn/encoder"
	"github.com/memstone/memstone/internal/nn/hub"
)

// Judge is the local model. It is safe for concurrent use.
type Judge struct {
	model   *encoder.Encoder
	adapter *adapter
}

// Open loads the base model, downloading it if need be, and merges the adapter
// into it. The adapter fits one revision, so opts.Revision is ignored.
func Open(ctx context.Context, opts local.Options) (*Judge, error) {
	a, err := parseAdapter(adapterFile)
	if err != nil {
		return nil, fmt.Errorf("the judge's built-in adapter is damaged; rebuild memstone: %w", err)
	}
	model, err := encoder.Open(ctx, a.base, encoder.Options{
		Hub:     hub.Options{Dir: opts.Dir, Revision: a.revision, Progress: opts.Progress},
		Threads: opts.Threads, Float32: opts.Float32,
		Deltas: a.deltas, Marks: a.marks, Mark: mark,
	})
	if err != nil {
		return nil, fmt.Errorf("open the judge's model: %w", err)
	}
	a.deltas = nil // merged
	return &Judge{model: model, adapter: a}, nil
}

// Decide returns a verdict for each pair, in order. A verdict does not depend
// on the other pairs.
func (j *Judge) Decide(ctx context.Context, pairs []Pair) ([]Verdict, error) {
	verdicts := make([]Verdict, len(pairs))
	var texts [][2]string
	var places []int
	for i, p := range pairs {
		// The unread end of a fact could hold the claim that must not be lost.
		if text := [2]string{p.Old, p.New}; j.model.Fits(text) {
			texts, places = append(texts, text), append(places, i)
		} else {
			verdicts[i] = Verdict{Keep, 0, "the facts are too long to compare"}
		}
	}
	pooled, err := j.model.MeanPairs(ctx, texts)
	if err != nil {
		return nil, fmt.Errorf("judge facts: %w", err)
	}
	for n, i := range places {
		verdicts[i] = decide(pairs[i], j.adapter.read(pooled[n]))
	}
	return verdicts, nil
}

// Close waits for calls in flight and releases the model. It may be repeated.
func (j *Judge) Close() error { return j.model.Close() }
