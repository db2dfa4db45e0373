package main

import (
	"github.com/memstone/memstone/engine/internal/logistic"
	"github.com/memstone/memstone/engine/internal/relevance"
)

func fit(trials []trial) relevance.Weights {
	var w relevance.Weights
	var byBasis [relevance.BasisCount][]logistic.Example
	add := func(basis relevance.Basis, s sample) {
		features := s.Features.On(basis)
		byBasis[basis] = append(byBasis[basis], logistic.Example{X: features[:], Label: s.label})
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
		copy(w.Estimates[basis][:], logistic.Regress(examples))
	}

	var facts, others []logistic.Example
	for _, s := range read {
		e := logistic.Example{X: []float64{1, w.Estimate(s.Features, s.Basis), s.reading}, Label: s.label}
		if s.Basis == relevance.LensFact {
			facts = append(facts, e)
		} else {
			others = append(others, e)
		}
	}
	copy(w.Facts[:], logistic.Regress(facts))
	copy(w.Others[:], logistic.Regress(others))
	return w
}
