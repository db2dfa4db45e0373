package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// guard fills the slack after an output, where no kernel may write.
const guard = -12345

func noise(rng *rand.Rand, n int, spread float64) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(rng.NormFloat64() * spread)
	}
	return x
}

func guarded(x []float32) []float32 {
	return append(slices.Clone(x), slices.Repeat([]float32{guard}, 64)...)
}

// with runs f as if s were the best set.
func with[T any](s set, f func() T) T {
	defer func(was set) { best = was }(best)
	best = s
	return f()
}

func near(t *testing.T, got, want []float32, tolerance float32) {
	t.Helper()
	for i := range want {
		if !(abs(got[i]-want[i]) <= tolerance*max(1, abs(want[i]))) {
			t.Fatalf("value %d of %d is %g, want %g", i, len(want), got[i], want[i])
		}
	}
}

// agree checks that every set gives what the Go twins give, on each size.
func agree(t *testing.T, tolerance float32, sizes []int, run func(rng *rand.Rand, size int) []float32) {
	for _, s := range available {
		t.Run(s.name, func(t *testing.T) {
			for _, size := range sizes {
				once := func() []float32 { return run(rand.New(rand.NewPCG(1, uint64(size))), size) }
				near(t, with(s, once), with(plain, once), tolerance)
			}
		})
	}
}

var odd = []int{1, 2, 3, 5, 7, 13}

// heights take every size of tile, alone and after the others.
var heights = []int{1, 7, 9, 13, 18, 21, 33}

func TestMultiplyFloat(t *testing.T) {
	agree(t, 1e-4, heights, func(rng *rand.Rand, rows int) []float32 {
		m := FloatMatrix{K: 4 * (34 - rows), N: SpanUnit * (1 + rows%3)}
		m.Values, m.Bias = noise(rng, m.K*m.N, 1), noise(rng, m.N, 1)
		padded := RoundUp(rows, TileRows)
		a, c := noise(rng, padded*m.K, 1), guarded(make([]float32, padded*m.N))
		m.Multiply(c, m.N, a, rows, Span{From: SpanUnit * (rows % 3 / 2), To: m.N})

		want := m.Bias[m.N-1]
		for k := range m.K {
			want += a[(rows-1)*m.K+k] * m.Values[m.Index(k, m.N-1)]
		}
		near(t, c[rows*m.N-1:], []float32{want}, 1e-4)
		return c
	})
}

// quantized returns a random matrix and its columns before quantising.
func quantized(rng *rand.Rand, k, n int) (m Int8Matrix, columns [][]float32) {
	m = NewInt8Matrix(k, n)
	for j := range n {
		columns = append(columns, noise(rng, k, float64(j%5)/10))
		m.SetColumn(j, slices.Clone(columns[j]), slices.Repeat([]float32{1}, k), float32(j%3))
	}
	return m, columns
}

func TestMultiplyInt8(t *testing.T) {
	agree(t, 1e-5, heights, func(rng *rand.Rand, rows int) []float32 {
		m := with(plain, func() Int8Matrix { m, _ := quantized(rng, Block*(1+rows%3), Block*(1+rows%2)); return m })
		padded := RoundUp(rows, TileRows)
		a, c := make([]uint8, padded*m.K), guarded(make([]float32, padded*m.N))
		for i := range a {
			// The extremes are what would saturate AVX2's 16-bit sums.
			a[i] = [...]uint8{255 * uint8(rng.IntN(2)), uint8(rng.IntN(256)), 255}[i/m.K%3]
		}
		m.Multiply(c, m.N, a, noise(rng, padded, 0.1), rows, Span{From: SpanUnit * (rows % 3 / 2), To: m.N})
		return c
	})
}

func TestWeightsCannotSaturate(t *testing.T) {
	m, _ := quantized(rand.New(rand.NewPCG(2, 2)), 3*Block, 4*Block)
	for pair := range slices.Chunk(m.Codes, 2*4*strip) {
		for i := 0; i < 4*strip; i += 2 {
			w := func(at int) float32 { return float32(pair[i+at]) }
			if sum := groupSum(w(0), w(1), w(4*strip), w(4*strip+1)); sum*255 > math.MaxInt16 {
				t.Fatalf("a group of weights sums to %g", sum)
			}
		}
	}
}

func TestQuantizedProductIsCloseDespiteAnOutlier(t *testing.T) {
	const k, n = 3 * Block, Block
	rng := rand.New(rand.NewPCG(3, 3))
	m, columns := quantized(rng, k, n)
	row, ones := noise(rng, k, 1), slices.Repeat([]float32{1}, k)
	row[77] = 50
	codes, c := make([]uint8, TileRows*k), make([]float32, TileRows*n)
	m.Multiply(c, m.N, codes, []float32{Quantize(codes, make([]float32, k), row, ones), 0, 0, 0}, 1, Span{To: n})
	var wrong, whole float64
	for j, column := range columns {
		want := float32(j % 3)
		for i, w := range column {
			want += w * row[i]
		}
		wrong, whole = math.Hypot(wrong, float64(c[j]-want)), math.Hypot(whole, float64(want))
	}
	if !(wrong < 0.02*whole) {
		t.Errorf("the relative error is %g", wrong/whole)
	}
}

func TestRotate(t *testing.T) {
	agree(t, 1e-4, odd, func(rng *rand.Rand, blocks int) []float32 {
		n := blocks * Block
		dst := guarded(make([]float32, n))
		peak := rotate(dst, noise(rng, n, 1), noise(rng, n, 1))
		return append(dst, peak)
	})
}

func TestRound(t *testing.T) {
	agree(t, 0, odd, func(rng *rand.Rand, blocks int) (out []float32) {
		src := make([]float32, blocks*Block)
		for i := range src {
			src[i] = (float32(rng.IntN(255)-127) + 0.9*(rng.Float32()-0.5)) / 3
		}
		codes := make([]uint8, len(src)+64)
		best.round(codes, src, 3)
		for _, code := range codes {
			out = append(out, float32(code))
		}
		return out
	})
}

// attention is the textbook's, for one value of one query.
func attention(h Head, query, column int) float32 {
	var sum, total float64
	for key := range h.Tokens {
		var score float64
		for j := range h.Width {
			score += float64(h.Queries[query*h.Stride+j]) * float64(h.Keys[key*h.Stride+j])
		}
		sum += math.Exp2(score) * float64(h.Values[key*h.Stride+column])
		total += math.Exp2(score)
	}
	return float32(sum / total)
}

func TestAttend(t *testing.T) {
	agree(t, 1e-4, []int{1, 2, 7, 16, 17, 32, 33, 62, 75}, func(rng *rand.Rand, tokens int) []float32 {
		h := Head{Width: Panel * (1 + tokens%2), Tokens: tokens}
		h.Stride = h.Width + tokens
		// What follows a text, and what is left in the scratch, must not show.
		poison := func(n int) []float32 { return slices.Repeat([]float32{float32(math.NaN())}, n) }
		part := func() []float32 {
			return append(noise(rng, tokens*h.Stride, float64(1+tokens%3)/2), poison(SpareRows*h.Stride)...)
		}
		h.Queries, h.Keys, h.Values = part(), part(), part()
		stride := h.Width + 5
		out := slices.Repeat([]float32{guard}, (tokens+SpareRows)*stride)
		Attend(out, stride, h, tokens, poison(h.Scratch()))
		near(t, out[(tokens-1)*stride+h.Width-1:], []float32{attention(h, tokens-1, h.Width-1), guard}, 1e-4)
		near(t, out[tokens*stride:], slices.Repeat([]float32{guard}, SpareRows*stride), 0)

		first := make([]float32, h.Width)
		Attend(first, stride, h, 1, poison(h.Scratch()))
		near(t, first, out[:h.Width], 0)
		return out
	})
}

func TestGELU(t *testing.T) {
	agree(t, 5e-6, odd, func(rng *rand.Rand, blocks int) []float32 {
		x := guarded(noise(rng, 9*blocks*Block, float64(blocks)))
		x[0], x[1], x[2] = 0, 1e30, -1e30
		GELU(x[:9*blocks*Block])
		return x
	})
}

func TestAddNorm(t *testing.T) {
	agree(t, 1e-5, []int{7, 127, 128, 129, 312, 384}, func(rng *rand.Rand, n int) []float32 {
		row := func() []float32 { return append(noise(rng, n, 2), make([]float32, RoundUp(n, Block)-n)...) }
		x := guarded(row())
		AddNorm(x[:RoundUp(n, Block)], row(), row(), row(), n, 1e-5)
		return x
	})
}

func BenchmarkMultiplyInt8(b *testing.B) {
	const rows = 48
	m, _ := quantized(rand.New(rand.NewPCG(1, 1)), 384, 1536)
	a, c, steps := make([]uint8, rows*m.K), make([]float32, rows*m.N), make([]float32, rows)
	for b.Loop() {
		m.Multiply(c, m.N, a, steps, rows, Span{To: m.N})
	}
	b.ReportMetric(float64(b.N)*rows*float64(m.K*m.N)/float64(b.Elapsed()), "GMAC/s")
}

func TestOnlyAFaultySetIsUnsound(t *testing.T) {
	for _, s := range available {
		if !sound(s) {
			t.Errorf("%s fails its trial", s.name)
		}
		s.gelu = func([]float32) {}
		if sound(s) {
			t.Errorf("%s passes with no GELU", s.name)
		}
	}
}
