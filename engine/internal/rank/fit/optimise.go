package main

import (
	"math"

	"github.com/memstone/memstone/engine/internal/rank"
)

// sample is the examples of one set.
type sample struct {
	set      *set
	examples []example
}

// example is a question with its candidates.
type example struct {
	relevant map[string]int
	hits     []candidate
}

type candidate struct {
	id      string
	right   bool
	signals rank.Values
	// factor is its decay and its mark-down as a repeat, which no weight changes.
	factor float64
}

func (c *candidate) score(weights *rank.Values) float64 {
	evidence, share := weights.Weigh(&c.signals)
	return evidence * (1 + share) * c.factor
}

const (
	steps = 200
	// A factor's weight is a share of the whole score, so it takes smaller steps.
	evidenceRate, factorRate, sharpnessRate = 0.08, 0.004, 0.02
	// shrinkage pulls towards 0 the weights that few examples speak for.
	shrinkage = 1e-4
)

// fit returns the weights under which right candidates are likeliest to come before wrong
// ones, starting from some others. Only order matters, so each set has a sharpness of its
// own by which its scores are multiplied. The first set's is 1, which sets the scale: there,
// a point makes a memory e times as likely to be right.
func fit(samples []sample, weights rank.Values) rank.Values {
	var weightSteps [rank.Signals]adam
	sharpnessSteps := make([]adam, len(samples))
	logSharpness := make([]float64, len(samples))
	shares := 0.0
	for _, s := range samples {
		shares += s.set.share
	}
	for step := range steps {
		pace := 1 - float64(step)/steps
		var slopes rank.Values
		for i, s := range samples {
			g := gradient{weights: &weights, sharpness: math.Exp(logSharpness[i])}
			for _, e := range s.examples {
				g.add(e.hits)
			}
			for signal, slope := range g.byWeight {
				slopes[signal] += slope * s.set.share / shares / float64(len(s.examples))
			}
			if i > 0 {
				logSharpness[i] -= pace * sharpnessRate * sharpnessSteps[i].next(g.byLogSharpness)
			}
		}
		for signal, spec := range rank.Specs {
			rate := evidenceRate
			if rank.Signal(signal) >= rank.FirstFactor {
				rate = factorRate
			}
			change := pace * rate * weightSteps[signal].next(slopes[signal]+shrinkage*weights[signal])
			weights[signal] = min(max(weights[signal]-change, spec.Least), spec.Most)
		}
	}
	for signal, weight := range weights {
		weights[signal] = math.Round(100*weight) / 100
	}
	return weights
}

// gradient sums the slopes of the loss over some examples. An example's loss is the mean,
// over its right candidates, of the softmax loss of that one among the wrong ones.
type gradient struct {
	weights   *rank.Values
	sharpness float64

	byWeight       rank.Values
	byLogSharpness float64
}

func (g *gradient) add(hits []candidate) {
	var evidence, share, odds [candidates]float64
	var rights, wrongOdds float64
	for i := range hits {
		c := &hits[i]
		evidence[i], share[i] = g.weights.Weigh(&c.signals)
		odds[i] = math.Exp(g.sharpness * evidence[i] * (1 + share[i]) * c.factor)
		if c.right {
			rights++
		} else {
			wrongOdds += odds[i]
		}
	}
	if rights == 0 {
		return
	}
	perWrongOdds := 0.0
	for i := range hits {
		if hits[i].right {
			perWrongOdds += 1 / (odds[i] + wrongOdds)
		}
	}
	for i := range hits {
		c := &hits[i]
		byScore := odds[i] * perWrongOdds
		if c.right {
			byScore = -wrongOdds / (odds[i] + wrongOdds)
		}
		slope := byScore / rights * g.sharpness * c.factor
		g.byLogSharpness += slope * evidence[i] * (1 + share[i])
		for s := range rank.FirstFactor {
			g.byWeight[s] += slope * (1 + share[i]) * c.signals[s]
		}
		for s := rank.FirstFactor; s < rank.Signals; s++ {
			g.byWeight[s] += slope * evidence[i] * c.signals[s]
		}
	}
}

// adam turns the slopes of one parameter into steps of about unit size (Kingma and Ba).
type adam struct{ mean, square, steps float64 }

func (a *adam) next(slope float64) float64 {
	const meanMemory, squareMemory = 0.9, 0.99
	a.steps++
	a.mean = meanMemory*a.mean + (1-meanMemory)*slope
	a.square = squareMemory*a.square + (1-squareMemory)*slope*slope
	mean := a.mean / (1 - math.Pow(meanMemory, a.steps))
	square := a.square / (1 - math.Pow(squareMemory, a.steps))
	return mean / (math.Sqrt(square) + 1e-12)
}
