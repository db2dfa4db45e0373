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
const Format = "transformer-3"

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

// Options say how a model spends its threads.
type Options struct {
	// Threads is the most cores that work on the model at once.
	Threads int
	// Unshared keeps the inputs of calls that arrive together out of each other's packs.
	Unshared bool
}

// Load opens a block that Compile made from the same configuration, weights and precision.
func Load(c Config, weights *safetensors.File, block []byte, quantized bool, opts Options) (*Model, error) {
	words, err := weights.Tensor(prefix(weights)+wordTable, c.Words, c.Width)
	if err != nil {
		return nil, err
	}
	r, size := reader{flat.NewReader(block)}, c.padded()
	m := &Model{config: c, size: size, words: words}
	m.crew = newCrew(opts, m.runPack)
	m.positions, m.segments, m.norm = r.floats(c.Positions*size.width), r.floats(c.Segments*size.width), r.norm(size.width)
	for i := range c.Layers {
		m.layers = append(m.layers, layer{
			project:  r.linear(size.width, 3*size.heads, quantized),
			merge:    r.linear(size.heads, size.width, quantized),
			norm1:    r.norm(size.width),
			expand:   r.linear(size.width, size.inner, quantized),
			contract: r.linear(size.inner, size.width, quantized),
			norm2:    r.norm(size.width),
		})
		m.layers[i].contract.afterGELU = true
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
	l := linear{inputs: k, outputs: n}
	if !quantized {
		l.float = kernel.FloatMatrix{K: k, N: n, Values: r.floats(k * n), Bias: r.floats(n)}
		return l
	}
	l.int8 = kernel.Int8Matrix{K: k, N: n, Codes: flat.Exactly[int8](r.Reader, k*n), Columns: r.floats(kernel.ColumnValues * n)}
	l.factors = r.floats(k)
	return l
}
