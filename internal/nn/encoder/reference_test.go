package encoder

import (
	"fmt"
	"math"
	"slices"

	"github.com/memstone/memstone/internal/nn/encoder/tiny"
	"github.com/memstone/memstone/internal/nn/transformer"
)

// reference is the slow, obvious encoder that the real one is held to.
type reference struct{ *tiny.Model }

type vector []float32

func (v vector) plus(w vector, scale float32) vector {
	sum := slices.Clone(v)
	for i := range sum {
		sum[i] += w[i] * scale
	}
	return sum
}

func (v vector) dot(w vector) (sum float64) {
	for i := range v {
		sum += float64(v[i]) * float64(w[i])
	}
	return sum
}

func (v vector) each(f func(i int, x float64) float64) vector {
	out := make(vector, len(v))
	for i, x := range v {
		out[i] = float32(f(i, float64(x)))
	}
	return out
}

func (r reference) row(name string, i int) vector {
	t := r.Tensors[name]
	return t.Values[i*t.Shape[1]:][:t.Shape[1]]
}

func (r reference) linear(name string, x vector) vector {
	return vector(r.Tensors[name+".bias"].Values).each(func(j int, bias float64) float64 { return bias + x.dot(r.row(name+".weight", j)) })
}

func (r reference) norm(name string, x vector) vector {
	mean := x.dot(slices.Repeat(vector{1}, len(x))) / tiny.Width
	spread := math.Sqrt(x.dot(x)/tiny.Width - mean*mean)
	gain, bias := r.Tensors[name+".LayerNorm.weight"].Values, r.Tensors[name+".LayerNorm.bias"].Values
	return x.each(func(i int, v float64) float64 { return (v-mean)/spread*float64(gain[i]) + float64(bias[i]) })
}

func (r reference) states(in transformer.Input, layers int) (states []vector) {
	name, counted := r.Prefix+"embeddings", 1
	for i, id := range in.IDs {
		position := i
		if r.Config["model_type"] == "roberta" {
			if position = 1; id != 1 {
				counted++
				position = counted
			}
		}
		x := r.row(name+".word_embeddings.weight", int(id)).plus(r.row(name+".position_embeddings.weight", position), 1)
		if in.Extra != nil {
			x = x.plus(in.Extra[i], 1)
		}
		states = append(states, r.norm(name, x.plus(r.row(name+".token_type_embeddings.weight", int(in.Types[i])), 1)))
	}
	for layer := range layers {
		name := fmt.Sprintf("%sencoder.layer.%d.", r.Prefix, layer)
		for i, mixed := range r.attend(name+"attention.self.", states) {
			x := r.norm(name+"attention.output", states[i].plus(r.linear(name+"attention.output.dense", mixed), 1))
			inner := r.linear(name+"intermediate.dense", x).each(func(_ int, v float64) float64 { return v * (1 + math.Erf(v/math.Sqrt2)) / 2 })
			states[i] = r.norm(name+"output", x.plus(r.linear(name+"output.dense", inner), 1))
		}
	}
	return states
}

func (r reference) attend(name string, states []vector) []vector {
	const size = tiny.Width / tiny.Heads
	var queries, keys, values []vector
	for _, x := range states {
		queries, keys, values = append(queries, r.linear(name+"query", x)), append(keys, r.linear(name+"key", x)), append(values, r.linear(name+"value", x))
	}
	mixed := make([]vector, len(states))
	for i, query := range queries {
		for at := 0; at < tiny.Width; at += size {
			sum, total := make(vector, size), 0.0
			for j, key := range keys {
				weight := math.Exp(query[at:at+size].dot(key[at:]) / math.Sqrt(size))
				sum, total = sum.plus(values[j][at:], float32(weight)), total+weight
			}
			mixed[i] = append(mixed[i], sum.each(func(_ int, v float64) float64 { return v / total })...)
		}
	}
	return mixed
}

func (r reference) score(first vector) vector {
	pooler, scorer := r.Head()
	return r.linear(scorer, r.linear(pooler, first).each(func(_ int, v float64) float64 { return math.Tanh(v) }))
}

func mean(states []vector) vector {
	sum := make(vector, tiny.Width)
	for _, x := range states {
		sum = sum.plus(x, 1/float32(len(states)))
	}
	return sum
}
