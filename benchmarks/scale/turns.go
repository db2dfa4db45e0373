package scale

import (
	"context"
	"slices"
	"time"

	"github.com/memstone/memstone/engine"
)

// queriesPerTurn is how many are timed before the other store's turn, so that both meet the
// same state of the machine. A short turn would flatter the larger store, which empties the
// processor's caches for the smaller one.
const queriesPerTurn = 250

// side is a scope with the queries to ask of it.
type side struct {
	scope   *engine.Scope
	queries []engine.Query
}

// timeInTurns returns the median time of a query on each side. All have as many queries.
// The first half only brings the pages in, so no timed query has been asked before.
func timeInTurns(ctx context.Context, sides []side) ([]time.Duration, error) {
	count := len(sides[0].queries)
	for _, s := range sides {
		if _, err := timeRecalls(ctx, s.scope, s.queries[:count/2]); err != nil {
			return nil, err
		}
	}
	times := make([][]time.Duration, len(sides))
	for from := count / 2; from < count; from += queriesPerTurn {
		for i, s := range sides {
			took, err := timeRecalls(ctx, s.scope, s.queries[from:min(from+queriesPerTurn, count)])
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took...)
		}
	}
	medians := make([]time.Duration, len(sides))
	for i := range medians {
		medians[i] = median(times[i])
	}
	return medians, nil
}

func timeRecalls(ctx context.Context, s *engine.Scope, queries []engine.Query) ([]time.Duration, error) {
	return timeEach(len(queries), func(i int) error {
		_, err := s.Recall(ctx, queries[i])
		return err
	})
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
