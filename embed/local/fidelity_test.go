package local_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/internal/nn/transformer/safetensors"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

// golden is what sentence-transformers gives; testdata/golden.py writes it.
type golden struct {
	Query   string
	Texts   []string
	Vectors map[string][][]byte // float16
	Scores  map[string][]float32
}

func readGolden(t *testing.T) (g golden) {
	if testing.Short() {
		t.Skip("runs real models")
	}
	data, err := os.ReadFile("testdata/golden.json")
	must(t, err)
	must(t, json.Unmarshal(data, &g))
	return g
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fromHalves(t *testing.T, raw []byte) []float32 {
	header := fmt.Sprintf(`{"v":{"dtype":"F16","shape":[%d],"data_offsets":[0,%d]}}`, len(raw)/2, len(raw))
	file, err := safetensors.Parse(append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), raw...))
	must(t, err)
	tensor, err := file.Tensor("v")
	must(t, err)
	vector, err := tensor.Floats()
	must(t, err)
	return vector
}

func cosine(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return ab / math.Sqrt(aa*bb)
}

// need downloads a model if it is not in the cache.
func need(t *testing.T, name string) {
	if local.Present(name, local.Options{}) != nil {
		_, err := local.Pull(t.Context(), name, local.Options{})
		testenv.Need(t, name, err)
	}
}

// eachPrecision runs check on a real model in float32 and in int8.
func eachPrecision(t *testing.T, name string, check func(t *testing.T, opts local.Options)) {
	for _, opts := range []local.Options{{Float32: true}, {}} {
		t.Run(fmt.Sprintf("%s/float32=%t", name, opts.Float32), func(t *testing.T) {
			need(t, name)
			check(t, opts)
		})
	}
}

func TestVectorsMatchSentenceTransformers(t *testing.T) {
	g := readGolden(t)
	for name, want := range g.Vectors {
		eachPrecision(t, name, func(t *testing.T, opts local.Options) {
			e, err := local.Open(t.Context(), name, opts)
			must(t, err)
			defer e.Close()
			vectors, err := e.Embed(t.Context(), embed.Passage, g.Texts)
			must(t, err)
			least, lowest := map[bool]float64{true: 0.99999, false: 0.995}[opts.Float32], 1.0
			for i, v := range vectors {
				similarity := cosine(v, fromHalves(t, want[i]))
				if lowest = min(lowest, similarity); !(similarity >= least) {
					t.Errorf("%.40q: cosine %.6f", g.Texts[i], similarity)
				}
			}
			t.Logf("lowest cosine %.7f", lowest)
		})
	}
}

func TestScoresMatchSentenceTransformers(t *testing.T) {
	g := readGolden(t)
	for name, want := range g.Scores {
		eachPrecision(t, name, func(t *testing.T, opts local.Options) {
			r, err := local.OpenReranker(t.Context(), name, opts)
			must(t, err)
			defer r.Close()
			scores, err := r.Rerank(t.Context(), g.Query, g.Texts)
			must(t, err)
			tolerance, largest := map[bool]float64{true: 0.002, false: 0.25}[opts.Float32], 0.0
			for i, score := range scores {
				difference := math.Abs(float64(score - want[i]))
				if largest = max(largest, difference); !(difference <= tolerance) {
					t.Errorf("%.40q: logit %g, want %g", g.Texts[i], score, want[i])
				}
			}
			t.Logf("largest difference %.4f", largest)
		})
	}
}

// The shapes of reranking, and of judging a write.
func BenchmarkRerank(b *testing.B) {
	r, err := local.OpenReranker(b.Context(), "", local.Options{})
	testenv.Need(b, local.DefaultReranker, err)
	defer r.Close()
	for _, pairs := range []int{4, 30} {
		passages := slices.Repeat([]string{"I moved to Tbilisi last spring, and I don't miss the winters."}, pairs)
		b.Run(fmt.Sprint(pairs, " pairs"), func(b *testing.B) {
			for b.Loop() {
				_, err := r.Rerank(b.Context(), "Where did I move?", passages)
				must(b, err)
			}
		})
	}
}
