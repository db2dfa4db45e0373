package owner

import (
	"context"
	"slices"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// The write path.
//
// Text is embedded and judged outside any lock, since a model takes a hundred times as
// long as a commit. Under the scope's lock the candidates are then looked up again. If
// one has arrived that has no verdict yet, the write goes round once more.
//
// A commit is visible at once, to the indexes too, and the scope is unlocked before the
// wait for the disk, so that concurrent writers share one sync. The reply waits for that
// sync. It does so for a duplicate too, whose original may not be durable yet.

// batch is a remember request while it is carried out.
type batch struct {
	*Owner
	wire.RememberRequest
	who   wire.Caller
	model embed.Model // that made the drafts' vectors
	// outcomes has an entry for each draft. One that has an error already is not written.
	outcomes []wire.Outcome
}

func (o *Owner) remember(ctx context.Context, who wire.Caller, req wire.RememberRequest) (wire.RememberReply, error) {
	if err := rules.MayWrite(who); err != nil {
		return wire.RememberReply{}, err
	}
	made, err := o.embedDrafts(ctx, req.Embedding, req.Drafts)
	if err != nil || made.Declined {
		return wire.RememberReply{Embeds: made.Embeds}, err
	}
	b := &batch{Owner: o, RememberRequest: req, who: who, model: made.model, outcomes: make([]wire.Outcome, len(req.Drafts))}
	reply := wire.RememberReply{Outcomes: b.outcomes}
	for i, err := range made.errs {
		b.outcomes[i].Err = fault.Pack(err)
	}
	if !slices.Contains(made.errs, nil) {
		return reply, nil
	}
	if err := b.prepare(ctx); err != nil {
		return wire.RememberReply{}, err
	}

	written, writeErr := b.writeAll(ctx)
	if written == 0 {
		return wire.RememberReply{}, writeErr
	}
	if err := o.sync(ctx); err != nil {
		return wire.RememberReply{}, err
	}
	// What was committed before an error is still acknowledged.
	for i := written; i < len(b.outcomes); i++ {
		b.outcomes[i] = wire.Outcome{Err: fault.Pack(writeErr)}
	}
	return reply, nil
}

// prepare ties the store to the model, settles who judges, and reads the facts' natures.
func (b *batch) prepare(ctx context.Context) error {
	var settings *store.Settings
	var err error
	if b.DryRun {
		settings, err = b.backend.Settings(ctx)
	} else {
		settings, err = b.bind(ctx, b.model)
	}
	if err != nil {
		return err
	}
	if !usesJudge(settings) {
		b.Judging = wire.NoJudge
	}
	// A program that brings both its own embedder and its own judge wants no model of ours.
	ownModels := b.Judging == wire.CallerJudge && settings.Space.Custom
	if b.Judging != wire.NoJudge && !ownModels {
		b.readNatures(ctx, b.Drafts)
	}
	return nil
}

func (b *batch) judged(i int) bool {
	return b.Judging != wire.NoJudge && b.outcomes[i].Err == nil && rules.NeedsJudge(b.Drafts[i])
}

// writeAll writes the drafts in order, and returns how many it got through. A judged fact
// has a commit of its own, and a run of other drafts shares one.
func (b *batch) writeAll(ctx context.Context) (int, error) {
	for start := 0; start < len(b.Drafts); {
		end := start + 1
		for end < len(b.Drafts) && !b.judged(start) && !b.judged(end) {
			end++
		}
		if err := b.checkOrigins(ctx, start, end); err != nil {
			return start, err
		}
		var err error
		if b.judged(start) {
			err = b.writeJudged(ctx, start)
		} else {
			err = b.writePlain(ctx, start, end)
		}
		if err != nil {
			return start, err
		}
		start = end
	}
	return len(b.Drafts), nil
}

func (b *batch) checkOrigins(ctx context.Context, start, end int) error {
	refusals, err := b.trustOrigins(ctx, b.who, b.Drafts[start:end])
	for i, refusal := range refusals {
		if refusal != nil {
			b.outcomes[start+i].Err = fault.Pack(refusal)
		}
	}
	return err
}

// step runs f in a transaction, as the step of the request that starts at a draft.
func step[T any](ctx context.Context, b *batch, start int, f func(*rules.Txn) (T, error)) (T, error) {
	return once(ctx, b.Owner, b.who, start, func(t *rules.Txn) (result T, err error) {
		if b.DryRun {
			defer t.Discard()
		}
		if err := embedding.CheckModel(t.Settings().Space.Model, b.model); err != nil {
			return result, err
		}
		return f(t)
	})
}

func (b *batch) writePlain(ctx context.Context, start, end int) error {
	outcomes, err := step(ctx, b, start, func(t *rules.Txn) ([]wire.Outcome, error) {
		outcomes := slices.Clone(b.outcomes[start:end])
		for i, d := range b.Drafts[start:end] {
			if outcomes[i].Err == nil {
				outcomes[i].Err = fault.Pack(t.Refuse(d))
			}
			if outcomes[i].Err != nil {
				continue
			}
			result, err := b.writeOne(t, d)
			if err != nil {
				return nil, err
			}
			outcomes[i].Result = result
		}
		return outcomes, nil
	})
	copy(b.outcomes[start:end], outcomes)
	return err
}

func (b *batch) writeOne(t *rules.Txn, d wire.Draft) (wire.Result, error) {
	result, err := t.Write(d)
	if err != nil || b.Judging == wire.NoJudge || d.Record.Kind != record.Fact {
		return result, err
	}
	result.Related, err = t.Related(d, result)
	return result, err
}

// trustOrigins lowers each draft's source to that of the least trusted memory that it was
// drawn from. It returns a refusal for each that names one out of the caller's reach.
func (o *Owner) trustOrigins(ctx context.Context, who wire.Caller, drafts []wire.Draft) ([]error, error) {
	if !slices.ContainsFunc(drafts, func(d wire.Draft) bool { return len(d.Record.Origins) > 0 }) {
		return nil, nil
	}
	return read(ctx, o, who, func(v rules.View) ([]error, error) {
		refusals := make([]error, len(drafts))
		for i, d := range drafts {
			ids := d.Record.From()
			origins, err := v.Get(ids...)
			if err != nil {
				return nil, err
			}
			for j, origin := range origins {
				if origin == nil {
					refusals[i] = fault.NoSuchMemory(ids[j].String())
				} else {
					d.Record.Source = min(d.Record.Source, origin.Source)
				}
			}
		}
		return refusals, nil
	})
}
