// Package logistic fits the logistic regressions that calibrate the judge and relevance.
package logistic

import "math"

// Example is one case to fit.
type Example struct {
	X     []float64 // the first is 1
	Label float64   // from 0 to 1
}

// Regress is logistic regression by coordinate descent on centred features, with a small
// ridge that keeps features which say much the same from cancelling each other out.
func Regress(examples []Example) []float64 {
	const ridge, sweeps = 0.02, 300
	n := len(examples[0].X)
	means := make([]float64, n)
	for _, e := range examples {
		for j := 1; j < n; j++ {
			means[j] += e.X[j] / float64(len(examples))
		}
	}
	weights := make([]float64, n)
	odds := make([]float64, len(examples))
	for range sweeps {
		for j := range weights {
			gradient, curvature := ridge*weights[j], ridge
			for i, e := range examples {
				p, x := 1/(1+math.Exp(-odds[i])), e.X[j]-means[j]
				gradient += (p - e.Label) * x
				curvature += p * (1 - p) * x * x
			}
			step := max(-1, min(1, -gradient/curvature))
			weights[j] += step
			for i, e := range examples {
				odds[i] += step * (e.X[j] - means[j])
			}
		}
	}
	for j := 1; j < n; j++ {
		weights[0] -= weights[j] * means[j]
	}
	return weights
}
