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

// A neighbour's score is 0 for an unrelated fact and about 1 for a plain update.
const (
	leastScore  = 0.28 // below it, a neighbour is never read
	alwaysScore = 0.65 // above it, a neighbour need not stand out from the crowd
	// In a large scope something is always fairly near by chance. The neighbour
	// of this rank shows how near.
	crowdRank = 8
	// A pair costs up to four embeddings, so most writes read only the best
	// neighbour and one that runs it close. Others are read if they stand well
	// clear of the crowd, since one fact may retire several.
	usualPairs, mostPairs   = 2, 6
	usualMargin, wideMargin = 0.12, 0.25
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
	order := make([]int, len(near))
	for i, n := range near {
		words := overlap(stems, contentStems(split(n.Text)))
		meaning := (float64(n.Cosine) - scale.far) / (scale.near - scale.far)
		if math.IsNaN(meaning) {
			meaning = words
		}
		order[i], scores[i] = i, meaning+0.3*words
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	crowd := 0.0
	if len(order) >= crowdRank {
		crowd = scores[order[crowdRank-1]]
	}
	for rank, i := range order {
		need := crowd + wideMargin
		if rank < usualPairs && scores[order[0]]-scores[i] < usualMargin {
			need = min(crowd+usualMargin, alwaysScore)
		}
		if rank == mostPairs || scores[i] < max(need, leastScore) {
			return order[:rank]
		}
	}
	return order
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
