package owner

import (
	"context"
	"fmt"

	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
)

// The writes that ask no judge.

func (o *Owner) change(ctx context.Context, who wire.Caller, req wire.ChangeRequest) (wire.None, error) {
	return o.commit(ctx, who, func(t *rules.Txn) error { return t.Change(req.Verb, req.IDs) })
}

func (o *Owner) settle(ctx context.Context, who wire.Caller, req wire.SettleRequest) (wire.None, error) {
	return o.commit(ctx, who, func(t *rules.Txn) error { return t.Settle(req) })
}

func (o *Owner) apply(ctx context.Context, who wire.Caller, req wire.ApplyRequest) (wire.ApplyReply, error) {
	var reply wire.ApplyReply
	if err := rules.MayWrite(who); err != nil {
		return reply, err
	}
	made, err := o.embedDrafts(ctx, req.Embedding, req.Drafts)
	reply.Embeds = made.Embeds
	if err != nil || made.Declined {
		return reply, err
	}
	for i, err := range made.errs {
		if err != nil {
			return reply, fmt.Errorf("entry %d: %w", i, err)
		}
	}
	refusals, err := o.trustOrigins(ctx, who, req.Drafts)
	if err != nil {
		return reply, err
	}
	if err := limit.First(refusals...); err != nil {
		return reply, err
	}
	writes := len(req.Drafts) > 0
	if writes {
		if _, err := o.bind(ctx, made.model); err != nil {
			return reply, err
		}
	}
	reply.Results, err = durably(ctx, o, who, func(t *rules.Txn) ([]wire.Result, error) {
		if err := embedding.CheckModel(t.Settings().Space.Model, made.model); writes && err != nil {
			return nil, err
		}
		return t.Apply(req)
	})
	return reply, err
}
