package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/engine/internal/wire"
)

// Change is one fact, or one claim of it, giving way to another fact.
type Change struct {
	At  time.Time `json:"at"`
	Old Memory    `json:"old"`
	// Claim is the span of Old's text that gave way, if the rest of it did not.
	Claim string `json:"claim,omitempty"`
	// New is nil if the old fact ended with no successor, or that one is forgotten.
	New *Memory `json:"new,omitempty"`
}

// Changes lists how facts have changed, oldest change first. The query's From and To
// bound the time of the change. If it has Text or a Vector, only changes to or from
// its K best facts of any age are listed; K is 20 if 0.
func (s *Scope) Changes(ctx context.Context, q Query) ([]Change, error) {
	if err := q.Filter.check(); err != nil {
		return nil, err
	}
	period := wire.ChangesRequest{From: optionalTime(q.From), To: optionalTime(q.To), Wall: q.wall()}
	q.From = time.Time{}
	q.To = time.Time{}
	q.K = cmp.Or(q.K, 20)
	q.Decay = &decay.Curve{}
	if len(q.Kinds) == 0 {
		q.Kinds = []Kind{KindFact}
	}
	req, err := q.requestOrLatest()
	if err != nil {
		return nil, err
	}
	reply, err := search(ctx, s, req, func(req wire.RecallRequest) (wire.ChangesReply, error) {
		period.Search = req
		return call(ctx, s, wire.Changes, period)
	})
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, c := range reply.Changes {
		change := Change{At: timeOf(c.At), Old: memoryOf(c.Old), Claim: c.Claim}
		if c.New != nil {
			change.New = new(memoryOf(*c.New))
		}
		changes = append(changes, change)
	}
	return changes, nil
}
