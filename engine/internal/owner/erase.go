package owner

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/oklog/ulid/v2"

	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// An erasure is planned first, then logged, and only then carried out. If it is cut short,
// the next owner finds the unfinished entry in the log and replays it.

func (o *Owner) erase(ctx context.Context, who wire.Caller, req wire.EraseRequest) (wire.EraseReply, error) {
	if err := rules.MayAdminister(who, "erase memories"); err != nil {
		return wire.EraseReply{}, err
	}
	entry := store.Erasure{ID: record.NewID(), Time: who.Now(), Claims: !req.Only && !req.All && len(req.Documents) == 0}
	if id, err := ulid.ParseStrict(who.Request); err == nil {
		entry.ID = id
	}
	if who.Retry {
		reply, logged, err := o.erasedBefore(ctx, entry.ID)
		if logged || err != nil {
			return reply, err
		}
	}

	p := newPlan(o, who)
	if err := p.choose(ctx, req, &entry); err != nil {
		return wire.EraseReply{}, err
	}
	named := p.scopes()
	if err := p.spread(ctx); err != nil {
		return wire.EraseReply{}, err
	}
	entry.IDs = slices.SortedFunc(maps.Keys(p.taken), record.ID.Compare)
	if err := p.findAmended(ctx, entry); err != nil {
		return wire.EraseReply{}, err
	}
	reply := p.receipt(entry, named)
	if req.DryRun {
		return reply, nil
	}
	if len(entry.IDs)+len(entry.Scopes) == 0 {
		// A damaged record may be one that was meant, and no filter finds it.
		return reply, o.view(ctx, who.Alone(), rules.View.Whole)
	}

	reply.ID = entry.ID
	if err := o.backend.LogErasure(ctx, entry); err != nil {
		return wire.EraseReply{}, err
	}
	err := o.carryOut(context.WithoutCancel(ctx), p, entry)
	reply.Unembedded = p.unembedded
	return reply, err
}

// receipt lists only the memories of the scopes that the request named.
func (p *plan) receipt(entry store.Erasure, named map[string]bool) wire.EraseReply {
	reply := wire.EraseReply{Time: entry.Time, Documents: len(entry.Documents), Scopes: len(entry.Scopes)}
	for _, id := range entry.IDs {
		if p.bookkeeping[id] {
			continue
		}
		reply.Count++
		if named[p.taken[id]] {
			reply.IDs = append(reply.IDs, id)
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(p.amended), record.ID.Compare) {
		if named[p.amended[id]] {
			reply.Trimmed = append(reply.Trimmed, id)
		}
	}
	return reply
}

// erasedBefore finds the receipt of a request that another owner began, and finishes it.
func (o *Owner) erasedBefore(ctx context.Context, id record.ID) (reply wire.EraseReply, logged bool, err error) {
	log, err := o.backend.Erasures(ctx, false)
	if err != nil {
		return reply, false, err
	}
	i := slices.IndexFunc(log, func(e store.Erasure) bool { return e.ID == id })
	if i < 0 {
		return reply, false, nil
	}
	e := log[i]
	reply = wire.EraseReply{ID: id, Time: e.Time, IDs: e.IDs, Count: len(e.IDs), Documents: len(e.Documents), Scopes: len(e.Scopes)}
	return reply, true, o.finishErasures(ctx)
}

func (o *Owner) carryOut(ctx context.Context, p *plan, entry store.Erasure) error {
	if err := p.execute(ctx); err != nil {
		return err
	}
	// Trying again will not get past damage, and the backend remembers what it has yet
	// to purge. So such an erasure is over, and its caller learns what it did not reach.
	unreached := o.backend.Purge(ctx)
	if unreached != nil && !errors.Is(unreached, fault.ErrCorrupt) {
		return unreached
	}
	entry.Done = true
	if err := o.backend.LogErasure(ctx, entry); err != nil {
		return err
	}
	if unreached != nil {
		return incomplete{fmt.Errorf("the erasure is logged and its memories can no longer be read, but %w", unreached)}
	}
	return nil
}

// incomplete is the error of an erasure that has deleted its records and could not purge them.
type incomplete struct{ error }

func (e incomplete) Unwrap() error { return e.error }

// nameHash is how the log names a scope, or a document in it, without holding the name.
func nameHash(s *store.Settings, scope, document string) string {
	h := s.Hash("erased\x00" + scope + "\x00" + document)
	return hex.EncodeToString(h[:])
}
