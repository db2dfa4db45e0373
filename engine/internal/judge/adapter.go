package judge

import (
	_ "embed"
	"fmt"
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
	width     = 384
	markRows  = 4
	separator = 2 // the id of </s>
)

// The rows of the pair head: four relations, and then whether the matter is the same.
const (
	rowCompatible = iota
	rowSame
	rowExclusive
	rowPartly
	rowRelated
	pairRows
)

// natureRows are the rows of the nature head.
var natureRows = []Nature{Rule, State, Event, Passing}

type adapter struct {
	base, revision string
	layers         int // how many of the base's first layers are run
	deltas         map[string]encoder.Delta
	marks          [][]float32
	// pair and nature read the mean of all the tokens' states, and stale that of a word's.
	pair, nature, stale head
}

// head is a linear layer that turns a state into logits.
type head struct {
	rows [][]float32
	bias []float32
}

// logits applies the head to the mean of some states.
func (h head) logits(states [][]float32) []float64 {
	logits := make([]float64, len(h.rows))
	for i, row := range h.rows {
		var sum float32
		for _, state := range states {
			for j, x := range state {
				sum += row[j] * x
			}
		}
		logits[i] = float64(h.bias[i] + sum/float32(max(len(states), 1)))
	}
	return logits
}

func parseAdapter(data []byte) (*adapter, error) {
	file, err := safetensors.Parse(data)
	if err != nil {
		return nil, err
	}
	r := tensorReader{file: file}
	a := &adapter{
		base:     file.Metadata["base"],
		revision: file.Metadata["revision"],
		marks:    r.matrix("marks", markRows),
		pair:     r.head("head", pairRows),
		nature:   r.head("nature", len(natureRows)),
		stale:    r.head("stale", 1),
	}
	for r.has(fmt.Sprintf("layer.%d.query.a", a.layers)) {
		a.layers++
	}
	if r.err != nil {
		return nil, r.err
	}
	a.deltas, err = encoder.ReadDeltas(file)
	return a, err
}

// tensorReader keeps its first error, and reads nothing after it.
type tensorReader struct {
	file *safetensors.File
	err  error
}

func (r *tensorReader) has(name string) bool {
	_, err := r.file.Tensor(name)
	return err == nil
}

func (r *tensorReader) read(name string, shape ...int) (values []float32, rows int) {
	if r.err != nil {
		return nil, 0
	}
	tensor, err := r.file.Tensor(name, shape...)
	if err != nil {
		r.err = err
		return nil, 0
	}
	values, r.err = tensor.Floats()
	return values, tensor.Shape[0]
}

func (r *tensorReader) matrix(name string, rows int) [][]float32 {
	values, _ := r.read(name, rows, width)
	return slices.Collect(slices.Chunk(values, width))
}

func (r *tensorReader) head(name string, rows int) head {
	bias, _ := r.read(name+".bias", rows)
	return head{rows: r.matrix(name+".weight", rows), bias: bias}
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
			rows[i] = 2
			other = ids[:cut]
		}
		if slices.Contains(other, id) {
			rows[i]++
		}
	}
	return rows
}
