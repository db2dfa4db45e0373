package owner

import (
	"context"

	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/prompt"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

func (o *Owner) packContext(ctx context.Context, who wire.Caller, req wire.ContextRequest) (wire.ContextReply, error) {
	source, declined, err := o.embedQuery(ctx, &req.Search)
	if err != nil || declined.Declined {
		return wire.ContextReply{Scoring: declined}, err
	}
	found, scoring, err := o.bestOrLatest(ctx, who, req.Search)
	if err != nil || scoring.Unscored != nil {
		return wire.ContextReply{Scoring: scoring}, err
	}
	pins := req.Search.Selection
	pins.Filter = store.Filter{Require: record.Pinned, Forbid: record.Staged | record.Unindexed}
	candidates, err := o.latest(ctx, who, pins, wire.PageSize)
	if err != nil {
		return wire.ContextReply{}, err
	}
	for _, f := range found {
		if !f.Record.Is(record.Pinned) {
			candidates = append(candidates, f)
		}
	}
	if source == nil {
		return wire.ContextReply{Candidates: candidates}, nil
	}

	model, err := o.tokenizer(ctx, source.Model)
	if err != nil {
		return wire.ContextReply{}, err
	}
	block := prompt.Pack(candidates, req.Packing, embedding.Counter(model))
	return wire.ContextReply{Block: &block}, nil
}

// bestOrLatest returns the hits of a search, or the latest records if it asks nothing.
func (o *Owner) bestOrLatest(ctx context.Context, who wire.Caller, req wire.RecallRequest) ([]wire.Found, wire.Scoring, error) {
	if asksNothing(req) {
		found, err := o.latest(ctx, who, req.Selection, req.K)
		return found, wire.Scoring{}, err
	}
	reply, err := o.search(ctx, who, req)
	var found []wire.Found
	for _, h := range reply.Hits {
		found = append(found, h.Found)
	}
	return found, reply.Scoring, err
}

func asksNothing(req wire.RecallRequest) bool { return req.Text == "" && req.Vector == nil }

// latest returns up to n of the records that a selection passes, the last written first.
func (o *Owner) latest(ctx context.Context, who wire.Caller, s wire.Selection, n int) ([]wire.Found, error) {
	var all []wire.Found
	listing := wire.ListRequest{Selection: s, Page: store.Page{Limit: n, Reverse: true}}
	err := o.scan(ctx, who, listing, func(v rules.View, records []*record.Record) error {
		if err := who.Meter.Charge(record.SizeOf(records)); err != nil {
			return err
		}
		found, err := v.ShowAll(records, v.Filter(s).Moment)
		all = append(all, found...)
		return err
	})
	return all, err
}
