package transformer

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/memstone/memstone/internal/nn/flat"
	"github.com/memstone/memstone/internal/nn/transformer/kernel"
	"github.com/memstone/memstone/internal/nn/transformer/safetensors"
)

const wordTable = "embeddings.word_embeddings.weight"

// Delta is a low-rank change to one linear layer: W += Scale·B·A.
type Delta struct {
	Rank  int
	A     []float32 // [Rank][inputs]
	B     []float32 // [outputs][Rank]
	Scale float32
}

// Recipe says what to compile.
type Recipe struct {
	Config  Config
	Weights *safetensors.File
	// Deltas are named as the weights that they change are, with or without the
	// leading "bert." or "roberta." and the final ".weight".
	Deltas    map[string]Delta
	Quantized bool
	// Samples are a few short inputs that quantising is tuned to.
	Samples []Input
	Threads int
}

// prefix returns what a model with a head puts before its encoder's names.
func prefix(weights *safetensors.File) string {
	for _, p := range []string{"bert.", "roberta."} {
		if _, err := weights.Tensor(p + wordTable); err == nil {
			return p
		}
	}
	return ""
}

// Compile returns the block that Load reads.
func Compile(ctx context.Context, recipe Recipe) ([]byte, error) {
	block, err := compile(ctx, recipe, nil)
	if err != nil || !recipe.Quantized {
		return block, err
	}
	// A few inputs of each product run huge, on marker tokens above all, and
	// nothing in the weights says which. So watch the float32 model at work.
	watched, err := Load(recipe.Config, recipe.Weights, block, false, Options{Threads: 1})
	if err != nil {
		return nil, err
	}
	for i := range watched.layers {
		l := &watched.layers[i]
		for _, product := range []*linear{&l.project, &l.merge, &l.expand, &l.contract} {
			product.energy = make([]float32, product.inputs)
		}
	}
	if _, err := watched.Run(ctx, Mean, recipe.Samples); err != nil {
		return nil, err
	}
	return compile(ctx, recipe, watched)
}

// compile quantises if it is given a model that has been watched.
func compile(ctx context.Context, recipe Recipe, watched *Model) ([]byte, error) {
	// A part is the embeddings, a layer or the head.
	parts := make([]compiler, recipe.Config.Layers+2)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(1, recipe.Threads))
	for i := range parts {
		group.Go(func() error {
			c := &parts[i]
			*c = compiler{Recipe: recipe, size: recipe.Config.padded(), prefix: prefix(recipe.Weights), err: ctx.Err()}
			switch {
			case c.err != nil:
			case i == 0:
				c.embeddings()
			case i <= recipe.Config.Layers && watched == nil:
				c.layer(i-1, &layer{})
			case i <= recipe.Config.Layers:
				c.layer(i-1, &watched.layers[i-1])
			case recipe.Config.Classifier():
				c.head()
			}
			return c.err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	unused := maps.Clone(recipe.Deltas)
	size := 0
	for _, c := range parts {
		size += len(c.block)
		maps.DeleteFunc(unused, func(name string, _ Delta) bool { return slices.Contains(c.merged, name) })
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("the model has no linear layer %s", slices.Sorted(maps.Keys(unused))[0])
	}
	block := flat.Make(size)[:0]
	for _, c := range parts {
		block = append(block, c.block...)
	}
	return block, nil
}

// compiler writes one part of a block, in the order that Load reads it. After
// the first error it does nothing.
type compiler struct {
	Recipe
	size   sizes
	prefix string
	block  []byte
	merged []string // names of the deltas used
	err    error
}

// floats returns a tensor's values, or nil after an error.
func (c *compiler) floats(name string, shape ...int) []float32 {
	if c.err != nil {
		return nil
	}
	tensor, err := c.Weights.Tensor(name, shape...)
	if err != nil { // the oldest checkpoints name a norm's tensors differently
		old := strings.NewReplacer("LayerNorm.weight", "LayerNorm.gamma", "LayerNorm.bias", "LayerNorm.beta").Replace(name)
		if tensor, c.err = c.Weights.Tensor(old, shape...); c.err != nil {
			c.err = err
			return nil
		}
	}
	values, err := tensor.Floats()
	if err == nil && !finite(values) {
		err = fmt.Errorf("tensor %s holds a value that is not finite", name)
	}
	if c.err = err; err != nil {
		return nil
	}
	return values
}

func finite(values []float32) bool {
	const exponent = 0xff << 23
	for _, v := range values {
		if math.Float32bits(v)&exponent == exponent {
			return false
		}
	}
	return true
}

// rows writes values as rows of the model's width, each padded.
func (c *compiler) rows(values []float32) {
	padded := make([]float32, len(values)/c.Config.Width*c.size.width)
	for i := range len(values) / c.Config.Width {
		copy(padded[i*c.size.width:], values[i*c.Config.Width:][:c.Config.Width])
	}
	c.block = flat.Append(c.block, padded)
}

func (c *compiler) norm(name string) {
	c.rows(c.floats(c.prefix+name+".LayerNorm.weight", c.Config.Width))
	c.rows(c.floats(c.prefix+name+".LayerNorm.bias", c.Config.Width))
}

func (c *compiler) embeddings() {
	c.rows(c.floats(c.prefix+"embeddings.position_embeddings.weight", c.Config.Positions, c.Config.Width))
	c.rows(c.floats(c.prefix+"embeddings.token_type_embeddings.weight", c.Config.Segments, c.Config.Width))
	c.norm("embeddings")
}

func (c *compiler) layer(i int, watched *layer) {
	name := fmt.Sprintf("encoder.layer.%d.", i)
	width, inner, size := c.Config.Width, c.Config.Inner, c.size
	headWidth := width / c.Config.Heads
	byHead := func(j int) int { return j/headWidth*size.head + j%headWidth }

	// Softmax's scale, and its change to base 2, go into the queries.
	scales := []float32{float32(math.Log2E / math.Sqrt(float64(headWidth))), 1, 1}
	project := matrix{k: size.width, n: 3 * size.heads}
	for part, kind := range []string{"query", "key", "value"} {
		d := c.dense(c.prefix+name+"attention.self."+kind, width, width)
		project.put(d, scales[part], same, func(j int) int { return part*size.heads + byHead(j) })
	}
	c.linear(project, watched.project.energy)

	merge := matrix{k: size.heads, n: size.width}
	merge.put(c.dense(c.prefix+name+"attention.output.dense", width, width), 1, byHead, same)
	c.linear(merge, watched.merge.energy)
	c.norm(name + "attention.output")

	c.linear(c.dense(c.prefix+name+"intermediate.dense", inner, width).padded(), watched.expand.energy)
	c.linear(c.dense(c.prefix+name+"output.dense", width, inner).padded(), watched.contract.energy)
	c.norm(name + "output")
}

func (c *compiler) head() {
	pooler, scorer := "classifier.dense", "classifier.out_proj"
	if c.Config.Family == "bert" {
		pooler, scorer = c.prefix+"pooler.dense", "classifier"
	}
	c.linear(c.dense(pooler, c.Config.Width, c.Config.Width).padded(), nil)
	last := c.dense(scorer, 1, c.Config.Width)
	c.block = flat.Append(c.block, append(last.weights, last.bias...))
}

// dense reads a linear layer and merges its deltas into it.
func (c *compiler) dense(name string, outputs, inputs int) matrix {
	d := matrix{k: inputs, n: outputs, weights: c.floats(name+".weight", outputs, inputs), bias: c.floats(name+".bias", outputs)}
	bare := strings.TrimPrefix(name, c.prefix)
	for _, key := range slices.Compact([]string{name, bare}) {
		for _, key := range []string{key, key + ".weight"} {
			if delta, ok := c.Deltas[key]; ok && c.err == nil {
				c.merged, c.err = append(c.merged, key), d.add(key, delta)
			}
		}
	}
	if c.err != nil {
		return matrix{}
	}
	return d
}

// linear writes a padded matrix, in int8 if its inputs' energy is given.
func (c *compiler) linear(m matrix, energy []float32) {
	switch {
	case c.err != nil:
	case energy != nil:
		q, factors := m.quantize(energy)
		c.block = flat.Append(flat.Append(flat.Append(c.block, q.Codes), q.Columns), factors)
	default:
		f := kernel.FloatMatrix{K: m.k, N: m.n, Values: make([]float32, m.k*m.n)}
		for j := range m.n {
			column := f.Values[f.Index(0, j):]
			for i, w := range m.row(j) {
				column[i*kernel.Panel] = w
			}
		}
		c.block = flat.Append(flat.Append(c.block, f.Values), m.bias)
	}
}
