package judge

import (
	"context"
	"fmt"
	"slices"

	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/internal/nn/encoder"
	"github.com/memstone/memstone/internal/nn/hub"
)

const (
	// Pairs are read in rounds of this many, and the first rounds are always read.
	roundPairs  = 3
	firstRounds = 2
	// natureBatch bounds how many texts' states are held at once.
	natureBatch = 64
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
		Hub:     hub.Options{Dir: opts.Dir, Revision: a.revision, Progress: opts.Progress, Warn: opts.Warn},
		Threads: opts.Threads, Float32: opts.Float32,
		Deltas: a.deltas, Marks: a.marks, Mark: mark,
	})
	if err != nil {
		return nil, fmt.Errorf("open the judge's model: %w", err)
	}
	a.deltas = nil // They are merged, and no longer needed.
	return &Judge{model: model, adapter: a}, nil
}

// Decide returns a verdict for each of the pairs of one write, which come nearest
// first. It stops reading once a round has found nothing on the new fact's matter,
// and gives Compatible for the rest.
func (j *Judge) Decide(ctx context.Context, pairs []Pair) ([]Verdict, error) {
	verdicts := make([]Verdict, 0, len(pairs))
	for round := range slices.Chunk(pairs, roundPairs) {
		decided, err := j.decideAll(ctx, round)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, decided...)
		if len(verdicts) >= firstRounds*roundPairs && !slices.ContainsFunc(decided, bearsOn) {
			break
		}
	}
	for len(verdicts) < len(pairs) {
		verdicts = append(verdicts, Verdict{Relation: Compatible, Reason: "nearer facts were about other matters"})
	}
	return verdicts, nil
}

func bearsOn(v Verdict) bool { return v.Relation != Compatible || v.Related }

func (j *Judge) decideAll(ctx context.Context, pairs []Pair) ([]Verdict, error) {
	verdicts := make([]Verdict, len(pairs))
	var texts [][2]string
	var places []int
	for i, p := range pairs {
		text := [2]string{p.Old.Text, p.New.Text}
		if !j.model.Fits(text) {
			// The unread end of a fact could hold the claim that must not be lost.
			verdicts[i] = Verdict{Relation: Compatible, Reason: "the facts are too long to compare"}
			continue
		}
		texts = append(texts, text)
		places = append(places, i)
	}
	readings, err := j.read(ctx, texts)
	if err != nil {
		return nil, err
	}
	for n, i := range places {
		verdicts[i] = decide(pairs[i], readings[n])
	}
	return verdicts, nil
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
