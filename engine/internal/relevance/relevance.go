// Package relevance answers "does this memory bear on this request?" with a probability
// that means the same from one query to the next.
//
// Estimate works from what the ranking already knows. Model reads the request beside the
// memory, and Revise weighs its reading against the estimate. The weights of both are in
// weights.go, which the program in fit/ writes.
package relevance

import (
	"math"

	"github.com/memstone/memstone/engine/internal/rank"
)

// Least is the relevance below which a memory is left out. It is low because a missing
// memory costs more than a needless one.
const Least = 0.06

// Basis says which evidence there is for a memory, and so which weights apply.
type Basis int

// The bases.
const (
	Words      Basis = iota // no vectors
	Vectors                 // those of any embedder
	LensFact                // the default embedder's and the lens, for a fact
	LensOther               // the same for a turn, a passage or a row
	BasisCount              // how many there are
)

// The features of an estimate. The best ones are taken over all of a query's hits: a turn
// or a passage often matters because its neighbour matches.
const (
	bias = iota
	turned
	cosine
	excess
	share
	place
	bestTurned
	bestCosine
	bestExcess
	bestShare
	crowd
	featureCount
)

// Features are what an estimate is a weighted sum of.
type Features [featureCount]float64

// FeaturesOf returns the features of each of a query's hits.
func FeaturesOf(hits []rank.Evidence) []Features {
	var best rank.Evidence
	for _, e := range hits {
		best.Turned = max(best.Turned, e.Turned)
		best.Cosine = max(best.Cosine, e.Cosine)
		best.Excess = max(best.Excess, e.Excess)
		best.Share = max(best.Share, e.Share)
	}
	alike := lookAlikes(hits, best.Turned)
	all := make([]Features, len(hits))
	for i, e := range hits {
		all[i] = Features{
			bias:       1,
			turned:     e.Turned,
			cosine:     e.Cosine,
			excess:     e.Excess,
			share:      e.Share,
			place:      math.Log1p(float64(e.Place)),
			bestTurned: best.Turned,
			bestCosine: best.Cosine,
			bestExcess: best.Excess,
			bestShare:  best.Share,
			crowd:      math.Log(alike),
		}
	}
	return all
}

// lookAlikes counts, softly, the hits that the lens finds as near as the best. Where none
// stands out, most often none bears.
func lookAlikes(hits []rank.Evidence, best float64) float64 {
	const sharpness = 30
	count := 0.0
	for _, e := range hits {
		count += math.Exp(sharpness * (e.Turned - best))
	}
	return max(count, 1)
}

// On returns the features that a basis may use, with the others at 0. A cosine means
// something by itself only for the embedder that the weights were fitted with.
func (f Features) On(basis Basis) Features {
	switch basis {
	case Words:
		return Features{bias: f[bias], share: f[share], place: f[place], bestShare: f[bestShare]}
	case Vectors:
		for _, feature := range []int{turned, cosine, bestTurned, bestCosine, crowd} {
			f[feature] = 0
		}
	}
	return f
}

// Revision holds a constant, the weight of an estimate, and that of the model's reading.
type Revision [3]float64

// Weights turn evidence into log-odds.
type Weights struct {
	Estimates [BasisCount]Features
	// The model knows facts best, so its reading counts for more there.
	Facts, Others Revision
}

// Estimate returns the log-odds that a memory bears on the query, by its features alone.
func (w *Weights) Estimate(f Features, basis Basis) float64 {
	sum := 0.0
	for i, weight := range w.Estimates[basis] {
		sum += weight * f[i]
	}
	return sum
}

// Revise returns the log-odds once the model has read the memory.
func (w *Weights) Revise(estimate float64, basis Basis, reading float64) float64 {
	r := w.Facts
	if basis == LensOther {
		r = w.Others
	}
	return r[0] + r[1]*estimate + r[2]*reading
}

// timelyOdds is what being from the time that the query names adds to the log-odds.
// "What did I do yesterday?" shares no meaning with its answers.
const timelyOdds = 1.5

// Probability turns log-odds into a relevance, adding what no model can see or may overrule.
func Probability(odds float64, e rank.Evidence) float64 {
	if e.Timely {
		odds += timelyOdds
	}
	p := 1 / (1 + math.Exp(-odds))
	// A memory that holds every word asked for is never left out.
	if e.Share > 0.99 {
		return max(p, 4*Least)
	}
	return p
}
