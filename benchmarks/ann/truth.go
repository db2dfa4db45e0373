package ann

import (
	"math"
	"slices"

	"github.com/viterin/vek/vek32"

	"github.com/memstone/memstone/internal/match"
)

// K is how many neighbours are asked for.
const K = 10

// Truth knows the nearest vectors to each query. It finds them in float32, with
// none of the code under test.
type Truth struct {
	set   Set
	allow *match.Set
	best  [][]float32 // each query's highest cosines, ascending
}

// NewTruth compares every query with every vector in allow. A nil allow admits all.
func NewTruth(set Set, allow *match.Set) Truth {
	t := Truth{set, allow, make([][]float32, len(set.Queries))}
	const block = 128 // vectors that stay in the cache while all queries pass
	for first := 0; first < len(set.Base); first += block {
		for q, query := range set.Queries {
			for id := first; id < min(first+block, len(set.Base)); id++ {
				if t.admits(uint32(id)) {
					t.best[q] = keepBest(t.best[q], vek32.Dot(query, set.Base[id]))
				}
			}
		}
	}
	return t
}

func (t Truth) admits(id uint32) bool {
	return uint(id) < uint(len(t.set.Base)) && (t.allow == nil || t.allow.Has(id))
}

func keepBest(best []float32, cosine float32) []float32 {
	switch {
	case len(best) < K:
		best = append(best, cosine)
	case cosine > best[0]:
		best[0] = cosine
	default:
		return best
	}
	slices.Sort(best)
	return best
}

// Recall returns the share of the true neighbours that are among the first K
// answers to each query. A vector that ties with the last of them counts as one.
func (t Truth) Recall(answers [][]uint32) float64 {
	found, all := 0, 0
	for q, best := range t.best {
		all += len(best)
		ids := answers[q][:min(K, len(answers[q]))]
		for i, id := range ids {
			if t.admits(id) && !slices.Contains(ids[:i], id) && vek32.Dot(t.set.Queries[q], t.set.Base[id]) >= best[0] {
				found++
			}
		}
	}
	return float64(found) / math.Max(float64(all), 1)
}
