package judge

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// reading is what the model makes of a pair.
type reading struct {
	// These four probabilities sum to 1. With partly, only some claims are replaced.
	compatible, same, exclusive, partly float64
	// related is the probability that the facts are about the same matter.
	related float64
	// stale has a logit for each of the older fact's fields: whether it is replaced, if any is.
	stale []float64
}

// changeLogit is the model's log-odds that the newer fact makes some of the older untrue.
func (r reading) changeLogit() float64 { return logit(r.exclusive + r.partly) }

func (r reading) findsSomething() bool { return r.compatible < 0.5 }

// read runs the model on pairs that fit its window.
func (j *Judge) read(ctx context.Context, pairs [][2]string) ([]reading, error) {
	states, err := j.model.PairStates(ctx, pairs)
	if err != nil {
		return nil, fmt.Errorf("judge facts: %w", err)
	}
	readings := make([]reading, len(pairs))
	for i, tokens := range states {
		logits := j.adapter.pair.logits(tokens)
		p := softmax(logits[:rowRelated])
		readings[i] = reading{
			compatible: p[rowCompatible],
			same:       p[rowSame],
			exclusive:  p[rowExclusive],
			partly:     p[rowPartly],
			related:    sigmoid(logits[rowRelated]),
			stale:      j.staleLogits(pairs[i][0], tokens[1:]),
		}
	}
	return readings, nil
}

// staleLogits gives each field of a text the mean logit of its tokens, whose states
// come first in states. No token reaches across a space, so a field has as many
// tokens alone as in the text.
func (j *Judge) staleLogits(text string, states [][]float32) []float64 {
	var logits []float64
	for _, field := range fields(text) {
		count := min(j.model.CountTokens(text[field.Start:field.End]), len(states))
		logits = append(logits, j.adapter.stale.logits(states[:count])[0])
		states = states[count:]
	}
	return logits
}

// readNatures returns, for each text, a probability for each of natureRows.
func (j *Judge) readNatures(ctx context.Context, texts []string) ([][]float64, error) {
	states, err := j.model.TextStates(ctx, texts)
	if err != nil {
		return nil, fmt.Errorf("read the nature of facts: %w", err)
	}
	probabilities := make([][]float64, len(texts))
	for i, tokens := range states {
		probabilities[i] = softmax(j.adapter.nature.logits(tokens))
	}
	return probabilities, nil
}

func softmax(logits []float64) []float64 {
	top, sum := slices.Max(logits), 0.0
	p := make([]float64, len(logits))
	for i, x := range logits {
		p[i] = math.Exp(x - top)
		sum += p[i]
	}
	for i := range p {
		p[i] /= sum
	}
	return p
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// logit is the inverse of sigmoid, kept finite.
func logit(p float64) float64 {
	p = min(max(p, 1e-6), 1-1e-6)
	return math.Log(p / (1 - p))
}
