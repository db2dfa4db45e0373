// Package kernel is the arithmetic of a transformer: matrix products in float32
// and int8, attention, and the row operations between them. Each has a plain Go
// version and generated assembly, chosen at start-up, for NEON and for AVX2 and
// AVX-512, both with and without VNNI. The purego build tag leaves the assembly out.
//
// Kernels have no tails: callers pad rows to a multiple of TileRows and widths to
// a multiple of Panel or Block. A row's result never depends on the other rows.
// The exported functions check lengths, so that a mistake here cannot become a
// stray write in assembly.
package kernel

import "slices"

//go:generate go run -C gen . -dir ..

const (
	// TileRows is the fewest rows that a matrix product takes.
	TileRows = 4
	// Panel is the width of a strip of a float32 matrix.
	Panel = 32
	// Block is the span of the rotation that precedes quantising.
	Block = 128
)

// A set is one processor's kernels.
type set struct {
	name                string
	floatTile, int8Tile tile
	// fastInt8 says that int8 products beat float32 ones.
	fastInt8 bool

	// While a product works, it prefetches from ahead bytes after the start of its
	// weights; see tile.pace.
	mulFloat func(c []float32, ldc int, a []float32, lda, rows, k int, b, bias []float32, ahead, pace int)
	mulInt8  func(c []float32, ldc int, a []uint8, k int, steps []float32, codes []int8, columns []float32, ahead, pace int)

	transpose func(dst, src []float32, stride, rows int)
	weigh     func(scores []float32, keys int, scales []float32)
	mix       func(c []float32, ldc int, weights, values []float32, ldv, keys int, scales []float32)

	gelu    func(x []float32)
	addNorm func(x, y, gain, bias []float32, share, epsilon float32)
	rotate  func(dst, src, factors []float32) float32
	round   func(dst []uint8, src []float32, factor float32)
}

// A tile is the most sums that a product keeps in registers. One call makes its
// columns for all the rows, so it passes over the same weights once for each tile.
type tile struct{ rows, columns int }

// pace returns the bytes between a product's prefetches, of which it makes one for
// every two cache lines that it reads. At this pace the next call's weights arrive
// evenly over all the passes of this one. A burst would stall the core.
func (t tile) pace(rows int) int {
	const twoLines = 128
	passes := (rows + t.rows - 1) / t.rows
	return (twoLines + passes - 1) / passes
}

// Span is a range of a matrix's columns, whose ends are multiples of SpanUnit.
type Span struct{ From, To int }

// SpanUnit is a multiple of every tile's columns, and divides Block.
const SpanUnit = 64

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

// Multiply sets some columns of c to those of a·m + bias. The rows of c are stride apart.
func (m *FloatMatrix) Multiply(c []float32, stride int, a []float32, rows int, columns Span) {
	rows = RoundUp(rows, TileRows)
	end := RoundUp(columns.To, Panel)
	_, _ = a[rows*m.K-1], c[(rows-1)*stride+end-1]
	_, _ = m.Values[RoundUp(m.K, 4)*end-1], m.Bias[end-1]
	pace := best.floatTile.pace(rows)
	for j := columns.From; j < end; j += best.floatTile.columns {
		// Calls that share a panel each prefetch a part of the next.
		ahead := 4 * (Panel + j%Panel) * m.K
		best.mulFloat(c[j:], stride, a, m.K, rows, m.K, m.Values[m.Index(0, j):], m.Bias[j:], ahead, pace)
	}
}

// GELU applies the error-function form to x, a multiple of Block long.
func GELU(x []float32) {
	_ = x[RoundUp(len(x), Block)-1]
	best.gelu(x)
}

// AddNorm sets x to the layer norm of x+y. Only the first n values count; in the
// padding, all four slices hold zeros.
func AddNorm(x, y, gain, bias []float32, n int, epsilon float32) {
	last := RoundUp(len(x), Block) - 1
	_, _, _, _ = x[last], y[last], gain[last], bias[last]
	best.addNorm(x, y, gain, bias, 1/float32(n), epsilon)
}
