package owner

import (
	"context"

	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/gather"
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
	candidates, scoring, err := o.contextCandidates(ctx, who, req.Search)
	if err != nil || scoring.Unscored != nil {
		return wire.ContextReply{Scoring: scoring}, err
	}
	if source == nil {
		return wire.ContextReply{Candidates: &candidates}, nil
	}

	model, err := o.tokenizer(ctx, source.Model)
	if err != nil {
		return wire.ContextReply{}, err
	}
	block := prompt.Pack(candidates, req.Packing, embedding.Counter(model))
	return wire.ContextReply{Block: &block}, nil
}

// contextCandidates returns the pins, the profile, and the hits of a search or, if it asks
// nothing, the latest records.
func (o *Owner) contextCandidates(ctx context.Context, who wire.Caller, req wire.RecallRequest) (wire.Candidates, wire.Scoring, error) {
	var candidates wire.Candidates
	var latest []wire.Found
	if asksNothing(req) {
		var err error
		latest, err = o.latest(ctx, who, req.Selection, req.K)
		if err != nil {
			return candidates, wire.Scoring{}, err
		}
	} else {
		purpose := gather.Filling
		if req.Relevant {
			purpose = gather.Relevant
		}
		found, err := o.find(ctx, who, req, purpose)
		if err != nil || found.scoring.Unscored != nil {
			return candidates, found.scoring, err
		}
		candidates.Past = found.past
		for _, c := range found.chosen {
			candidates.Found = append(candidates.Found, c.Bundle)
		}
	}

	anyPin := req.Selection
	anyPin.Filter = store.Filter{Require: record.Pinned, Forbid: record.Staged | record.Unindexed}
	pins, err := o.latest(ctx, who, anyPin, wire.PageSize)
	if err != nil {
		return candidates, wire.Scoring{}, err
	}
	candidates, err = read(ctx, o, who, func(v rules.View) (wire.Candidates, error) {
		filter := *v.Filter(req.Selection)
		var err error
		candidates.Pinned, err = gather.Pins(v, filter.Moment, pins)
		if err != nil {
			return candidates, err
		}
		candidates.Profile, err = gather.Profile(v, filter)
		if err != nil || !asksNothing(req) {
			return candidates, err
		}
		candidates.Found, err = gather.Opening(v, filter, candidates.Profile, latest)
		return candidates, err
	})
	return candidates, wire.Scoring{}, err
}

func (o *Owner) profile(ctx context.Context, who wire.Caller, s wire.Selection) ([]wire.Found, error) {
	return read(ctx, o, who, func(v rules.View) ([]wire.Found, error) {
		bundles, err := gather.Profile(v, *v.Filter(s))
		members := make([]wire.Found, len(bundles))
		for i, b := range bundles {
			members[i] = b.Found
		}
		return members, err
	})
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
