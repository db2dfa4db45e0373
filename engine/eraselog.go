package engine

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// WriteErasures writes the store's log of erasures as JSON Lines. It holds ids,
// times and keyed hashes, and no text.
func (e *Engine) WriteErasures(ctx context.Context, w io.Writer) error {
	log, err := erasuresOp.whole(ctx, e, nothing{})
	out := json.NewEncoder(w)
	for i := 0; i < len(log) && err == nil; i++ {
		err = out.Encode(log[i])
	}
	return err
}

var erasuresOp = newOp("erasures", func(c *core, ctx context.Context, _ caller, _ nothing) ([]store.Erasure, error) {
	return c.backend.Erasures(ctx, false)
})

// ReplayErasures repeats a log from WriteErasures on a restored backup of the same
// store, and returns how many records that erased. Replaying twice is harmless.
func (e *Engine) ReplayErasures(ctx context.Context, r io.Reader) (erased int, err error) {
	in := json.NewDecoder(bufio.NewReader(r))
	in.DisallowUnknownFields()
	var log []store.Erasure
	for {
		var entry store.Erasure
		err := in.Decode(&entry)
		if errors.Is(err, io.EOF) {
			return replayOp.whole(ctx, e, log)
		}
		if err != nil || entry.ID.IsZero() {
			return 0, fault.Invalid("entry %d is not from an erasure log; nothing was erased", len(log)+1)
		}
		log = append(log, entry)
	}
}

var replayOp = newOp("replay", func(c *core, ctx context.Context, who caller, log []store.Erasure) (erased int, err error) {
	for _, entry := range log {
		n, err := c.replay(ctx, who, entry)
		if erased += n; err != nil {
			return erased, err
		}
	}
	return erased, nil
})

// finishErasures completes those that were logged but cut short.
func (c *core) finishErasures(ctx context.Context) error {
	pending, err := c.backend.Erasures(ctx, true)
	for i := 0; i < len(pending) && err == nil; i++ {
		_, err = c.replay(ctx, caller{}, pending[i])
	}
	return err
}

func (c *core) replay(ctx context.Context, who caller, entry store.Erasure) (erased int, err error) {
	p := newPlan(c, who)
	held, err := c.backend.Locate(ctx, entry.IDs)
	for scope, ids := range held {
		for _, id := range ids {
			p.takeID(id, scope)
		}
	}
	for _, id := range entry.IDs {
		p.takeID(id, "")
	}
	if err == nil && len(entry.Scopes)+len(entry.Documents) > 0 {
		err = p.chooseHashed(ctx, entry)
	}
	if err = cmp.Or(err, p.spread(ctx)); err != nil {
		return 0, err
	}
	for _, scope := range p.gone {
		erased += min(len(scope), 1)
	}
	entry.Done = false
	if err := c.backend.LogErasure(ctx, entry); err != nil {
		return 0, err
	}
	return erased, c.carryOut(ctx, p, entry)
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
	for _, s := range scopes {
		whole := slices.Contains(entry.Scopes, nameHash(settings, s.Name, ""))
		if !whole && len(entry.Documents) == 0 {
			continue
		}
		newer := false
		err = cmp.Or(err, p.scan(ctx, p.who.in(s.Name), store.Filter{Validity: store.Any}, func(_ view, records []*record.Record) error {
			for _, r := range records {
				switch {
				case p.takes(r.ID):
				case r.Recorded > entry.Time || r.ID.Time() > entry.ID.Time():
					newer = true
				case whole || r.Document != "" && slices.Contains(entry.Documents, nameHash(settings, s.Name, r.Document)):
					p.take(r)
				}
			}
			return nil
		}))
		if whole && !newer {
			p.dropped[s.Name] = true
		}
	}
	return err
}
