package owner

import (
	"cmp"
	"context"
	"slices"

	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/meter"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

func (o *Owner) changes(ctx context.Context, who wire.Caller, req wire.ChangesRequest) (wire.ChangesReply, error) {
	_, declined, err := o.embedQuery(ctx, &req.Search)
	if err != nil || declined.Declined {
		return wire.ChangesReply{Scoring: declined}, err
	}
	log := changeLog{request: req, meter: who.Meter}
	if !asksNothing(req.Search) {
		search := req.Search
		search.Selection.Filter.Validity = store.Known
		reply, err := o.search(ctx, who, search)
		if err != nil || reply.Unscored != nil {
			return wire.ChangesReply{Scoring: reply.Scoring}, err
		}
		log.hits = map[record.ID]bool{}
		for _, h := range reply.Hits {
			log.hits[h.Found.Record.ID] = true
		}
	}

	listing := wire.ListRequest{Selection: req.Search.Selection}
	listing.Selection.Filter.Validity = store.Known
	if err := o.scan(ctx, who, listing, log.addPage); err != nil {
		return wire.ChangesReply{}, err
	}
	slices.SortStableFunc(log.changes, func(a, b wire.Changed) int { return cmp.Compare(a.At, b.At) })
	return wire.ChangesReply{Changes: log.changes}, nil
}

// changeLog gathers the changes that a request asks for.
type changeLog struct {
	request wire.ChangesRequest
	hits    map[record.ID]bool // nil if the request asks about everything
	meter   *meter.Meter
	changes []wire.Changed
}

func (l *changeLog) addPage(v rules.View, records []*record.Record) error {
	moment := v.Filter(l.request.Search.Selection).Moment
	for _, r := range records {
		if r.Is(record.Wording) {
			continue
		}
		old, err := v.Show(r, moment)
		if err != nil {
			return err
		}
		for _, claim := range old.Record.Outdated {
			if err := l.add(v, wire.Changed{At: claim.At, Old: old, Claim: claim.Text}, claim.By); err != nil {
				return err
			}
		}
		if old.Status == record.IsSuperseded {
			if err := l.add(v, wire.Changed{At: r.Until, Old: old}, r.SupersededBy); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *changeLog) add(v rules.View, change wire.Changed, successor record.ID) error {
	from := v.Instant(l.request.From, l.request.Wall.From)
	to := v.Instant(l.request.To, l.request.Wall.To)
	if from != nil && change.At < *from || to != nil && change.At >= *to {
		return nil
	}
	if l.hits != nil && !l.hits[change.Old.Record.ID] && !l.hits[successor] {
		return nil
	}
	next, err := v.One(successor)
	if err != nil {
		return err
	}
	if next != nil && store.Known.Admits(next.Status(v.Moment)) {
		shown, err := v.Show(next, v.Moment)
		if err != nil {
			return err
		}
		change.New = &shown
	}
	l.changes = append(l.changes, change)
	return l.meter.Charge(change.Old.Record.Size())
}
