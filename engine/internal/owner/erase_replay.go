package owner

import (
	"context"
	"errors"
	"slices"

	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

func (o *Owner) erasures(ctx context.Context, _ wire.Caller, _ wire.None) ([]store.Erasure, error) {
	return o.backend.Erasures(ctx, false)
}

// finishErasures completes those that were logged but cut short.
func (o *Owner) finishErasures(ctx context.Context) error {
	pending, err := o.backend.Erasures(ctx, true)
	if err != nil {
		return err
	}
	_, err = o.replayLog(ctx, wire.Caller{}, pending)
	return err
}

func (o *Owner) replayLog(ctx context.Context, who wire.Caller, log []store.Erasure) (wire.ReplayReply, error) {
	var reply wire.ReplayReply
	var unreached error // damage must not keep the later entries from being carried out
	for _, entry := range log {
		p := newPlan(o, who)
		if err := p.chooseLogged(ctx, entry); err != nil {
			return reply, err
		}
		for _, scope := range p.taken {
			if scope != "" {
				reply.Erased++
			}
		}
		entry.Done = false
		if err := o.backend.LogErasure(ctx, entry); err != nil {
			return reply, err
		}
		if err := o.carryOut(ctx, p, entry); errors.As(err, new(incomplete)) {
			unreached = err
		} else if err != nil {
			return reply, err
		}
		// A later entry's text replaces an earlier one's, which has a claim that is now erased.
		reply.Unembedded = slices.DeleteFunc(reply.Unembedded, func(earlier wire.Unembedded) bool {
			return p.takes(earlier.ID) || slices.ContainsFunc(p.unembedded, func(u wire.Unembedded) bool { return u.ID == earlier.ID })
		})
		reply.Unembedded = append(reply.Unembedded, p.unembedded...)
	}
	return reply, unreached
}

// chooseLogged takes all that an entry of the log reaches in the store as it is now.
func (p *plan) chooseLogged(ctx context.Context, entry store.Erasure) error {
	held, err := p.backend.Locate(ctx, entry.IDs)
	if err != nil {
		return err
	}
	for scope, ids := range held {
		for _, id := range ids {
			p.takeID(id, scope)
		}
	}
	for _, id := range entry.IDs {
		p.takeID(id, "")
	}
	if len(entry.Scopes)+len(entry.Documents) > 0 {
		if err := p.chooseHashed(ctx, entry); err != nil {
			return err
		}
	}
	if err := p.spread(ctx); err != nil {
		return err
	}
	return p.findAmended(ctx, entry)
}

// chooseHashed takes what the entry's scopes and documents held when it was made. A
// backup can hold records of theirs that the entry does not list, such as the
// passages of an older version.
func (p *plan) chooseHashed(ctx context.Context, entry store.Erasure) error {
	settings, err := p.backend.Settings(ctx)
	if err != nil {
		return err
	}
	scopes, err := p.backend.Scopes(ctx, "")
	if err != nil {
		return err
	}
	erasedScopes := map[string]bool{}
	for _, hash := range entry.Scopes {
		erasedScopes[hash] = true
	}
	for _, s := range scopes {
		whole := erasedScopes[nameHash(settings, s.Name, "")]
		if !whole && len(entry.Documents) == 0 {
			continue
		}
		writtenSince := false
		err := p.scan(ctx, p.who.In(s.Name), anyStatus(store.Filter{}), func(_ rules.View, records []*record.Record) error {
			for _, r := range records {
				switch {
				case p.takes(r.ID):
				case r.Recorded > entry.Time || r.ID.Time() > entry.ID.Time():
					writtenSince = true
				case whole || r.Document != "" && slices.Contains(entry.Documents, nameHash(settings, s.Name, r.Document)):
					p.take(r)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		if whole && !writtenSince {
			p.dropped[s.Name] = true
		}
	}
	return nil
}
