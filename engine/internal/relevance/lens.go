package relevance

import (
	_ "embed"
	"fmt"
	"math"
	"sync"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/internal/nn/transformer/safetensors"
)

// lensFile is written by training/relevance/lens.py.
//
//go:embed lens.safetensors
var lensFile []byte

const width = 384

// These take the place of Least for facts, where there is a lens to tell the two apart.
const (
	leastForAdvice  = 0.055
	leastForAnswers = 0.095
)

// Lens holds linear maps on the default embedder's vectors. The embedder puts a request
// near texts that resemble it; the lens turns it towards the facts that bear on it, such as
// from a dinner to an allergy.
type Lens struct {
	weight, bias []float32
	// Rule and Core tell the facts that belong in a profile.
	Rule, Core Probe
	// advice tells a request for advice or for work from a question of fact.
	advice Probe
}

// Probe is a logistic regression on a text's vector. Since it is linear, a search for the
// vectors nearest to Direction finds the facts that it rates highest.
type Probe struct {
	Direction   []float32 // of length 1
	scale, bias float64
}

// Probability rates a fact by its cosine to Direction.
func (p Probe) Probability(cosine float32) float64 {
	return 1 / (1 + math.Exp(-p.scale*float64(cosine)-p.bias))
}

// LensFor returns the lens of a store's model, or nil if it has none.
func LensFor(model embed.Model) (*Lens, error) {
	if model.Name != local.DefaultEmbedder || model.Width != width {
		return nil, nil
	}
	return builtInLens()
}

var builtInLens = sync.OnceValues(func() (*Lens, error) {
	lens, err := parseLens(lensFile)
	if err != nil {
		return nil, fmt.Errorf("the built-in lens is damaged; rebuild memstone: %w", err)
	}
	return lens, nil
})

func parseLens(data []byte) (*Lens, error) {
	file, err := safetensors.Parse(data)
	if err != nil {
		return nil, err
	}
	lens := &Lens{}
	lens.weight, err = floats(file, "lens.weight", width, width)
	if err != nil {
		return nil, err
	}
	lens.bias, err = floats(file, "lens.bias", width)
	if err != nil {
		return nil, err
	}
	lens.Rule, err = parseProbe(file, "rule")
	if err != nil {
		return nil, err
	}
	lens.Core, err = parseProbe(file, "core")
	if err != nil {
		return nil, err
	}
	lens.advice, err = parseProbe(file, "advice")
	return lens, err
}

func parseProbe(file *safetensors.File, name string) (Probe, error) {
	weight, err := floats(file, name+".weight", width)
	if err != nil {
		return Probe{}, err
	}
	bias, err := floats(file, name+".bias", 1)
	if err != nil {
		return Probe{}, err
	}
	scale := normalise(weight)
	return Probe{Direction: weight, scale: scale, bias: float64(bias[0])}, nil
}

func floats(file *safetensors.File, name string, shape ...int) ([]float32, error) {
	tensor, err := file.Tensor(name, shape...)
	if err != nil {
		return nil, err
	}
	return tensor.Floats()
}

// Turn returns the unit vector to search by for a request's own.
func (l *Lens) Turn(query []float32) []float32 {
	out := make([]float32, width)
	for i := range out {
		out[i] = l.bias[i] + dot(l.weight[i*width:], query)
	}
	normalise(out)
	return out
}

// dot multiplies two vectors of the lens's width. It keeps four sums, since with one each
// addition would wait for the last.
func dot(a, b []float32) float32 {
	x, y := (*[width]float32)(a), (*[width]float32)(b)
	var s0, s1, s2, s3 float32
	for i := 0; i <= width-4; i += 4 {
		s0 += x[i] * y[i]
		s1 += x[i+1] * y[i+1]
		s2 += x[i+2] * y[i+2]
		s3 += x[i+3] * y[i+3]
	}
	return s0 + s1 + s2 + s3
}

// LeastFor returns the relevance that a fact needs, for a request with a vector. Advice can
// go wrong for want of a fact that bears only faintly. A question of fact is better served by
// silence than by facts that merely resemble its answer.
func (l *Lens) LeastFor(query []float32) float64 {
	advice := l.advice.Probability(dot(query, l.advice.Direction))
	return advice*leastForAdvice + (1-advice)*leastForAnswers
}

// normalise scales a vector to length 1, and returns the length that it had.
func normalise(vector []float32) float64 {
	squares := 0.0
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	length := math.Sqrt(squares)
	for i := range vector {
		vector[i] /= float32(length)
	}
	return length
}
