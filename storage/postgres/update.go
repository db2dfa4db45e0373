package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

func (d *db) Update(ctx context.Context, name string, write func(store.Reader) (*store.Changes, error)) error {
	return d.writing(ctx, name, func(r *reader) error {
		changes, err := write(r)
		if err != nil || changes == nil {
			return err
		}
		if err := r.createScope(name); err != nil {
			return err
		}
		if err := r.sendSwitch(&changes.Switch); err != nil {
			return err
		}
		p, err := r.plan(changes)
		if err != nil {
			return err
		}
		return r.commit(p.queue)
	})
}

// createScope gives the writer its scope, if that does not exist yet.
func (r *reader) createScope(name string) error {
	if len(r.scopes) > 0 {
		return nil
	}
	s := &scope{name: name}
	r.scopes = []*scope{s}
	return r.send(func(b *batch) {
		b.row(`INSERT INTO mem.scopes (name) VALUES ($1) RETURNING scope`, []any{name}, &s.number)
	})
}

// plan is one commit, worked out before any of it is sent.
type plan struct {
	*store.Changes
	hasher
	scope *scope
	byID  map[record.ID]*placed
	order []*placed

	postings *postingEdits
}

// placed is a record of the commit in its slot.
type placed struct {
	slot      int64
	old, next *record.Record // nil where it is new or deleted; the same if only vectors change
	windows   map[uint32][][]float32
}

func newPlan(r *reader, c *store.Changes) *plan {
	return &plan{Changes: c, hasher: r.hasher, scope: r.scopes[0], byID: map[record.ID]*placed{}}
}

func (r *reader) plan(c *store.Changes) (*plan, error) {
	ids := slices.Clone(c.Delete)
	for _, next := range c.Put {
		ids = append(ids, next.ID)
	}
	for _, v := range c.Vectors {
		ids = append(ids, v.ID)
	}
	p := newPlan(r, c)
	if err := p.load(r, ids); err != nil {
		return nil, err
	}
	for _, next := range c.Put {
		if p.byID[next.ID] == nil {
			p.add(next.ID, &placed{slot: p.scope.slots})
			p.scope.slots++
		}
		p.byID[next.ID].next = next
	}
	for _, v := range c.Vectors {
		if p.byID[v.ID] == nil {
			if slices.Contains(c.Delete, v.ID) {
				continue
			}
			return nil, fmt.Errorf("vectors were given for %s, which is not in the scope", v.ID)
		}
		p.byID[v.ID].windows[v.Generation] = v.Windows
	}
	for _, id := range c.Delete {
		if at := p.byID[id]; at != nil {
			at.next = nil
		}
	}
	p.scope.seq, p.scope.clock = int64(c.Seq), max(p.scope.clock, c.Clock)
	if c.Retention != nil {
		p.scope.retention = *c.Retention
	}
	return p, p.planPostings(r)
}

func (p *plan) add(id record.ID, at *placed) {
	at.windows = map[uint32][][]float32{}
	p.byID[id], p.order = at, append(p.order, at)
}

// load reads those of some records that are stored.
func (p *plan) load(r *reader, ids []record.ID) error {
	found, err := r.byID(ids)
	for _, old := range found {
		p.add(old.ID, &placed{slot: slotOf(old.ref), old: old.Record, next: old.Record})
	}
	return err
}

func (p *plan) planPostings(r *reader) error {
	p.postings = newPostingEdits(p.hasher, p.scope)
	for _, at := range p.order {
		if at.old != at.next {
			p.postings.replace(at.slot, at.old, at.next)
		}
	}
	return p.postings.read(r.session)
}

func (p *plan) queue(b *batch) {
	derive := deriver{batch: b, hasher: p.hasher, scope: p.scope}
	number := p.scope.number
	for _, at := range p.order {
		switch {
		case at.old == at.next:
			continue
		case at.next == nil:
			b.exec(`DELETE FROM mem.records WHERE scope = $1 AND slot = $2`, number, at.slot)
			b.exec(`DELETE FROM mem.vectors WHERE scope = $1 AND slot = $2`, number, at.slot)
		case at.old == nil:
			b.exec(`INSERT INTO mem.records (scope, slot, id, body) VALUES ($1, $2, $3, $4)`, number, at.slot, uuid(at.next.ID), record.Encode(at.next))
		default:
			b.exec(`UPDATE mem.records SET body = $3 WHERE scope = $1 AND slot = $2`, number, at.slot, record.Encode(at.next))
		}
		derive.replace(at.slot, at.old, at.next)
	}
	p.postings.queue(b)
	derive.flush()
	for _, space := range spaces(p.settings) {
		p.queueVectors(b, space)
	}
	if p.Erase {
		b.markErased(p.scope)
	}
}

func (p *plan) queueVectors(b *batch, space store.Space) {
	g, graphed := graphOf(space)
	graphed = graphed && p.scope.records >= int64(b.GraphFrom)
	written := 0
	for _, at := range p.order {
		windows, given := at.windows[space.Generation]
		if !given || at.next == nil {
			continue
		}
		written++
		if at.old != nil {
			b.exec(`DELETE FROM mem.vectors WHERE scope = $1 AND slot = $2 AND generation = $3`, p.scope.number, at.slot, space.Generation)
		}
		for part, window := range windows {
			b.exec(`INSERT INTO mem.vectors (scope, slot, generation, part, graphed, embedding) VALUES ($1, $2, $3, $4, $5, $6::real[]::ext.vector)`,
				p.scope.number, at.slot, space.Generation, part, graphed, window)
		}
	}
	if graphed && written > 0 {
		b.promote(p.scope, g, written)
	}
}
