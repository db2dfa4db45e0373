package rules

import (
	"slices"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

var verbs = map[wire.Verb]func(*Txn, *record.Record) error{
	wire.Forget:  (*Txn).forget,
	wire.Restore: (*Txn).restore,
	wire.End:     (*Txn).endNow,
	wire.Confirm: (*Txn).confirm,
	wire.Pin:     (*Txn).pin,
	wire.Unpin:   (*Txn).unpin,

	wire.LeaveProfile:  (*Txn).leaveProfile,
	wire.RejoinProfile: (*Txn).rejoinProfile,
}

// Change applies a verb to each of some records.
func (t *Txn) Change(verb wire.Verb, ids []record.ID) error {
	apply, known := verbs[verb]
	if !known {
		return fault.New(fault.ErrVersion, "the store's owner does not know the verb %.40q; restart it", verb)
	}
	for _, id := range ids {
		r, err := t.changeable(id)
		if err != nil {
			return err
		}
		if err := apply(t, r); err != nil {
			return err
		}
	}
	return nil
}

func (t *Txn) setFlag(r *record.Record, f record.Flags, on bool) {
	if r.Is(f) != on {
		r.Set(f, on)
		t.put(r)
	}
}

func (t *Txn) forget(r *record.Record) error {
	if err := t.mayOverrule("forget", r); err != nil {
		return err
	}
	if r.Is(record.Forgotten) {
		return nil
	}
	t.setFlag(r, record.Forgotten, true)
	return t.updateDependents(r)
}

func (t *Txn) endNow(r *record.Record) error {
	if err := t.mayOverrule("end", r); err != nil {
		return err
	}
	if r.Until <= t.Moment.Valid {
		return nil
	}
	return t.end(r, t.now(), r.SupersededBy)
}

func (t *Txn) pin(r *record.Record) error {
	if r.Source == record.External {
		return fault.Invalid("memory %s is external text, which is never pinned; confirm it first if you trust it", r.ID)
	}
	t.setFlag(r, record.Pinned, true)
	return nil
}

func (t *Txn) unpin(r *record.Record) error {
	if err := t.mayOverrule("unpin", r); err != nil {
		return err
	}
	t.setFlag(r, record.Pinned, false)
	return nil
}

func (t *Txn) leaveProfile(r *record.Record) error {
	if r.Kind != record.Fact {
		return fault.Invalid("memory %s is a %s, and the profile holds only facts", r.ID, r.Kind)
	}
	if err := t.mayOverrule("take out of the profile", r); err != nil {
		return err
	}
	t.setFlag(r, record.OffProfile, true)
	return nil
}

func (t *Txn) rejoinProfile(r *record.Record) error {
	if err := t.mayOverrule("put back in the profile", r); err != nil {
		return err
	}
	t.setFlag(r, record.OffProfile, false)
	return nil
}

func (t *Txn) confirm(r *record.Record) error {
	if err := MayAdminister(t.who, "confirm a memory"); err != nil {
		return err
	}
	r.Source = record.User
	r.Confirmed = max(r.Confirmed, t.now())
	r.Set(record.Dependent, false)
	t.put(r)
	return nil
}

// restore undoes the last thing that took r out of recall. Its outdated claims come back
// only if it was current already, since other facts replaced those before that.
func (t *Txn) restore(r *record.Record) error {
	if err := t.mayOverrule("restore", r); err != nil {
		return err
	}
	if t.current(r) && len(r.Outdated) > 0 {
		r.Outdated = nil
		t.put(r)
	}
	t.setFlag(r, record.Forgotten, false)
	switch {
	case r.Status(t.Moment) != record.IsSuperseded:
	case r.Key != "":
		if err := t.makeNewest(r); err != nil {
			return err
		}
	default:
		t.revive(r)
	}
	return t.updateDependents(r)
}

// reinstate is restore for the one link from r to a successor.
func (t *Txn) reinstate(r *record.Record, successor record.ID) error {
	if err := t.mayOverrule("restore", r); err != nil {
		return err
	}
	kept := slices.DeleteFunc(slices.Clone(r.Outdated), func(claim record.Outdated) bool { return claim.By == successor })
	if len(kept) < len(r.Outdated) {
		r.Outdated = kept
		t.put(r)
		return t.updateDependents(r)
	}
	if r.SupersededBy != successor {
		return fault.New(fault.ErrChanged, "memory %s no longer gives way to %s", r.ID, successor)
	}
	if r.Key != "" {
		return t.restore(r)
	}
	t.revive(r)
	return t.updateDependents(r)
}

// revive cuts the link from r to its successor, so that it stands beside it.
func (t *Txn) revive(r *record.Record) {
	r.Set(record.Wording, false)
	r.Until = record.Never
	r.SupersededBy = record.ID{}
	t.put(r)
}

// makeNewest makes an old version under a key the newest. It keeps its id, and a copy
// takes its place in the history so that the past still reads the same.
func (t *Txn) makeNewest(r *record.Record) error {
	if err := t.leaveCopy(r); err != nil {
		return err
	}
	r.Seq = 0 // it is given a new one
	r.At = t.now()
	r.Confirmed = r.At
	r.Until = record.Never
	r.SupersededBy = record.ID{}
	r.Decision = rule(byKey, "it was restored")
	t.put(r)

	versions, err := t.lookup(record.ByKey(r.Kind, r.Key))
	if err != nil {
		return err
	}
	for _, v := range versions {
		switch {
		case v == r:
		case v.At > r.At && t.recallable(v):
			r.Until = v.At
			r.SupersededBy = v.ID
		case v.At <= r.At && (v.Until > r.At || v.SupersededBy.IsZero()):
			if err := t.mayOverrule("supersede", v); err != nil {
				return err
			}
			if err := t.end(v, r.At, r.ID); err != nil {
				return err
			}
		}
	}
	t.put(r)
	return nil
}

// leaveCopy puts a copy of r in its place in the history. The copy has its sequence
// number too, so that ties keep their order.
func (t *Txn) leaveCopy(r *record.Record) error {
	if err := t.endDisputes(r); err != nil {
		return err
	}
	past := new(*r)
	past.ID = record.NewID()
	past.Settled = nil
	if err := t.copyVectors(past.ID, r.ID); err != nil {
		return err
	}
	before, err := t.lookup(record.BySuccessor(r.ID))
	if err != nil {
		return err
	}
	for _, old := range before {
		old.SupersededBy = past.ID
		t.put(old)
	}
	t.put(past)
	return nil
}
