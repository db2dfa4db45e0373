package judge

import (
	_ "embed"
	"fmt"
	"math"
	"slices"

	"github.com/memstone/memstone/internal/nn/encoder"
	"github.com/memstone/memstone/internal/nn/transformer/safetensors"
)

// adapterFile is written by training/judge/train.py. The names and shapes below
// mirror model.py beside it.
//
//go:embed adapter.safetensors
var adapterFile []byte

const (
	layers    = 12
	width     = 384
	markRows  = 4
	separator = 2 // the id of </s>
)

var linears = map[string]string{
	"query":    "attention.self.query",
	"key":      "attention.self.key",
	"value":    "attention.self.value",
	"attended": "attention.output.dense",
	"up":       "intermediate.dense",
	"down":     "output.dense",
}

// The head's rows: three relations, then three ways of superseding.
const (
	rowKeep = iota
	rowDuplicate
	rowSupersede
	rowChanged
	rowEnded
	rowReversed
	headRows
)

type adapter struct {
	base, revision string
	deltas         map[string]encoder.Delta
	marks, head    [][]float32
	bias           []float32
}

func parseAdapter(data []byte) (*adapter, error) {
	file, err := safetensors.Parse(data)
	if err != nil {
		return nil, err
	}
	// read keeps the first error in err.
	read := func(name string, shape ...int) (values []float32, rows int) {
		var t safetensors.Tensor
		if err == nil {
			t, err = file.Tensor(name, shape...)
		}
		if err == nil {
			values, err = t.Floats()
			rows = t.Shape[0]
		}
		return values, rows
	}
	a := &adapter{base: file.Metadata["base"], revision: file.Metadata["revision"], deltas: map[string]encoder.Delta{}}
	for layer := range layers {
		for short, name := range linears {
			d := encoder.Delta{Scale: 1}
			d.A, d.Rank = read(fmt.Sprintf("layer.%d.%s.a", layer, short))
			d.B, _ = read(fmt.Sprintf("layer.%d.%s.b", layer, short))
			a.deltas[fmt.Sprintf("encoder.layer.%d.%s", layer, name)] = d
		}
	}
	marks, _ := read("marks", markRows, width)
	head, _ := read("head.weight", headRows, width)
	a.bias, _ = read("head.bias", headRows)
	a.marks, a.head = slices.Collect(slices.Chunk(marks, width)), slices.Collect(slices.Chunk(head, width))
	return a, err
}

// mark tells the model which fact each token is in (2 for the newer) and
// whether the other fact has it too (1). The base has no segment embeddings,
// and would spend its few layers on finding that out.
func mark(ids []int32) []uint8 {
	cut := slices.Index(ids, separator) + 1
	rows := make([]uint8, len(ids))
	for i, id := range ids {
		other := ids[cut:]
		if i >= cut {
			rows[i], other = 2, ids[:cut]
		}
		if slices.Contains(other, id) {
			rows[i]++
		}
	}
	return rows
}

// reading is what the model makes of a pair. The probabilities sum to 1.
type reading struct {
	keep, duplicate, supersede float64
	how                        int // the likeliest of rowChanged, rowEnded and rowReversed
}

func (a *adapter) read(pooled []float32) reading {
	var logits [headRows]float64
	for row := range logits {
		logits[row] = float64(a.bias[row])
		for i, x := range pooled {
			logits[row] += float64(a.head[row][i] * x)
		}
	}
	keep, duplicate, supersede := math.Exp(logits[rowKeep]), math.Exp(logits[rowDuplicate]), math.Exp(logits[rowSupersede])
	sum, ways := keep+duplicate+supersede, logits[rowChanged:]
	return reading{keep / sum, duplicate / sum, supersede / sum, rowChanged + slices.Index(ways, slices.Max(ways))}
}
