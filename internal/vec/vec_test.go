package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func random(rng *rand.Rand, width int) []float32 {
	v := make([]float32, width)
	for i := range v {
		v[i] = float32(rng.NormFloat64())
	}
	return v
}

// fill returns a table of n random codes. The first two are the extremes.
func fill(rng *rand.Rand, width, n int) (*Table[int8], []float32) {
	empty := NewTable[int8](Stride(width), nil)
	table, scales := empty.Grown(n, 0), make([]float32, n)
	for i := range scales {
		v := random(rng, width)
		if i < 2 {
			v = slices.Repeat([]float32{float32(2*i - 1)}, width)
		}
		scales[i], _ = Encode(v, table.Row(uint32(i)), make([]int8, Stride(width)))
	}
	return &table, scales
}

func TestKernelsMatchTheirTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, width := range []int{1, 3, 31, 63, 64, 65, 127, 383, 384, 385, 1537, MaxWidth - 1, MaxWidth} {
		n := 8
		if width < 400 {
			n = 2*pageRows + 3
		}
		table, scales := fill(rng, width, n)
		for _, count := range []int{1, 2, 3, 4, 5, 7, 33} {
			rows := []uint32{0, uint32(n - 1), 1}
			for len(rows) < count {
				rows = append(rows, rng.Uint32N(uint32(n)))
			}
			for query := range uint32(4) {
				want := make([]float32, count+1) // the last must stay untouched
				dotsGo(table.Row(query), scales[query], table.pages, scales, rows[:count], want)
				for _, k := range kernels {
					got := make([]float32, count+1)
					k.dots(table.Row(query), scales[query], table.pages, scales, rows[:count], got)
					if !slices.Equal(got, want) {
						t.Fatalf("%s, width %d: got %v, want %v", k.name, width, got, want)
					}
				}
			}
		}
	}
	for _, k := range kernels {
		if t.Log("checked", k.name); !k.works() {
			t.Errorf("%s fails its check at start-up", k.name)
		}
	}
	idleDots := func([]int8, float32, [][]int8, []float32, []uint32, []float32) {}
	idleSketchDots := func([]int8, float32, [][]int8, []float32, []uint32, []float32, int32) {}
	if (kernel{"", idleDots, sketchDotsGo}).works() || (kernel{"", dotsGo, idleSketchDots}).works() {
		t.Error("a kernel that does nothing passes the check at start-up")
	}
}

func TestEncodeKeepsTheDirection(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, width := range []int{1, 2, 7, 384, MaxWidth} {
		v := random(rng, width)
		coarse, fine := slices.Repeat([]int8{9}, Stride(width)), slices.Repeat([]int8{9}, Stride(width))
		scale, fineScale := Encode(v, coarse, fine)
		var norm, coarseError, fineError float64
		for _, x := range v {
			norm = math.Hypot(norm, float64(x))
		}
		for i, x := range append(v, make([]float32, len(coarse)-width)...) {
			c, unit := float64(coarse[i]), float64(x)/norm
			coarseError = math.Hypot(coarseError, unit-float64(scale)*c)
			fineError = math.Hypot(fineError, unit-float64(fineScale)*(c+float64(fine[i])/FineSteps))
		}
		if coarseError > 0.012 || fineError > 0.00005 {
			t.Errorf("width %d: errors of %g and %g", width, coarseError, fineError)
		}
	}
}

func TestVectorsWithoutDirection(t *testing.T) {
	for _, v := range [][]float32{{}, {0, 0}, {1, float32(math.NaN())}, {float32(math.Inf(-1)), 1}} {
		if scale, _ := Encode(v, make([]int8, 64), make([]int8, 64)); Valid(v) || scale != 0 {
			t.Errorf("%v is accepted", v)
		}
	}
}

func TestGrownSharesFullPages(t *testing.T) {
	data := make([]uint32, 2*(pageRows+1))
	data[2*pageRows] = 7
	old := NewTable(2, data)
	grown := old.Grown(3*pageRows, 5)
	if &grown.Row(0)[0] != &data[0] {
		t.Error("a full page was copied")
	}
	if got := [...]uint32{grown.Row(pageRows)[0], grown.Row(pageRows + 1)[0], grown.Row(3*pageRows - 1)[1]}; got != [...]uint32{7, 5, 5} {
		t.Errorf("kept and new rows hold %v", got)
	}
	if old.Len() != pageRows+1 || &old.Row(pageRows)[0] != &data[2*pageRows] {
		t.Error("the old table changed")
	}
}

func BenchmarkDots(b *testing.B) {
	table, scales := fill(rand.New(rand.NewPCG(3, 3)), 384, 512)
	rows, out := make([]uint32, 512), make([]float32, 512)
	for i := range rows {
		rows[i] = uint32(i)
	}
	for _, k := range kernels {
		b.Run(k.name, func(b *testing.B) {
			b.SetBytes(table.Bytes())
			for b.Loop() {
				k.dots(table.Row(2), 1, table.pages, scales, rows, out)
			}
		})
	}
}

func BenchmarkEncode(b *testing.B) {
	v, coarse, fine := random(rand.New(rand.NewPCG(4, 4)), 384), make([]int8, 384), make([]int8, 384)
	for b.Loop() {
		Encode(v, coarse, fine)
	}
}
