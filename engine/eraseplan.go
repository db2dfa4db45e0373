package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// plan is all that one erasure reaches.
type plan struct {
	*core
	who caller

	gone    map[record.ID]string // records to delete, with their scopes ("" if gone already)
	unseen  map[record.ID]bool   // those of them that are only bookkeeping, and in no receipt
	dropped map[string]bool      // scopes to drop
	// drawn holds the records that were drawn from gone ones, each with the wordings
	// merged into it. Those that are not gone themselves lose an origin.
	drawn    map[record.ID][]*record.Record
	unspread []record.ID
}

func newPlan(c *core, who caller) *plan {
	return &plan{core: c, who: who, gone: map[record.ID]string{}, unseen: map[record.ID]bool{}, dropped: map[string]bool{}, drawn: map[record.ID][]*record.Record{}}
}

func (p *plan) takes(id record.ID) bool { _, ok := p.gone[id]; return ok }

func (p *plan) takeID(id record.ID, scope string) {
	if !p.takes(id) {
		p.gone[id], p.unspread = scope, append(p.unspread, id)
	}
}

func (p *plan) take(records ...*record.Record) {
	for _, r := range records {
		if p.takeID(r.ID, r.Scope); r.Kind == record.Document {
			p.unseen[r.ID] = true
			for _, id := range formerPassages(r) {
				p.takeID(id, "")
				p.unseen[id] = true
			}
		}
	}
}

func (p *plan) scopesHit() map[string]bool {
	scopes := map[string]bool{}
	for _, scope := range p.gone {
		scopes[scope] = true
	}
	return scopes
}

// takeAll takes the records of a scope that pass f, and returns how many there are.
func (p *plan) takeAll(ctx context.Context, scope string, f store.Filter) (n int, err error) {
	f.Validity = store.Any
	err = p.scan(ctx, p.who.in(scope), f, func(_ view, records []*record.Record) error {
		n += len(records)
		p.take(records...)
		return nil
	})
	return n, err
}

// takeVersions takes records with their chains, or only with their merged wordings.
func (p *plan) takeVersions(v view, records []*record.Record, only bool) error {
	for _, r := range records {
		if p.takes(r.ID) {
			continue
		}
		linked, err := chain(v, r)
		if err != nil {
			return err
		}
		p.take(slices.DeleteFunc(linked, func(other *record.Record) bool {
			return only && other.ID != r.ID && (!other.Is(record.Wording) || other.SupersededBy != r.ID)
		})...)
	}
	return nil
}

// choose takes what a request names, and notes scopes and documents in its log entry.
func (p *plan) choose(ctx context.Context, req eraseRequest, entry *store.Erasure) error {
	settings, err := p.backend.Settings(ctx)
	if err != nil {
		return err
	}
	who := p.who.in(p.who.Scope)
	switch {
	case req.All:
		return p.chooseScopes(ctx, req.Recursive, settings, entry)
	case req.Selection != nil:
		f := req.Selection.Filter
		f.Validity, f.Forbid = store.Any, 0
		return p.scan(ctx, who, f, func(v view, records []*record.Record) error { return p.takeVersions(v, records, req.Only) })
	}
	for _, id := range req.Documents {
		if n, err := p.takeAll(ctx, who.Scope, store.Filter{Document: id}); n == 0 {
			return cmp.Or(err, fault.New(ErrNotFound, "document %.200q not found", id))
		}
		entry.Documents = append(entry.Documents, nameHash(settings, who.Scope, id))
	}
	return p.read(ctx, who, func(v view) error {
		records, err := v.Get(req.IDs...)
		if i := slices.Index(records, nil); err != nil || i >= 0 {
			return cmp.Or(err, notFound(req.IDs[max(i, 0)].String()))
		}
		return p.takeVersions(v, records, req.Only)
	})
}

func (p *plan) chooseScopes(ctx context.Context, recursive bool, settings *store.Settings, entry *store.Erasure) error {
	scopes, err := p.backend.Scopes(ctx, p.who.Scope)
	if err != nil {
		return err
	}
	for _, s := range scopes {
		if s.Name != p.who.Scope && !recursive {
			return fault.Invalid("scope %s has scopes below it; erase them too with --recursive, or first", p.who.Scope)
		}
	}
	for _, s := range scopes {
		// A damaged record must not keep its scope from being erased.
		if _, err := p.takeAll(ctx, s.Name, store.Filter{}); err != nil && fault.Code(err) != "corrupt" {
			return err
		}
		p.dropped[s.Name], entry.Scopes = true, append(entry.Scopes, nameHash(settings, s.Name, ""))
	}
	return nil
}

// spread takes whatever was drawn only from what is taken, in any scope.
func (p *plan) spread(ctx context.Context) error {
	for len(p.unspread) > 0 {
		derived, err := p.backend.Derived(ctx, p.unspread)
		p.unspread = nil
		for scope, ids := range derived {
			err = cmp.Or(err, p.read(ctx, p.who.in(scope), func(v view) error { return p.noteDrawn(v, ids) }))
		}
		if err != nil {
			return err
		}
		for _, statements := range p.drawn {
			if !slices.ContainsFunc(statements, p.survives) {
				p.take(statements...)
				if r := statements[0]; r.Text == "" && r.Is(record.Unindexed) {
					p.unseen[r.ID] = true
				}
			}
		}
	}
	return nil
}

func (p *plan) noteDrawn(v view, ids []record.ID) error {
	records, err := v.Get(slices.DeleteFunc(ids, p.takes)...)
	for _, r := range records {
		if r != nil && err == nil {
			var before []*record.Record
			before, err = predecessors(v, r)
			p.drawn[r.ID] = append([]*record.Record{r}, slices.DeleteFunc(before, func(old *record.Record) bool { return !old.Is(record.Wording) })...)
		}
	}
	return err
}

// survives reports whether r was stated at least once without anything that is taken.
func (p *plan) survives(r *record.Record) bool {
	return !p.takes(r.ID) && (len(r.Origins) == 0 || slices.ContainsFunc(r.Origins, p.intact))
}

func (p *plan) intact(origin []record.ID) bool { return !slices.ContainsFunc(origin, p.takes) }

// execute commits the plan, scope by scope. It then looks again, for what was drawn
// from the erased records while it ran.
func (p *plan) execute(ctx context.Context) error {
	for round := 0; round == 0 || len(p.drawn) > 0 && round < maxRounds; round++ {
		work := map[string][]record.ID{}
		for id, scope := range p.gone {
			work[scope], p.gone[id] = append(work[scope], id), ""
		}
		for id, statements := range p.drawn {
			if !p.takes(id) {
				work[statements[0].Scope] = append(work[statements[0].Scope], id)
			}
		}
		for scope, ids := range work {
			if scope == "" || p.dropped[scope] {
				continue
			}
			if err := p.update(ctx, p.who.in(scope), func(t *txn) error { return p.apply(t, ids) }); err != nil {
				return err
			}
		}
		for scope := range p.dropped {
			if err := p.backend.DropScope(ctx, scope); err != nil {
				return err
			}
		}
		p.drawn, p.dropped, p.unspread = map[record.ID][]*record.Record{}, nil, slices.Collect(maps.Keys(p.gone))
		if err := p.spread(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) apply(t *txn, ids []record.ID) error {
	for _, id := range ids {
		r, err := t.get(id)
		switch {
		case r == nil:
		case p.takes(id):
			err = t.erase(r)
		default:
			err = p.trim(t, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// trim takes from r the origins that are erased. If its words came from those alone,
// it takes on the words of another statement of the same fact.
func (p *plan) trim(t *txn, r *record.Record) error {
	t.changes.Erase = true
	if !p.survives(r) {
		before, err := t.lookup(record.BySuccessor(r.ID), nil)
		i := slices.IndexFunc(before, func(w *record.Record) bool { return w.Is(record.Wording) && p.survives(w) })
		if err != nil || i < 0 {
			return cmp.Or(err, t.erase(r))
		}
		w := before[i]
		r.Text, r.Origins, r.Speaker, r.Session = w.Text, w.Origins, w.Speaker, w.Session
		r.Tags, r.Meta, r.Payload, r.Source, r.Decision = w.Tags, w.Meta, w.Payload, w.Source, record.Decision{}
		r.Set(record.Pinned, r.Is(record.Pinned) && r.Source != record.External)
		if err := cmp.Or(t.copyVectors(r.ID, w.ID), t.erase(w), t.dropMentions(r.ID)); err != nil {
			return err
		}
	}
	r.Origins = slices.DeleteFunc(r.Origins, func(origin []record.ID) bool { return !p.intact(origin) })
	t.put(r)
	return nil
}

// erase deletes one record with the wordings merged into it, and mends the links
// around it. What it superseded stays history.
func (t *txn) erase(r *record.Record) error {
	t.changes.Erase = true
	if len(r.Conflicts) > 0 {
		if err := t.unlinkConflicts(r); err != nil {
			return err
		}
	}
	t.delete(r.ID)
	if r.Kind == record.Chunk && r.Key == "" && r.Document != "" {
		return nil // nothing supersedes or quotes a passage
	}
	before, err := t.lookup(record.BySuccessor(r.ID), nil)
	for _, old := range before {
		if old.Is(record.Wording) {
			err = cmp.Or(err, t.erase(old))
		} else {
			old.SupersededBy = r.SupersededBy
			t.put(old)
		}
	}
	return cmp.Or(err, t.dropMentions(r.ID))
}

// dropMentions clears the reasons that may quote a record.
func (t *txn) dropMentions(id record.ID) error {
	quoting, err := t.lookup(record.ByMention(id), nil)
	for _, r := range quoting {
		r.Decision.Reason, r.Decision.About = "", nil
		t.put(r)
	}
	return err
}
