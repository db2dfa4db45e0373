package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSketchKernelsMatchTheirTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for _, width := range []int{1, 128, 129, 384, 1537, MaxWidth} {
		n, stride := 8, SketchStride(width)
		if width < 400 {
			n = 2*pageRows + 3
		}
		// The first row and the first two codes are the extremes.
		data, scales := slices.Repeat([]int8{-1}, n*stride), make([]float32, n)
		for i := stride; i < len(data); i++ {
			data[i] = int8(rng.Uint32())
		}
		for i := range scales {
			scales[i] = rng.Float32()
		}
		table := NewTable(stride, data)
		codes, _ := fill(rng, 2*stride, 4)
		for _, count := range []int{1, 2, 7, 8, 9, 33} {
			rows := []uint32{0, uint32(n - 1)}
			for len(rows) < count {
				rows = append(rows, rng.Uint32N(uint32(n)))
			}
			for query := range uint32(4) {
				offset := rng.Int32N(2000) - 1000
				want := make([]float32, count+1) // the last must stay untouched
				sketchDotsGo(codes.Row(query), 0.3, table.pages, scales, rows[:count], want, offset)
				for _, k := range kernels {
					got := make([]float32, count+1)
					k.sketchDots(codes.Row(query), 0.3, table.pages, scales, rows[:count], got, offset)
					if !slices.Equal(got, want) {
						t.Fatalf("%s, width %d: got %v, want %v", k.name, width, got, want)
					}
				}
			}
		}
	}
}

// sketchMiss returns by how many of its stated errors a sketch misses the cosine of two vectors.
func sketchMiss(stored, query []float32) float64 {
	codes := NewTable(Stride(len(stored)), make([]int8, 3*Stride(len(stored))))
	storedScale, _ := Encode(stored, codes.Row(0), codes.Row(2))
	queryScale, _ := Encode(query, codes.Row(1), codes.Row(2))
	var cosine, estimate [1]float32
	Dots(codes.Row(1), queryScale, &codes, []float32{storedScale}, []uint32{0}, cosine[:])

	var p Probe
	sketches := NewTable(SketchStride(len(stored)), make([]int8, SketchStride(len(stored))))
	sketchScale := p.Sketch(codes.Row(0), storedScale, sketches.Row(0))
	p.Aim(codes.Row(1), queryScale)
	p.Dots(&sketches, []float32{sketchScale}, []uint32{0}, estimate[:])
	return float64((estimate[0] - cosine[0]) / p.Error(cosine[0]))
}

func TestSketchesMissByWhatTheyState(t *testing.T) {
	shapes := map[string]func(v []float32){
		"even":          func([]float32) {},
		"one huge axis": func(v []float32) { v[len(v)-1] = float32(math.Sqrt(float64(len(v)))) },
		"all positive": func(v []float32) {
			for i := range v {
				v[i] += 2
			}
		},
	}
	for name, shape := range shapes {
		rng := rand.New(rand.NewPCG(6, 6))
		for _, width := range []int{48, 128, 300, 384, 768, 1024, 1536} {
			for _, noise := range []float32{0.2, 1, 5} {
				const pairs = 300
				var sum, squares float64
				for range pairs {
					stored, query := random(rng, width), random(rng, width)
					shape(stored)
					for i := range query {
						query[i] = stored[i] + noise*query[i]
					}
					miss := sketchMiss(stored, query)
					sum += miss
					squares += miss * miss
				}
				if bias, spread := sum/pairs, math.Sqrt(squares/pairs); math.Abs(bias) > 0.4 || spread > 1.3 {
					t.Errorf("%s, width %d, noise %v: a bias of %.2f errors, and a spread of %.2f", name, width, noise, bias, spread)
				}
			}
		}
	}
}

func BenchmarkAim(b *testing.B) {
	table, scales := fill(rand.New(rand.NewPCG(7, 7)), 384, 3)
	var p Probe
	for b.Loop() {
		p.Aim(table.Row(2), scales[2])
	}
}
