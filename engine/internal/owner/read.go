package owner

import (
	"context"
	"slices"

	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// The reads that rank nothing.

func (o *Owner) get(ctx context.Context, who wire.Caller, id record.ID) (wire.Found, error) {
	return read(ctx, o, who, func(v rules.View) (wire.Found, error) {
		r, err := v.Named(id)
		if err != nil {
			return wire.Found{}, err
		}
		return v.Show(r, v.Moment)
	})
}

func (o *Owner) history(ctx context.Context, who wire.Caller, id record.ID) ([]wire.Found, error) {
	return read(ctx, o, who, func(v rules.View) ([]wire.Found, error) {
		r, err := v.Named(id)
		if err != nil {
			return nil, err
		}
		versions, err := v.History(r)
		if err != nil {
			return nil, err
		}
		return v.ShowAll(versions, v.Moment)
	})
}

func (o *Owner) around(ctx context.Context, who wire.Caller, req wire.AroundRequest) ([]wire.Found, error) {
	return read(ctx, o, who, func(v rules.View) ([]wire.Found, error) {
		if _, err := v.Named(req.ID); err != nil {
			return nil, err
		}
		f := &store.Filter{Moment: v.Moment, Forbid: record.Staged}
		ref, _, _, err := v.Find(req.ID, f)
		if err != nil {
			return nil, err
		}
		sides, err := v.Neighbours([]store.Ref{ref}, req.N, f)
		if err != nil {
			return nil, err
		}
		slices.Reverse(sides[0].Before)
		records, err := v.Load(slices.Concat(sides[0].Before, []store.Ref{ref}, sides[0].After))
		if err != nil {
			return nil, err
		}
		return v.ShowAll(records, v.Moment)
	})
}

func (o *Owner) lookup(ctx context.Context, who wire.Caller, req wire.LookupRequest) (wire.Found, error) {
	return read(ctx, o, who.Alone(), func(v rules.View) (wire.Found, error) {
		r, err := rules.NewTxn(v, who).CurrentUnder(req.Kind, req.Key)
		if err != nil {
			return wire.Found{}, err
		}
		if r == nil {
			return wire.Found{}, fault.New(fault.ErrNotFound, "%s with the key %.80q not found", req.Kind, req.Key)
		}
		return v.Show(r, v.Moment)
	})
}

func (o *Owner) list(ctx context.Context, who wire.Caller, req wire.ListRequest) (wire.ListPage, error) {
	req.Page.Bytes = wire.PageBytes
	return read(ctx, o, who, func(v rules.View) (wire.ListPage, error) {
		records, err := pageOf(v, req)
		if err != nil {
			return wire.ListPage{}, err
		}
		bytes := record.SizeOf(records)
		if err := who.Meter.Charge(bytes); err != nil {
			return wire.ListPage{}, err
		}
		found, err := v.ShowAll(records, v.Filter(req.Selection).Moment)
		return wire.ListPage{Found: found, More: req.Page.Full(len(records), bytes)}, err
	})
}

func (o *Owner) passages(ctx context.Context, who wire.Caller, req wire.PassagesRequest) ([]wire.Found, error) {
	return read(ctx, o, who.Alone(), func(v rules.View) ([]wire.Found, error) {
		var records []*record.Record
		for n := range req.Limit {
			found, err := v.Labelled(who.Scope, record.ByPosition(req.Document, req.After+n+1))
			if err != nil {
				return nil, err
			}
			records = append(records, slices.DeleteFunc(found, func(r *record.Record) bool { return r.Is(record.Staged) })...)
		}
		return v.ShowAll(records, v.Moment)
	})
}

func (o *Owner) revision(ctx context.Context, who wire.Caller, _ wire.None) (uint64, error) {
	return read(ctx, o, who, func(v rules.View) (uint64, error) { return v.Head().Seq, nil })
}

func (o *Owner) tally(ctx context.Context, who wire.Caller, s wire.Selection) ([]store.Tally, error) {
	return read(ctx, o, who, func(v rules.View) ([]store.Tally, error) { return v.Tally(v.Filter(s)) })
}

// countIn counts the records that pass a filter, without reading them.
func countIn(v rules.View, f *store.Filter) (int, error) {
	tallies, err := v.Tally(f)
	count := 0
	for _, t := range tallies {
		count += t.Count
	}
	return count, err
}
