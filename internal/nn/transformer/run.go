package transformer

import (
	"context"
	"errors"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/memstone/memstone/internal/nn/transformer/kernel"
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

// Run returns an output for each input.
func (m *Model) Run(ctx context.Context, output Output, inputs []Input) ([][]float32, error) {
	if output == Score && m.scorer == nil {
		return nil, errors.New("the model has no scoring head")
	}
	results := make([][]float32, len(inputs))
	if len(inputs) > 0 && packLength(inputs) == len(inputs) { // spare a query the hand-over to another thread
		return results, m.runPack(ctx, output, inputs, results)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cap(m.crew.idle))
	for first, end := 0, 0; first < len(inputs); first = end {
		end = first + packLength(inputs[first:])
		pack, into := inputs[first:end], results[first:end]
		group.Go(func() error { return m.runPack(ctx, output, pack, into) })
	}
	return results, group.Wait()
}

// packLength returns how many of the first inputs are run together.
func packLength(inputs []Input) int {
	tokens := 0
	for i, input := range inputs {
		if tokens += len(input.IDs); i > 0 && tokens > packTokens {
			return i
		}
	}
	return len(inputs)
}

func (m *Model) runPack(ctx context.Context, output Output, inputs []Input, results [][]float32) error {
	team, err := m.crew.lead(ctx)
	if err != nil {
		return err
	}
	defer team.disband()
	p, err := m.newPack(team, inputs)
	if err != nil {
		return err
	}
	if err := p.forward(ctx, output == First || output == Score); err != nil {
		return err
	}
	for i := range inputs {
		switch output {
		case Mean:
			results[i] = p.mean(p.starts[i], p.starts[i+1])
		case First:
			results[i] = p.mean(i, i+1)
		case All:
			for row := p.starts[i]; row < p.starts[i+1]; row++ {
				results[i] = append(results[i], p.state(row)[:m.config.Width]...)
			}
		case Score:
			results[i] = []float32{p.score(i)}
		}
		if !finite(results[i]) {
			return errors.New("the model's output is not finite, so its weights are damaged")
		}
	}
	return nil
}

func (p *pack) mean(from, to int) []float32 {
	sum := make([]float32, p.config.Width)
	for row := from; row < to; row++ {
		for j, v := range p.state(row)[:len(sum)] {
			sum[j] += v
		}
	}
	for j := range sum {
		sum[j] /= float32(to - from)
	}
	return sum
}

func (p *pack) score(row int) float32 {
	s := p.team.own
	pooled := grow(&s.update, kernel.TileRows*p.size.width)
	p.pooler.apply(s, pooled, p.states[row*p.size.width:], 1)
	score := float64(p.scorer[p.config.Width])
	for j, w := range p.scorer[:p.config.Width] {
		score += float64(w) * math.Tanh(float64(pooled[j]))
	}
	return float32(score)
}
