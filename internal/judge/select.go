package judge

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Neighbour is a current fact that search found near a new one.
type Neighbour struct {
	Text string
	// Cosine is its similarity to the new fact, or NaN if that is unknown.
	Cosine float32
}

const (
	// A pair costs about four embeddings, so most writes read few.
	usualPairs = 2
	// Neighbours that are as near as the best are read too, since one fact
	// may retire several.
	mostPairs = 6
)

// cosineRange places an embedder's cosines: far is typical of unrelated facts
// and near of an update.
type cosineRange struct{ far, near float64 }

var cosineRanges = map[string]cosineRange{
	"granite-embedding-107m-multilingual": {0.58, 0.92},
}

// Cosines of other models are read as if unrelated facts scored low, which
// errs towards reading a pair.
var unknownRange = cosineRange{0.15, 0.80}

// Select returns the indexes of the neighbours that deserve the model, the
// most promising first. model names the embedder that gave the cosines.
func Select(text, model string, near []Neighbour) []int {
	stems := contentStems(split(text))
	scale := rangeOf(model, near)
	scores := make([]float64, len(near))
	var picked []int
	for i, n := range near {
		words := overlap(stems, contentStems(split(n.Text)))
		meaning := (float64(n.Cosine) - scale.far) / (scale.near - scale.far)
		if math.IsNaN(meaning) {
			meaning = words
		}
		scores[i] = meaning + 0.3*words
		if scores[i] >= 0.35 {
			picked = append(picked, i)
		}
	}
	slices.SortStableFunc(picked, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	for rank, i := range picked {
		behind := scores[picked[0]] - scores[i]
		if rank == mostPairs || rank >= usualPairs && (behind > 0.25 || scores[i] < 0.95) {
			return picked[:rank]
		}
	}
	return picked
}

// rangeOf returns the model's range. For an unknown model with crowded
// cosines, the farthest of a full set of neighbours shows where far is.
func rangeOf(model string, near []Neighbour) cosineRange {
	for name, known := range cosineRanges {
		if strings.Contains(model, name) {
			return known
		}
	}
	least, count := 1.0, 0
	for _, n := range near {
		if c := float64(n.Cosine); !math.IsNaN(c) {
			least, count = min(least, c), count+1
		}
	}
	if count < 8 || least <= unknownRange.far {
		return unknownRange
	}
	far := min(least, 0.75)
	return cosineRange{far, far + 0.75*(1-far)}
}
