package judge

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/memstone/memstone/internal/lang"
)

// Neighbour is a current fact that search found near a new one.
type Neighbour struct {
	Text string
	// Cosine is its similarity to the new fact, or NaN if that is unknown.
	Cosine float32
}

// Candidate is a neighbour that deserves the model.
type Candidate struct {
	Index int // among the neighbours
	// Nearness is 0 for an unrelated fact and about 1 for a plain update.
	Nearness float64
}

const (
	maxCandidates = 16
	maxNames      = 8
	// A neighbour that is less near than this is never read.
	leastNearness = 0.01
	// What shared words, and a shared name, add to nearness in meaning.
	wordsWeight = 0.8
	nameWeight  = 0.1
)

// cosineRange places an embedder's cosines: far is typical of unrelated facts
// and near of an update. Facts in two languages score lower by across.
type cosineRange struct{ far, near, across float64 }

var cosineRanges = map[string]cosineRange{
	"granite-embedding-107m-multilingual": {far: 0.58, near: 0.92, across: 0.18},
}

// Cosines of other models are read as if unrelated facts scored low, which
// errs towards reading a pair.
var unknownRange = cosineRange{far: 0.15, near: 0.80}

// Select returns the neighbours that deserve the model, the nearest first. model
// names the embedder that gave the cosines.
func Select(text, model string, near []Neighbour) []Candidate {
	stems, names := contentStems(split(text)), Names(text)
	scale := rangeOf(model, near)
	var candidates []Candidate
	for i, n := range near {
		words := overlap(stems, contentStems(split(n.Text)))
		cosine := float64(n.Cosine)
		if lang.Cyrillic(n.Text) != lang.Cyrillic(text) {
			cosine += scale.across
		}
		meaning := (cosine - scale.far) / (scale.near - scale.far)
		if math.IsNaN(meaning) {
			meaning = words
		}
		nearness := meaning + wordsWeight*words
		if slices.ContainsFunc(Names(n.Text), func(name string) bool { return slices.Contains(names, name) }) {
			nearness += nameWeight
		}
		if nearness >= leastNearness {
			candidates = append(candidates, Candidate{Index: i, Nearness: nearness})
		}
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cmp.Compare(b.Nearness, a.Nearness) })
	return candidates[:min(len(candidates), maxCandidates)]
}

// Names returns the search terms of the first few names and identifiers in a text.
// A sentence's first word counts, since a fact often starts with a name.
func Names(text string) []string {
	var names []string
	for _, w := range split(text) {
		if w.capital && w.isContent() && !slices.Contains(names, w.stem) && len(names) < maxNames {
			names = append(names, w.stem)
		}
	}
	for _, identifier := range slices.Sorted(maps.Keys(lang.Identifiers(text))) {
		if !slices.Contains(names, identifier) && len(names) < maxNames {
			names = append(names, identifier)
		}
	}
	return names
}

// rangeOf returns the model's range. For an unknown model with crowded
// cosines, the farthest of a full set of neighbours shows where far is.
func rangeOf(model string, near []Neighbour) cosineRange {
	for name, known := range cosineRanges {
		if strings.Contains(model, name) {
			return known
		}
	}
	var cosines []float64
	for _, n := range near {
		if c := float64(n.Cosine); !math.IsNaN(c) {
			cosines = append(cosines, c)
		}
	}
	if len(cosines) < 8 || slices.Min(cosines) <= unknownRange.far {
		return unknownRange
	}
	far := min(slices.Min(cosines), 0.75)
	return cosineRange{far: far, near: far + 0.75*(1-far)}
}
