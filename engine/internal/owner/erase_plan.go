package owner

import (
	"context"
	"maps"
	"slices"

	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// plan is all that one erasure reaches, in any scope.
type plan struct {
	*Owner
	who wire.Caller

	taken       map[record.ID]string // records to delete, with their scopes ("" if gone already)
	bookkeeping map[record.ID]bool   // those of them that are no memories, and in no receipt
	dropped     map[string]bool      // scopes to drop
	// drawn holds the records that were drawn from taken ones, each followed by the
	// wordings merged into it. Those that are not taken themselves lose an origin.
	drawn map[record.ID][]*record.Record
	// amended holds the facts, with their scopes, that lose a claim which a taken one replaced.
	amended map[record.ID]string
	// unsearched lists the taken records from which spread has yet to follow what was drawn.
	unsearched []record.ID

	// unembedded holds what is left of the amended facts, once the plan has been executed.
	unembedded []wire.Unembedded
}

func newPlan(o *Owner, who wire.Caller) *plan {
	return &plan{
		Owner:       o,
		who:         who,
		taken:       map[record.ID]string{},
		bookkeeping: map[record.ID]bool{},
		dropped:     map[string]bool{},
		drawn:       map[record.ID][]*record.Record{},
		amended:     map[record.ID]string{},
	}
}

func (p *plan) takes(id record.ID) bool {
	_, taken := p.taken[id]
	return taken
}

func (p *plan) takeID(id record.ID, scope string) {
	if !p.takes(id) {
		p.taken[id] = scope
		p.unsearched = append(p.unsearched, id)
	}
}

func (p *plan) take(records ...*record.Record) {
	for _, r := range records {
		p.takeID(r.ID, r.Scope)
		if r.Kind != record.Document {
			continue
		}
		p.bookkeeping[r.ID] = true
		for _, id := range formerPassages(r) {
			p.takeID(id, "")
			p.bookkeeping[id] = true
		}
	}
}

// scopes returns the scopes of the taken records.
func (p *plan) scopes() map[string]bool {
	scopes := map[string]bool{}
	for _, scope := range p.taken {
		scopes[scope] = true
	}
	return scopes
}

// takenByScope groups the taken records that still exist, outside the scopes to be dropped.
func (p *plan) takenByScope() map[string][]record.ID {
	groups := map[string][]record.ID{}
	for id, scope := range p.taken {
		if scope != "" && !p.dropped[scope] {
			groups[scope] = append(groups[scope], id)
		}
	}
	return groups
}

// spread takes whatever was drawn only from what is taken, in any scope.
func (p *plan) spread(ctx context.Context) error {
	survives := func(r *record.Record) bool { return rules.Survives(r, p.takes) }
	for len(p.unsearched) > 0 {
		derived, err := p.backend.Derived(ctx, p.unsearched)
		if err != nil {
			return err
		}
		p.unsearched = nil
		for scope, ids := range derived {
			err := p.view(ctx, p.who.In(scope), func(v rules.View) error { return p.noteDrawn(v, ids) })
			if err != nil {
				return err
			}
		}
		for _, statements := range p.drawn {
			if slices.ContainsFunc(statements, survives) {
				continue
			}
			p.take(statements...)
			if r := statements[0]; r.Text == "" && r.Is(record.Unindexed) {
				p.bookkeeping[r.ID] = true
			}
		}
	}
	return nil
}

func (p *plan) noteDrawn(v rules.View, ids []record.ID) error {
	records, err := v.Get(slices.DeleteFunc(ids, p.takes)...)
	if err != nil {
		return err
	}
	for _, r := range records {
		if r == nil {
			continue
		}
		before, err := v.Labelled(r.Scope, record.BySuccessor(r.ID))
		if err != nil {
			return err
		}
		wordings := slices.DeleteFunc(before, func(old *record.Record) bool { return !old.Is(record.Wording) })
		p.drawn[r.ID] = append([]*record.Record{r}, wordings...)
	}
	return nil
}

// findAmended notes the facts of which a taken one replaced a claim. That claim is an
// earlier version of the taken fact, so an erasure that takes versions takes it too.
func (p *plan) findAmended(ctx context.Context, entry store.Erasure) error {
	if !entry.Claims {
		return nil
	}
	for scope, ids := range p.takenByScope() {
		err := p.view(ctx, p.who.In(scope), func(v rules.View) error {
			for _, id := range ids {
				amended, err := v.Labelled(scope, record.ByAmender(id))
				if err != nil {
					return err
				}
				for _, r := range amended {
					if !p.takes(r.ID) {
						p.amended[r.ID] = scope
					}
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// executeRounds bounds how often execute goes back for what was drawn while it ran.
const executeRounds = 4

// execute commits the plan, scope by scope. It then looks again, for what was drawn
// from the erased records while it ran.
func (p *plan) execute(ctx context.Context) error {
	for range executeRounds {
		if err := p.executeOnce(ctx); err != nil {
			return err
		}
		for id := range p.taken {
			p.taken[id] = ""
		}
		clear(p.dropped)
		clear(p.drawn)
		clear(p.amended)
		p.unsearched = slices.Collect(maps.Keys(p.taken))
		if err := p.spread(ctx); err != nil {
			return err
		}
		if len(p.drawn) == 0 {
			break
		}
	}
	return nil
}

func (p *plan) executeOnce(ctx context.Context) error {
	work := p.takenByScope()
	for id, statements := range p.drawn {
		if scope := statements[0].Scope; !p.takes(id) && !p.dropped[scope] {
			work[scope] = append(work[scope], id)
		}
	}
	for scope, ids := range work {
		err := p.transact(ctx, p.who.In(scope), func(t *rules.Txn) error { return p.applyTo(t, scope, ids) })
		if err != nil {
			return err
		}
	}
	for scope := range p.dropped {
		if err := p.backend.DropScope(ctx, scope); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) applyTo(t *rules.Txn, scope string, ids []record.ID) error {
	// Claims go first, while they still link to the facts that replaced them.
	var trimmed []record.ID
	for id, holder := range p.amended {
		if holder == scope {
			trimmed = append(trimmed, id)
		}
	}
	err := eachRecord(t, trimmed, func(r *record.Record) error { return t.EraseClaims(r, p.takes) })
	if err != nil {
		return err
	}
	err = eachRecord(t, ids, func(r *record.Record) error {
		if p.takes(r.ID) {
			return t.Erase(r)
		}
		return t.EraseOrigins(r, p.takes)
	})
	if err != nil {
		return err
	}
	return eachRecord(t, trimmed, func(r *record.Record) error {
		p.unembedded = append(p.unembedded, unembedded(r))
		return nil
	})
}

// eachRecord calls f with each of some records that the scope still holds.
func eachRecord(t *rules.Txn, ids []record.ID, f func(*record.Record) error) error {
	for _, id := range ids {
		r, err := t.Record(id)
		if err != nil {
			return err
		}
		if r == nil {
			continue
		}
		if err := f(r); err != nil {
			return err
		}
	}
	return nil
}
