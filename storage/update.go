package storage

import (
	"context"
	"fmt"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

func (d *db) Update(ctx context.Context, name string, write func(store.Reader) (*store.Changes, error)) error {
	return d.open(ctx, func() error {
		return d.withWriter(ctx, name, func(s *scope) error {
			if changed, err := d.update(s, write); !changed {
				return err
			}
			d.weigh(s)
			d.saveIfBehind(s, min(max(s.head.Records/unsavedShare, minUnsavedBusy), maxUnsavedBusy))
			return nil
		})
	})
}

// update reports whether it has committed anything. The caller is the writer of s.
func (d *db) update(s *scope, write func(store.Reader) (*store.Changes, error)) (bool, error) {
	d.updating.RLock()
	defer d.updating.RUnlock()
	if err := d.finishSwitch(s); err != nil {
		return false, err
	}
	changes, err := write(&reader{db: d, settings: d.settings.Load(), scopes: []*scope{s}})
	if err != nil || changes == nil {
		return false, err
	}
	if err := d.refuseWrites(); err != nil {
		return false, err
	}
	if !changes.Erase {
		if err := d.checkSpace(); err != nil {
			return false, err
		}
	}
	p, err := d.plan(s, changes)
	if err != nil {
		return false, err
	}
	if err := d.apply(p); err != nil {
		return false, err
	}
	d.tryToFinishSwitch(s)
	return true, nil
}

// commitPlan is one commit, worked out before any of it is applied.
type commitPlan struct {
	*db
	scope  *scope
	number uint32
	head   head
	batch  batch

	put      map[record.ID]*placed
	order    []*placed
	removed  []uint32
	revealed []uint32
	linked   []string // the new keys that lead to records
	work     indexWork
	log      key // the entry for the change log

	unswapped    swaps // what is left of a large switch once this is committed
	startsSwitch bool
}

// placed is a record of the commit in its slot.
type placed struct {
	slot    uint32
	next    *record.Record
	windows [][]float32 // its new vectors in the searched generation

	flipped          bool // it enters or leaves the indexes
	retext, revector bool
}

// apply commits a plan. The caller is the writer of its scope.
//
// New texts and vectors enter the search indexes first, outside the view lock:
// that is the slow part, and no filter admits a slot until the catalog has it.
// Removed ones leave last, for the same reason.
func (d *db) apply(p *commitPlan) error {
	s := p.scope
	defer d.freezeOnPanic()
	if s.vectors == nil {
		s.change(func() { s.provide(&p.work, d.Index) })
	}
	if err := s.add(&p.work); err != nil {
		return err
	}
	created := s.number == 0
	var err error
	s.change(func() {
		err = d.commit(p.batch)
		s.committed = d.commits.Load()
		s.number = p.number
		s.head = p.head
		s.unswapped = p.unswapped
		s.labelEnds.admit(p.linked)
		for _, r := range p.order {
			s.catalog.Put(r.slot, r.next)
		}
		for _, slot := range p.revealed {
			s.catalog.SetStaged(slot, false)
		}
		s.catalog.Remove(p.removed...)
		s.catalog.SetRetention(s.head.Retention)
		if p.startsSwitch && err == nil {
			d.guard.Trip(d.showSwitch(s)) // half of a switch must not be read
		}
	})
	s.drop(&p.work)
	if created {
		d.noteName(s.name, true)
	}
	return err
}

func (d *db) newPlan(s *scope) *commitPlan {
	return &commitPlan{db: d, scope: s, number: s.number, head: s.head, batch: d.newBatch(), put: map[record.ID]*placed{}}
}

func (d *db) plan(s *scope, c *store.Changes) (p *commitPlan, err error) {
	p = d.newPlan(s)
	if p.number == 0 {
		if p.number, err = d.newScopeNumber(); err != nil {
			return nil, err
		}
		p.head.Name = s.name
		p.batch.set(d.nameKey(s.name), key{}.u32(p.number))
	}
	if err := p.planPuts(c.Put); err != nil {
		return nil, err
	}
	if err := p.planSwitch(&c.Switch); err != nil {
		return nil, err
	}
	if err := p.planVectors(c.Vectors); err != nil {
		return nil, err
	}
	if err := p.planIndexing(); err != nil {
		return nil, err
	}
	if err := p.planDeletes(c.Delete); err != nil {
		return nil, err
	}
	if err := p.planPurge(c); err != nil {
		return nil, err
	}
	p.planHead(c)
	return p, nil
}

// stored returns a record of the scope with its slot, or nil.
func (d *db) stored(s *scope, id record.ID) (*record.Record, uint32, error) {
	number, slot, err := d.numbers(keyOf(idPrefix).id(id))
	if err != nil || number == 0 || number != s.number {
		return nil, 0, err
	}
	r, err := d.readStored(s, slot)
	return r, slot, err
}

func (p *commitPlan) planPuts(records []*record.Record) error {
	free := p.scope.catalog.FreeSlots(len(records))
	for _, r := range records {
		old, slot, err := p.stored(p.scope, r.ID)
		if err != nil {
			return err
		}
		if old == nil {
			slot, free = free[0], free[1:]
			if p.head.Records == 0 || r.Recorded < p.head.Oldest {
				p.head.Oldest = r.Recorded
			}
			p.head.Records++
			p.head.Slots = max(p.head.Slots, slot+1)
		}
		p.place(slot, old, r)
	}
	return nil
}

// place writes r into a slot that holds old, which is nil if the slot is free.
func (p *commitPlan) place(slot uint32, old, r *record.Record) {
	p.linked = append(p.linked, p.relink(p.batch, p.number, slot, old, r)...)
	p.batch.set(recordKey(p.number, slot), record.Encode(r))
	flipped := old != nil && old.Indexed() != r.Indexed()
	p.put[r.ID] = &placed{slot: slot, next: r, flipped: flipped, retext: old == nil || flipped || !record.SameTerms(old, r)}
	p.order = append(p.order, p.put[r.ID])
}

func (p *commitPlan) planVectors(all []store.Vectors) error {
	for _, v := range all {
		r := p.put[v.ID]
		if r == nil {
			same, slot, err := p.stored(p.scope, v.ID)
			if err != nil {
				return err
			}
			if same == nil {
				return fmt.Errorf("vectors were given for %s, which is not in the scope", v.ID)
			}
			r = &placed{slot: slot, next: same}
			p.put[v.ID], p.order = r, append(p.order, r)
		}
		if k := vectorsKey(p.number, v.Generation).u32(r.slot); len(v.Windows) > 0 {
			p.batch.set(k, encodeVectors(v.Generation, v.Windows))
		} else {
			p.batch.unset(k)
		}
		if v.Generation == p.settings.Load().Space.Generation {
			r.windows, r.revector = v.Windows, true
		}
	}
	return nil
}

func (p *commitPlan) planIndexing() (err error) {
	for _, r := range p.order {
		if r.flipped && !r.revector {
			if r.windows, err = p.readVectors(p.scope, r.slot, p.settings.Load().Space.Generation); err != nil {
				return err
			}
		}
		if r.retext {
			p.work.setText(r.slot, r.next)
		}
		if r.flipped || r.revector {
			p.work.setVectors(r.slot, r.next, r.windows)
		}
		if r.retext || r.revector {
			p.log = p.log.u32(r.slot | reindexBit)
		} else {
			p.log = p.log.u32(r.slot)
		}
	}
	return nil
}

func (p *commitPlan) planDeletes(ids []record.ID) error {
	for _, id := range ids {
		old, slot, err := p.stored(p.scope, id)
		if err != nil {
			return err
		}
		if old != nil {
			p.remove(slot, old)
		}
	}
	return nil
}

func (p *commitPlan) remove(slot uint32, old *record.Record) {
	p.relink(p.batch, p.number, slot, old, nil)
	p.batch.unset(recordKey(p.number, slot))
	p.batch.unset(vectorsKey(p.number, 0).u32(slot))
	p.batch.unset(vectorsKey(p.number, 1).u32(slot))
	p.work.setText(slot, nil)
	p.work.setVectors(slot, nil, nil)
	p.removed = append(p.removed, slot)
	p.log = p.log.u32(slot | reindexBit)
	p.head.Records--
}

// planPurge marks the scope for the next purge. The mark keeps the earliest deadline
// among the records that await it.
func (p *commitPlan) planPurge(c *store.Changes) error {
	if !c.Erase {
		return nil
	}
	mark := purgeMark{seq: c.Seq, since: c.ExpiredAt}
	err := p.get(markKey(p.number), func(value []byte) error {
		mark.since = min(mark.since, decodeMark(value).since)
		return nil
	})
	if err != nil {
		return err
	}
	p.batch.set(markKey(p.number), mark.encode())
	return nil
}

// planLog adds the commit's entry to the change log, under a key that no other has.
func (p *commitPlan) planLog(k key) {
	p.head.Unsaved += len(p.log) / 4
	if p.head.Saved != 0 && len(p.log) > 0 {
		p.batch.set(k, p.log)
	}
}

func (p *commitPlan) planHead(c *store.Changes) {
	p.head.Seq, p.head.Clock = c.Seq, max(p.head.Clock, c.Clock)
	p.planLog(partKey(p.number, changePart).u64(c.Seq))
	if c.Retention != nil {
		if p.head.Retention = *c.Retention; p.head.Retention > 0 {
			p.batch.set(keyOf(retainPrefix).u32(p.number), nil)
		} else {
			p.batch.unset(keyOf(retainPrefix).u32(p.number))
		}
	}
	if c.Request != "" {
		p.batch.set(replyKey(c.Request), c.Receipt)
	}
	p.batch.setHead(p.number, p.head)
}

// links returns the keys that lead to a record, with their values.
func (d *db) links(number, slot uint32, r *record.Record) map[string]key {
	if r == nil {
		return nil
	}
	links := map[string]key{string(keyOf(idPrefix).id(r.ID)): key{}.u32(number).u32(slot)}
	for _, label := range r.Labels() {
		links[string(d.labelKey(number, label).u64(^ordered(r.At)).u64(^r.Seq))] = key{}.u32(slot)
	}
	for _, origin := range r.From() {
		links[string(keyOf(originPrefix).id(origin).id(r.ID))] = key{}.u32(number)
	}
	if r.Expires != record.Never {
		links[string(keyOf(expiryPrefix).u64(ordered(r.Expires)).id(r.ID))] = key{}.u32(number)
	}
	return links
}

func (d *db) labelKey(number uint32, label record.Label) key {
	// The number is hashed in, so that equal hashes never link two scopes.
	return partKey(number, labelPart).hash(d.settings.Load().Hash(string(key{}.u32(number)) + string(label)))
}

// relink replaces the links of old with those of next; either may be nil. It returns
// the keys that are new.
func (d *db) relink(b batch, number, slot uint32, old, next *record.Record) (added []string) {
	before, after := d.links(number, slot, old), d.links(number, slot, next)
	for k := range before {
		if after[k] == nil {
			b.unset([]byte(k))
		}
	}
	for k, value := range after {
		if before[k] == nil {
			b.set([]byte(k), value)
			added = append(added, k)
		}
	}
	return added
}
