package main

import (
	"math"

	"github.com/memstone/memstone/engine/internal/relevance"
)

type example struct {
	x     []float64 // the first is 1
	label float64
}

func fit(trials []trial) relevance.Weights {
	var w relevance.Weights
	var byBasis [relevance.BasisCount][]example
	add := func(basis relevance.Basis, s sample) {
		features := s.Features.On(basis)
		byBasis[basis] = append(byBasis[basis], example{features[:], s.label})
	}
	var read []sample
	for _, t := range trials {
		if t.set.measuredOnly {
			continue
		}
		for _, s := range t.found {
			add(s.Basis, s)
			add(relevance.Vectors, s)
			if s.read {
				read = append(read, s)
			}
		}
		for _, s := range t.byWords {
			add(relevance.Words, s)
		}
	}
	for basis, examples := range byBasis {
		copy(w.Estimates[basis][:], regress(examples))
	}

	var facts, others []example
	for _, s := range read {
		e := example{[]float64{1, w.Estimate(s.Features, s.Basis), s.reading}, s.label}
		if s.Basis == relevance.LensFact {
			facts = append(facts, e)
		} else {
			others = append(others, e)
		}
	}
	copy(w.Facts[:], regress(facts))
	copy(w.Others[:], regress(others))
	return w
}

// regress is logistic regression by coordinate descent on centred features, with a small
// ridge that keeps features which say much the same from cancelling each other out.
func regress(examples []example) []float64 {
	const ridge, sweeps = 0.02, 300
	n := len(examples[0].x)
	means := make([]float64, n)
	for _, e := range examples {
		for j := 1; j < n; j++ {
			means[j] += e.x[j] / float64(len(examples))
		}
	}
	weights := make([]float64, n)
	odds := make([]float64, len(examples))
	for range sweeps {
		for j := range weights {
			gradient, curvature := ridge*weights[j], ridge
			for i, e := range examples {
				p, x := 1/(1+math.Exp(-odds[i])), e.x[j]-means[j]
				gradient += (p - e.label) * x
				curvature += p * (1 - p) * x * x
			}
			step := max(-1, min(1, -gradient/curvature))
			weights[j] += step
			for i, e := range examples {
				odds[i] += step * (e.x[j] - means[j])
			}
		}
	}
	for j := 1; j < n; j++ {
		weights[0] -= weights[j] * means[j]
	}
	return weights
}
