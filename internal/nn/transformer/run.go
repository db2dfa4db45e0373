package transformer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
)

// packTokens is how many tokens are run together, unless one text has more.
const packTokens = 256

// Input is one text, or a pair, as tokens.
type Input struct {
	IDs   []int32
	Types []uint8 // the segment of each token
	// Extra, if set, has a row for each token that is added to its embedding.
	Extra [][]float32
}

// Output says what to make of a text's last hidden states.
type Output int

// The outputs.
const (
	Mean  Output = iota // their mean
	First               // the first token's
	Score               // a classifier's one logit
	All                 // all of them, end to end
)

// Run returns an output for each input. The inputs may share a pack with those of other
// calls, whose errors and cancellations do not touch this one. If ctx ends, the inputs
// may still be read for a moment after Run has returned.
func (m *Model) Run(ctx context.Context, output Output, inputs []Input) ([][]float32, error) {
	if output == Score && m.scorer == nil {
		return nil, errors.New("the model has no scoring head")
	}
	for _, input := range inputs {
		if n := len(input.IDs); n == 0 || n > m.config.MaxTokens() {
			return nil, fmt.Errorf("an input has %d tokens; the model takes 1 to %d", n, m.config.MaxTokens())
		}
	}
	parts := split(inputs)
	if len(parts) == 1 {
		return m.crew.do(newJob(ctx, output, inputs))
	}
	// A call queues no more jobs than there are threads, so a query waits for one pack
	// of a large batch and not for all of it.
	results := make([][][]float32, len(parts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(m.crew.threads)
	for i, part := range parts {
		group.Go(func() (err error) {
			results[i], err = m.crew.do(newJob(ctx, output, part))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(results...), nil
}

func newJob(ctx context.Context, output Output, inputs []Input) *job {
	return &job{ctx: ctx, output: output, inputs: inputs, tokens: countTokens(inputs)}
}

func countTokens(inputs []Input) (tokens int) {
	for _, input := range inputs {
		tokens += len(input.IDs)
	}
	return tokens
}

// split cuts inputs into parts that each fit a pack. It keeps them about even, since a
// small remainder would read all the weights for a few tokens.
func split(inputs []Input) (parts [][]Input) {
	left := countTokens(inputs)
	for len(inputs) > 0 {
		packs := (left + packTokens - 1) / packTokens
		n, tokens := 1, len(inputs[0].IDs)
		for n < len(inputs) && tokens*packs < left && tokens+len(inputs[n].IDs) <= packTokens {
			tokens += len(inputs[n].IDs)
			n++
		}
		parts = append(parts, inputs[:n])
		inputs = inputs[n:]
		left -= tokens
	}
	return parts
}
