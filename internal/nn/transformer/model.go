// Package transformer runs BERT and XLM-R encoders.
//
// Compile lays a model's weights out for the kernels, in float32 or int8, as one
// block that may be kept on disk; Load uses such a block in place. The word
// table, which is most of a multilingual model, stays in its file.
//
// Texts are packed end to end with no padding between them. Every step but
// attention works on a token alone, and attention on a text alone, so a result
// is the same to the last bit whatever its batch and the number of threads.
package transformer

import (
	"github.com/memstone/memstone/internal/nn/flat"
	"github.com/memstone/memstone/internal/nn/transformer/kernel"
	"github.com/memstone/memstone/internal/nn/transformer/safetensors"
)

// Format names the layout and meaning of a compiled block.
const Format = "transformer-2"

// Model is safe for concurrent use.
type Model struct {
	config Config
	size   sizes
	crew   *crew

	words               safetensors.Tensor
	positions, segments []float32
	norm                norm
	layers              []layer
	// A classifier's score is scorer·tanh(pooler(first token)); scorer ends with
	// its bias.
	pooler linear
	scorer []float32
}

type layer struct {
	project      linear // to queries, keys and values, side by side
	merge        linear // from the heads
	expand       linear
	contract     linear
	norm1, norm2 norm
}

type norm struct{ gain, bias []float32 }

// linear is a float matrix, or an int8 one with the factors for its input.
type linear struct {
	float   kernel.FloatMatrix
	int8    kernel.Int8Matrix
	factors []float32
	// energy, if set, sums the squares of each input. It needs a single thread.
	energy []float32
}

// Load opens a block that Compile made from the same configuration, weights and
// precision. At most threads cores work on the model at once.
func Load(c Config, weights *safetensors.File, block []byte, quantized bool, threads int) (*Model, error) {
	words, err := weights.Tensor(prefix(weights)+wordTable, c.Words, c.Width)
	if err != nil {
		return nil, err
	}
	r, size := reader{flat.NewReader(block)}, c.padded()
	m := &Model{config: c, size: size, words: words, crew: newCrew(threads)}
	m.positions, m.segments, m.norm = r.floats(c.Positions*size.width), r.floats(c.Segments*size.width), r.norm(size.width)
	for range c.Layers {
		m.layers = append(m.layers, layer{
			project:  r.linear(size.width, 3*size.heads, quantized),
			merge:    r.linear(size.heads, size.width, quantized),
			norm1:    r.norm(size.width),
			expand:   r.linear(size.width, size.inner, quantized),
			contract: r.linear(size.inner, size.width, quantized),
			norm2:    r.norm(size.width),
		})
	}
	if c.Classifier() {
		m.pooler, m.scorer = r.linear(size.width, size.width, false), r.floats(c.Width+1)
	}
	return m, r.Err()
}

type reader struct{ *flat.Reader }

func (r reader) floats(n int) []float32 { return flat.Exactly[float32](r.Reader, n) }

func (r reader) norm(n int) norm { return norm{r.floats(n), r.floats(n)} }

func (r reader) linear(k, n int, quantized bool) linear {
	if !quantized {
		return linear{float: kernel.FloatMatrix{K: k, N: n, Values: r.floats(k * n), Bias: r.floats(n)}}
	}
	codes := flat.Exactly[int8](r.Reader, k*n)
	return linear{int8: kernel.Int8Matrix{K: k, N: n, Codes: codes, Columns: r.floats(kernel.ColumnValues * n)}, factors: r.floats(k)}
}

// apply sets each of the rows of out from the same row of in.
func (l *linear) apply(s *scratch, out, in []float32, rows int) {
	if l.energy != nil {
		for i, v := range in[:rows*l.float.K] {
			l.energy[i%l.float.K] += v * v
		}
	}
	if l.factors == nil {
		l.float.Multiply(out, in, l.float.K, rows)
		return
	}
	k, padded := l.int8.K, kernel.RoundUp(rows, kernel.TileRows)
	codes, steps, turned := grow(&s.codes, padded*k), grow(&s.steps, padded), grow(&s.turned, k)
	for i := range rows {
		steps[i] = kernel.Quantize(codes[i*k:], turned, in[i*k:][:k], l.factors)
	}
	l.int8.Multiply(out, codes, steps, rows)
}
