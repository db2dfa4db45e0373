package kernel

import "math"

// Quantising rounds a row to 255 even steps, so one huge value, which BERT's
// activations often have, would flatten all the others. Both sides of a product
// are therefore first turned by the same Hadamard matrix. That keeps every dot
// product and spreads an outlier over a Block.

const (
	strip = 16  // columns stored together
	zero  = 128 // the activation code for 0
	// groupLimit bounds a group of weights. AVX2 has no 32-bit byte product, and
	// its 16-bit sums saturate. If the positive weights that share a sum add up
	// to at most 128, and so do the negative, 255 × 128 fits. A sum can then take
	// four products, not two, which saves a quarter of the multiplying
	// instructions, and every processor gets the same integers. Rounding four
	// weights adds at most 2.
	groupLimit = 126
)

// Int8Matrix is a quantised K×N matrix with a bias for each column. K and N are
// multiples of Block.
type Int8Matrix struct {
	K, N int
	// Codes is [N/strip][K/4][strip][4]: four rows of a column lie together, as
	// the byte dot-product instructions want.
	Codes []int8
	// Columns is [N/strip][3][strip]: each column's step, its bias, and the bits
	// of the int32 that cancels what a row of zero codes sums to against it.
	Columns []float32
}

// ColumnValues is the length of Columns for each column.
const ColumnValues = 3

// NewInt8Matrix returns a matrix of zeros.
func NewInt8Matrix(k, n int) Int8Matrix {
	return Int8Matrix{K: k, N: n, Codes: make([]int8, k*n), Columns: make([]float32, ColumnValues*n)}
}

// SetColumn stores weights×factors as column j, and overwrites weights. The
// factors must be the inverses of those that Quantize will be given.
func (m *Int8Matrix) SetColumn(j int, weights, factors []float32, bias float32) {
	weights = weights[:m.K]
	rotate(weights, weights, factors)
	var peak float32
	for k := 0; k < m.K; k += 8 {
		w := weights[k : k+8]
		peak = max(peak, groupSum(w[0], w[1], w[4], w[5]), groupSum(w[2], w[3], w[6], w[7]))
	}
	step, factor := stepFor(peak, groupLimit)
	codes, sum := m.Codes[j/strip*strip*m.K+j%strip*4:], 0
	for k, w := range weights {
		code := int(w*factor+zero+0.5) - zero
		codes[k/4*4*strip+k%4], sum = int8(code), sum+code
	}
	column := m.Columns[j/strip*strip*ColumnValues+j%strip:]
	// The rotation is not normalised: the two together multiply by Block.
	column[0], column[strip], column[2*strip] = step/Block, bias, startFor(sum)
}

// startFor returns the third value of a column whose codes have the given sum.
func startFor(sum int) float32 { return math.Float32frombits(uint32(-zero * sum)) }

// groupSum returns the larger of the positive and the negative values' totals.
func groupSum(a, b, c, d float32) float32 {
	return (abs(a) + abs(b) + abs(c) + abs(d) + abs(a+b+c+d)) / 2
}

func stepFor(peak, codes float32) (step, inverse float32) {
	if peak < 1e-30 {
		return 0, 0
	}
	return peak / codes, codes / peak
}

func rotate(dst, src, factors []float32) float32 {
	last := RoundUp(len(src), Block) - 1
	_, _, _ = dst[last], src[last], factors[last]
	return best.rotate(dst, src, factors)
}

// Quantize fills codes from row×factors and returns what one step is worth. The
// scratch row is overwritten.
func Quantize(codes []uint8, scratch, row, factors []float32) float32 {
	step, factor := stepFor(rotate(scratch, row, factors), zero-1)
	_ = codes[len(row)-1]
	best.round(codes, scratch[:len(row)], factor)
	return step
}

// Multiply sets some columns of c to those of a·m + bias, where a and steps come
// from Quantize. The rows of c are stride apart.
func (m *Int8Matrix) Multiply(c []float32, stride int, a []uint8, steps []float32, rows int, columns Span) {
	rows = RoundUp(rows, TileRows)
	end := RoundUp(columns.To, SpanUnit)
	_, _ = a[rows*m.K-1], c[(rows-1)*stride+end-1]
	_, _ = m.Codes[RoundUp(m.K, Block)*end-1], m.Columns[ColumnValues*end-1]
	width, pace := best.int8Tile.columns, best.int8Tile.pace(rows)
	for j := columns.From; j < end; j += width {
		best.mulInt8(c[j:], stride, a, m.K, steps[:rows], m.Codes[j*m.K:], m.Columns[j*ColumnValues:], width*m.K, pace)
	}
}
