package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/internal/store"
)

// Change is one fact giving way to another.
type Change struct {
	At  time.Time `json:"at"`
	Old Memory    `json:"old"`
	// New is nil if the old fact ended with no successor, or that one is forgotten.
	New *Memory `json:"new,omitempty"`
}

// Changes lists how facts have changed, oldest change first. The query's From and To
// bound the time of the change. If it has Text or a Vector, only changes to or from
// its K best facts of any age are listed; K is 20 if 0.
func (s *Scope) Changes(ctx context.Context, q Query) ([]Change, error) {
	from, to := q.From, q.To
	if _, err := q.selection(); err != nil {
		return nil, err
	}
	q.From, q.To = time.Time{}, time.Time{}
	if len(q.Kinds) == 0 {
		q.Kinds = []Kind{KindFact}
	}
	relevant, err := s.relevantAtAnyTime(ctx, q)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for old, err := range s.Each(ctx, Listing{Filter: q.Filter, All: true}) {
		switch {
		case err != nil:
			return nil, err
		case old.Status != StatusSuperseded || old.Merged || old.Until.Before(from) || !to.IsZero() && !old.Until.Before(to):
		case relevant == nil || relevant[old.ID] || relevant[old.SupersededBy]:
			change, err := s.changeOf(ctx, old)
			if err != nil {
				return nil, err
			}
			changes = append(changes, change)
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return a.At.Compare(b.At) })
	return changes, nil
}

// relevantAtAnyTime returns nil if the query asks about everything.
func (s *Scope) relevantAtAnyTime(ctx context.Context, q Query) (map[string]bool, error) {
	if blank(q.Text) && q.Vector == nil {
		return nil, nil
	}
	q.K, q.Decay = cmp.Or(q.K, 20), &decay.Curve{}
	req, err := s.recallRequest(ctx, q)
	if err != nil {
		return nil, err
	}
	req.Selection.Filter.Validity = store.Known
	results, err := s.search(ctx, req)
	relevant := map[string]bool{}
	for _, h := range results.Hits {
		relevant[h.ID] = true
	}
	return relevant, err
}

func (s *Scope) changeOf(ctx context.Context, old Memory) (Change, error) {
	change := Change{At: old.Until, Old: old}
	next, err := s.Get(ctx, old.SupersededBy)
	if errors.Is(err, ErrNotFound) {
		return change, nil
	}
	if next.Status != StatusForgotten && next.Status != StatusExpired {
		change.New = &next
	}
	return change, err
}
