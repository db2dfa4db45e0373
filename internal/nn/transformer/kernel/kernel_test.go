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

func TestMultiplyFloat(t *testing.T) {
	agree(t, 1e-4, odd, func(rng *rand.Rand, rows int) []float32 {
		m := FloatMatrix{K: 4 * (14 - rows), N: Panel * (1 + rows%3)}
		m.Values, m.Bias = noise(rng, m.K*m.N, 1), noise(rng, m.N, 1)
		stride, padded := m.K+rows, RoundUp(rows, TileRows)
		a, c := noise(rng, padded*stride, 1), guarded(make([]float32, padded*m.N))
		m.Multiply(c, a, stride, rows)

		want := m.Bias[m.N-1]
		for k := range m.K {
			want += a[(rows-1)*stride+k] * m.Values[m.Index(k, m.N-1)]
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
	agree(t, 1e-5, odd, func(rng *rand.Rand, rows int) []float32 {
		m := with(plain, func() Int8Matrix { m, _ := quantized(rng, Block*(1+rows%3), Block*(1+rows%2)); return m })
		padded := RoundUp(rows, TileRows)
		a, c := make([]uint8, padded*m.K), guarded(make([]float32, padded*m.N))
		for i := range a {
			// The extremes are what would saturate AVX2's 16-bit sums.
			a[i] = [...]uint8{255 * uint8(rng.IntN(2)), uint8(rng.IntN(256)), 255}[i/m.K%3]
		}
		m.Multiply(c, a, noise(rng, padded, 0.1), rows)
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
	m.Multiply(c, codes, []float32{Quantize(codes, make([]float32, k), row, ones), 0, 0, 0}, 1)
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
	agree(t, 0, odd, func(rng *rand.Rand, panels int) (out []float32) {
		src := make([]float32, panels*Panel)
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

func TestSoftmax(t *testing.T) {
	agree(t, 2e-6, odd, func(rng *rand.Rand, rows int) []float32 {
		width := Panel * (1 + rows%4)
		x := guarded(noise(rng, rows*width, float64(3*rows)))
		x[1], x[width-1] = -1e30, -1e30
		Softmax(x[:rows*width], width)
		return x
	})
}

func TestGELU(t *testing.T) {
	agree(t, 5e-6, odd, func(rng *rand.Rand, panels int) []float32 {
		x := guarded(noise(rng, 9*panels*Panel, float64(panels)))
		x[0], x[1], x[2] = 0, 1e30, -1e30
		GELU(x[:9*panels*Panel])
		return x
	})
}

func TestAddNorm(t *testing.T) {
	agree(t, 1e-5, []int{7, 31, 32, 33, 312, 384}, func(rng *rand.Rand, n int) []float32 {
		row := func() []float32 { return append(noise(rng, n, 2), make([]float32, RoundUp(n, Panel)-n)...) }
		x := guarded(row())
		AddNorm(x[:RoundUp(n, Panel)], row(), row(), row(), n, 1e-5)
		return x
	})
}

func BenchmarkMultiplyInt8(b *testing.B) {
	const rows = 48
	m, _ := quantized(rand.New(rand.NewPCG(1, 1)), 384, 1536)
	a, c, steps := make([]uint8, rows*m.K), make([]float32, rows*m.N), make([]float32, rows)
	for b.Loop() {
		m.Multiply(c, a, steps, rows)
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
