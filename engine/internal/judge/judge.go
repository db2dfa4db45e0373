package judge

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/internal/nn/encoder"
	"github.com/memstone/memstone/internal/nn/hub"
)

// natureBatch bounds how many texts' states are held at once.
const natureBatch = 64

// Judge is the local model. It is safe for concurrent use.
type Judge struct {
	model       *encoder.Encoder
	adapter     *adapter
	calibration Calibration
}

// Open loads the base model, downloading it if need be, and merges the adapter
// into it. The adapter fits one revision, so opts.Revision is ignored.
func Open(ctx context.Context, opts local.Options) (*Judge, error) {
	a, err := parseAdapter(adapterFile)
	if err != nil {
		return nil, fmt.Errorf("the judge's built-in adapter is damaged; rebuild memstone: %w", err)
	}
	calibration, err := parseCalibration()
	if err != nil {
		return nil, fmt.Errorf("the judge's built-in calibration is damaged; rebuild memstone: %w", err)
	}
	model, err := encoder.Open(ctx, a.base, encoder.Options{
		Hub:     hub.Options{Dir: opts.Dir, Revision: a.revision, Progress: opts.Progress, Warn: opts.Warn},
		Threads: opts.Threads, Float32: opts.Float32,
		Layers: a.layers, Deltas: a.deltas, Marks: a.marks, Mark: mark,
	})
	if err != nil {
		return nil, fmt.Errorf("open the judge's model: %w", err)
	}
	a.deltas = nil // They are merged, and no longer needed.
	return &Judge{model: model, adapter: a, calibration: calibration}, nil
}

// Decide returns a verdict for each of the pairs of one write, which come nearest
// first. The pairs are weighed against each other, so a verdict depends on the rest.
// A pair that is left unread is Compatible.
func (j *Judge) Decide(ctx context.Context, pairs []Pair) ([]Verdict, error) {
	verdicts := make([]Verdict, len(pairs))
	for i := range verdicts {
		verdicts[i] = Verdict{Relation: Compatible, Reason: "the facts are too long to compare"}
	}
	readable := j.readable(pairs)
	for _, i := range readable {
		verdicts[i].Reason = "nearer facts were about other matters"
	}
	read, err := j.readRounds(ctx, pairs, readable)
	if err != nil {
		return nil, err
	}
	for _, r := range read {
		verdicts[r.index], err = j.conclude(ctx, pairs[r.index], r.reading, j.calibration.chances(r.reading, r.signals))
		if err != nil {
			return nil, err
		}
	}
	return verdicts, nil
}

// conclude gives the verdict on a pair that has been read. A fact that was stored
// without a nature has it read only where that could soften the verdict.
func (j *Judge) conclude(ctx context.Context, p Pair, r reading, c chances) (Verdict, error) {
	v := decide(p, r, c)
	if v.Relation == Compatible || p.Old.Nature != "" && p.New.Nature != "" {
		return v, nil
	}
	natures, err := j.Natures(ctx, []string{p.Old.Text, p.New.Text})
	if err != nil {
		return Verdict{}, err
	}
	p.Old.Nature = cmp.Or(p.Old.Nature, natures[0])
	p.New.Nature = cmp.Or(p.New.Nature, natures[1])
	return decide(p, r, c), nil
}

// Natures returns the nature of each text. Of a long text it reads the start.
func (j *Judge) Natures(ctx context.Context, texts []string) ([]Nature, error) {
	natures := make([]Nature, 0, len(texts))
	for batch := range slices.Chunk(texts, natureBatch) {
		probabilities, err := j.readNatures(ctx, batch)
		if err != nil {
			return nil, err
		}
		for _, p := range probabilities {
			natures = append(natures, likeliestNature(p))
		}
	}
	return natures, nil
}

// Close waits for calls in flight and releases the model. It may be repeated.
func (j *Judge) Close() error { return j.model.Close() }
