// Package kernel is the arithmetic of a transformer: matrix products in float32
// and int8, and the row operations between them. Each has a plain Go version and
// generated assembly for AVX2, AVX-512 with VNNI, and NEON, chosen at start-up.
// The purego build tag leaves the assembly out.
//
// Kernels have no tails: callers pad rows to a multiple of TileRows and widths to
// a multiple of Panel or Block. A row's result never depends on the other rows.
// The exported functions check lengths, so that a mistake here cannot become a
// stray write in assembly.
package kernel

import "slices"

//go:generate go run -C gen . -dir ..

const (
	// TileRows is how many rows a matrix product takes at a time.
	TileRows = 4
	// Panel is the width of a strip of a float32 matrix.
	Panel = 32
	// Block is the span of the rotation that precedes quantising.
	Block = 128
)

// A set is one processor's kernels.
type set struct {
	name string
	// How many columns one call of each product makes.
	floatColumns, int8Columns int
	// fastInt8 says that int8 products beat float32 ones.
	fastInt8 bool

	mulFloat func(c []float32, ldc int, a []float32, lda, rows, k int, b, bias []float32)
	mulInt8  func(c []float32, ldc int, a []uint8, k int, steps []float32, codes []int8, columns []float32)
	softmax  func(x []float32, width int)
	gelu     func(x []float32)
	addNorm  func(x, y, gain, bias []float32, share, epsilon float32)
	rotate   func(dst, src, factors []float32) float32
	round    func(dst []uint8, src []float32, factor float32)
}

// available lists the sets that this processor can run, the best first.
var (
	available = append(assembly(), plain)
	best      = available[slices.IndexFunc(available, sound)]
)

// Name says which instructions are in use.
func Name() string { return best.name }

// FastInt8 reports whether quantising makes products faster on this processor.
func FastInt8() bool { return best.fastInt8 }

// RoundUp returns the first multiple of unit that is at least n.
func RoundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// FloatMatrix is a K×N matrix with a bias for each column. K is a multiple of 4
// and N of Panel.
type FloatMatrix struct {
	K, N   int
	Values []float32 // see Index
	Bias   []float32
}

// Index returns the place in Values of a row and column.
func (m *FloatMatrix) Index(row, column int) int {
	return (column/Panel*m.K+row)*Panel + column%Panel
}

// Multiply sets c to a·m + bias. The rows of a are stride apart, and of c, m.N.
func (m *FloatMatrix) Multiply(c, a []float32, stride, rows int) {
	_, _ = a[(RoundUp(rows, TileRows)-1)*stride+m.K-1], c[RoundUp(rows, TileRows)*m.N-1]
	_, _ = m.Values[RoundUp(m.K, 4)*RoundUp(m.N, Panel)-1], m.Bias[m.N-1]
	for j := 0; j < m.N; j += best.floatColumns {
		best.mulFloat(c[j:], m.N, a, stride, RoundUp(rows, TileRows), m.K, m.Values[m.Index(0, j):], m.Bias[j:])
	}
}

// Softmax replaces each row of x, whose width is a multiple of Panel, by its
// powers of two over their sum. Callers fold log2(e) into the scores.
func Softmax(x []float32, width int) {
	_ = x[RoundUp(len(x), RoundUp(width, Panel))-1]
	best.softmax(x, width)
}

// GELU applies the exact, error-function form to x, a multiple of Panel long.
func GELU(x []float32) {
	_ = x[RoundUp(len(x), Panel)-1]
	best.gelu(x)
}

// AddNorm sets x to the layer norm of x+y. Only the first n values count; in the
// padding, all four slices hold zeros.
func AddNorm(x, y, gain, bias []float32, n int, epsilon float32) {
	last := RoundUp(len(x), Panel) - 1
	_, _, _, _ = x[last], y[last], gain[last], bias[last]
	best.addNorm(x, y, gain, bias, 1/float32(n), epsilon)
}
