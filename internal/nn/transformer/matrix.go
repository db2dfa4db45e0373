package transformer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/memstone/memstone/internal/nn/transformer/kernel"
)

// matrix is a linear layer as PyTorch keeps it: a row of k weights for each of n
// outputs.
type matrix struct {
	k, n          int
	weights, bias []float32
}

func (m *matrix) row(j int) []float32 { return m.weights[j*m.k:][:m.k] }

func same(i int) int { return i }

// put copies from×scale into m, moving each input and output to a new place.
func (m *matrix) put(from matrix, scale float32, input, output func(int) int) {
	if m.weights == nil && from.n > 0 {
		m.weights, m.bias = make([]float32, m.k*m.n), make([]float32, m.n)
	}
	places := make([]int, from.k)
	for i := range places {
		places[i] = input(i)
	}
	for j := range from.n {
		row := m.row(output(j))
		for i, w := range from.row(j) {
			row[places[i]] = w * scale
		}
		m.bias[output(j)] = from.bias[j] * scale
	}
}

func (m matrix) padded() matrix {
	to := matrix{k: kernel.RoundUp(m.k, kernel.Block), n: kernel.RoundUp(m.n, kernel.Block)}
	if to.k == m.k && to.n == m.n {
		return m
	}
	to.put(m, 1, same, same)
	return to
}

func (m *matrix) add(name string, d Delta) error {
	if d.Rank < 1 || d.Rank > len(d.A) || len(d.A) != d.Rank*m.k || len(d.B) != m.n*d.Rank {
		return fmt.Errorf("the delta for %s does not fit a layer of %d inputs and %d outputs", name, m.k, m.n)
	}
	for j := range m.n {
		row := m.row(j)
		for r, b := range d.B[j*d.Rank:][:d.Rank] {
			b *= d.Scale
			for i, a := range d.A[r*m.k:][:len(row)] {
				row[i] += b * a
			}
		}
	}
	if !finite(m.weights) {
		return fmt.Errorf("the delta for %s is not finite", name)
	}
	return nil
}

// quantize returns m in int8 and the factors for its input. It overwrites m.
//
// Multiplying an input by f and its weights by 1/f changes no product, but the
// rounding error grows with the length of each side, and is least when the two
// are balanced input by input. Fixed random signs keep the rotation from
// gathering an all-positive row, such as GELU's, into one value.
func (m *matrix) quantize(activity []float32) (kernel.Int8Matrix, []float32) {
	weight := make([]float32, m.k)
	for j := range m.n {
		for i, w := range m.row(j) {
			weight[i] += w * w
		}
	}
	// Floors keep the factors moderate where an estimate is near zero.
	weightFloor, activityFloor := median(weight)/64+1e-12, median(activity)/2+1e-12
	factors, inverses, signs := make([]float32, m.k), make([]float32, m.k), rand.NewPCG(1, 1)
	for i := range factors {
		// Theory asks for the fourth root; the third measured a little better.
		ratio := float64(weight[i]/weightFloor+1) / float64(activity[i]/activityFloor+1)
		factors[i] = float32(math.Cbrt(ratio)) * float32(1-2*int(signs.Uint64()>>63))
		inverses[i] = 1 / factors[i]
	}
	q := kernel.NewInt8Matrix(m.k, m.n)
	for j := range m.n {
		q.SetColumn(j, m.row(j), inverses, m.bias[j])
	}
	return q, factors
}

// median ignores zeros, which are padding.
func median(values []float32) float32 {
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(values)), func(v float32) bool { return v == 0 })
	if len(sorted) == 0 {
		return 0
	}
	return sorted[len(sorted)/2]
}
