package rules

import (
	"slices"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// dispute links two records as a conflict, and reports whether they were not yet. It
// puts other, and the caller puts r.
func (t *Txn) dispute(r, other *record.Record) bool {
	if slices.Contains(r.Conflicts, other.ID) {
		return false
	}
	r.Conflicts = append(r.Conflicts, other.ID)
	other.Conflicts = append(other.Conflicts, r.ID)
	t.put(other)
	return true
}

// endDispute undoes dispute, and reports whether there was one. The caller puts r.
func (t *Txn) endDispute(r, other *record.Record) bool {
	if !slices.Contains(r.Conflicts, other.ID) {
		return false
	}
	r.Conflicts = withoutID(r.Conflicts, other.ID)
	other.Conflicts = withoutID(other.Conflicts, r.ID)
	t.put(other)
	return true
}

func withoutID(ids []record.ID, id record.ID) []record.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(other record.ID) bool { return other == id })
}

// endDisputes takes r out of every conflict, open or not.
func (t *Txn) endDisputes(r *record.Record) error {
	for _, id := range r.Conflicts {
		other, err := t.Record(id)
		if err != nil {
			return err
		}
		if other != nil {
			t.endDispute(r, other)
		}
	}
	r.Conflicts = nil
	t.put(r)
	return nil
}

// Settle carries out a person's ruling.
func (t *Txn) Settle(req wire.SettleRequest) error {
	r, err := t.changeable(req.ID)
	if err != nil {
		return err
	}
	switch req.Ruling {
	case wire.Undo:
		return t.unsettle(r, req.Other)
	case wire.Reinstate:
		return t.reinstate(r, req.Other)
	}
	others, err := t.opponents(r, req)
	if err != nil {
		return err
	}
	for _, other := range others {
		if err := t.settlePair(r, other, req.Ruling); err != nil {
			return err
		}
	}
	if req.Other.IsZero() {
		return t.endDisputes(r)
	}
	return nil
}

// opponents returns the records that a ruling on r is against: the one that it names,
// or all with which r has an open conflict.
func (t *Txn) opponents(r *record.Record, req wire.SettleRequest) ([]*record.Record, error) {
	if !req.Other.IsZero() {
		other, err := t.changeable(req.Other)
		if err != nil {
			return nil, err
		}
		return []*record.Record{other}, t.checkPair(r, other, req.Ruling)
	}
	var open []*record.Record
	for _, id := range r.Conflicts {
		other, err := t.Record(id)
		if err != nil {
			return nil, err
		}
		if other != nil && t.current(other) && t.current(r) {
			open = append(open, other)
		}
	}
	if len(open) == 0 {
		return nil, fault.Invalid("memory %s is in no open conflict", r.ID)
	}
	return open, nil
}

func (t *Txn) checkPair(r, other *record.Record, ruling wire.Ruling) error {
	if r == other {
		return fault.Invalid("name two different memories")
	}
	for _, each := range []*record.Record{r, other} {
		if !t.current(each) {
			return fault.Invalid("memory %s is %s, and only current memories can be settled", each.ID, each.Status(t.Moment))
		}
		if each.Document != "" {
			return fault.Invalid("memory %s is part of a document; change the document and ingest it again", each.ID)
		}
	}
	if ruling == wire.KeepBoth && !slices.Contains(r.Conflicts, other.ID) {
		return fault.Invalid("memories %s and %s are not in conflict", r.ID, other.ID)
	}
	return nil
}

func (t *Txn) settlePair(r, other *record.Record, ruling wire.Ruling) error {
	settlement := record.Settlement{With: other.ID, Until: other.Until}
	switch ruling {
	case wire.Prevail:
		if err := t.mayOverrule("supersede", other); err != nil {
			return err
		}
		settlement.Retired = true
		settlement.PinPassed = other.Is(record.Pinned) && !r.Is(record.Pinned)
		if err := t.supersede(other, r); err != nil {
			return err
		}
		if r.SupersededBy == other.ID { // it was due to give way to the loser
			r.Until = record.Never
			r.SupersededBy = record.ID{}
		}
		r.Decision = rule(byEdit, "a conflict was resolved in its favour")
	case wire.KeepBoth:
		// A key holds one value, so putting a second beside it overrules too.
		if r.Key != "" && other.Key == r.Key {
			if err := t.mayOverrule("put another value beside", r, other); err != nil {
				return err
			}
		}
	default:
		return fault.New(fault.ErrVersion, "the store's owner does not know the ruling %.40q; restart it", ruling)
	}
	settlement.Disputed = t.endDispute(r, other)
	t.dropSettlement(other, r.ID)
	t.dropSettlement(r, other.ID)
	r.Settled = append(r.Settled, settlement)
	t.put(r)
	return nil
}

func (t *Txn) dropSettlement(r *record.Record, with record.ID) {
	if i := settlementIndex(r, with); i >= 0 {
		r.Settled = slices.Delete(slices.Clone(r.Settled), i, i+1)
		t.put(r)
	}
}

func settlementIndex(r *record.Record, with record.ID) int {
	return slices.IndexFunc(r.Settled, func(s record.Settlement) bool { return s.With == with })
}

// unsettle undoes the ruling on r and other, whichever of them it favoured. If other is
// zero it undoes every ruling on r.
func (t *Txn) unsettle(r *record.Record, other record.ID) error {
	holders, err := t.lookup(record.ByMention(r.ID))
	if err != nil {
		return err
	}
	undone := 0
	for _, holder := range append(holders, r) {
		for _, s := range holder.Settled {
			onR := holder == r || s.With == r.ID
			onOther := other.IsZero() || holder.ID == other || s.With == other
			if !onR || !onOther {
				continue
			}
			if err := t.undoSettlement(holder, s); err != nil {
				return err
			}
			undone++
		}
	}
	if undone == 0 {
		return fault.Invalid("memory %s has no such settlement to undo", r.ID)
	}
	return nil
}

func (t *Txn) undoSettlement(r *record.Record, s record.Settlement) error {
	other, err := t.Record(s.With)
	if err != nil {
		return err
	}
	t.dropSettlement(r, s.With)
	if other == nil {
		return nil
	}
	// The loser may have been restored, or retired by something else, since the ruling.
	if s.Retired && other.SupersededBy == r.ID {
		if err := t.mayOverrule("restore", other); err != nil {
			return err
		}
		other.Until = s.Until
		other.SupersededBy = record.ID{}
		t.put(other)
		if err := t.updateDependents(other); err != nil {
			return err
		}
		if s.PinPassed {
			r.Set(record.Pinned, false)
		}
		r.Decision = rule(byEdit, "a ruling in its favour was undone")
	}
	if s.Disputed {
		t.dispute(r, other)
	}
	t.put(r)
	return nil
}
