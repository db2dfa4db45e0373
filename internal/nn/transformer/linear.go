package transformer

import "github.com/memstone/memstone/internal/nn/transformer/kernel"

// linear is a float matrix, or an int8 one with the factors for its input.
type linear struct {
	inputs, outputs int

	float   kernel.FloatMatrix
	int8    kernel.Int8Matrix
	factors []float32
	// afterGELU says that the input goes through GELU first, in place. Done here, it
	// leaves each row in the nearest cache for quantising.
	afterGELU bool
	// energy, if set, sums the squares of each input. It needs a single thread.
	energy []float32
}

// A worker is the thread that has a block of rows.
type worker struct {
	*scratch
	// team, if set, has nothing else to do, and helps with each product.
	team *team
}

// share calls work on even parts of n things, one for each thread at hand.
func (w worker) share(n int, work func(s *scratch, from, to int)) {
	if w.team == nil {
		work(w.scratch, 0, n)
		return
	}
	parts := min(n, w.team.size())
	w.team.run(parts, func(s *scratch, part int) { work(s, part*n/parts, (part+1)*n/parts) })
}

// apply sets each of the rows of out from the same row of in.
func (l *linear) apply(w worker, out, in []float32, rows int) {
	l.applyTo(w, out, l.outputs, in, rows, kernel.Span{To: l.outputs})
}

// applyTo is apply for some of the columns of out, whose rows are stride apart.
func (l *linear) applyTo(w worker, out []float32, stride int, in []float32, rows int, columns kernel.Span) {
	k, padded := l.inputs, kernel.RoundUp(rows, kernel.TileRows)
	codes, steps := grow(&w.codes, padded*k), grow(&w.steps, padded)
	w.share(rows, func(s *scratch, from, to int) {
		turned := grow(&s.turned, k)
		for i := from; i < to; i++ {
			row := in[i*k:][:k]
			if l.afterGELU {
				kernel.GELU(row)
			}
			if l.factors != nil {
				steps[i] = kernel.Quantize(codes[i*k:], turned, row, l.factors)
			}
			for j := range l.energy {
				l.energy[j] += row[j] * row[j]
			}
		}
	})
	w.share((columns.To-columns.From)/kernel.SpanUnit, func(_ *scratch, from, to int) {
		part := kernel.Span{From: columns.From + from*kernel.SpanUnit, To: columns.From + to*kernel.SpanUnit}
		if l.factors == nil {
			l.float.Multiply(out, stride, in, rows, part)
		} else {
			l.int8.Multiply(out, stride, codes, steps, rows, part)
		}
	})
}
