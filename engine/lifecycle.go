package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// Forget takes memories out of recall, at any time asked about, and keeps their
// history. It revives nothing that they superseded. Like the other methods that
// take ids, it changes all of them or none, and only in the handle's own scope.
func (s *Scope) Forget(ctx context.Context, ids ...string) error { return s.change(ctx, "forget", ids) }

// Restore undoes a Forget, a supersession or a merge. The memory becomes current
// beside its successor, or under a key, the newest version.
func (s *Scope) Restore(ctx context.Context, ids ...string) error {
	return s.change(ctx, "restore", ids)
}

// Pin puts memories first in every Context and spares them from decay. One from
// SourceExternal cannot be pinned.
func (s *Scope) Pin(ctx context.Context, ids ...string) error { return s.change(ctx, "pin", ids) }

// Unpin undoes Pin.
func (s *Scope) Unpin(ctx context.Context, ids ...string) error { return s.change(ctx, "unpin", ids) }

// Confirm raises memories to SourceUser.
func (s *Scope) Confirm(ctx context.Context, ids ...string) error {
	return s.change(ctx, "confirm", ids)
}

type changeRequest struct {
	Verb string
	IDs  []record.ID
}

func (s *Scope) change(ctx context.Context, verb string, texts []string) error {
	ids, err := parseIDs(texts)
	if err == nil {
		_, err = changeOp.on(ctx, s, changeRequest{verb, ids})
	}
	return err
}

var verbs = map[string]func(*txn, *record.Record) error{
	"forget": (*txn).forget, "restore": (*txn).restore, "end": (*txn).endNow, "confirm": (*txn).confirm,
	"pin": (*txn).pin, "unpin": (*txn).unpin, "resolve": (*txn).prevail, "keep-both": (*txn).keepBoth,
}

var changeOp = newOp("change", func(c *core, ctx context.Context, who caller, req changeRequest) (nothing, error) {
	return durably(ctx, c, who, func(t *txn) (nothing, error) { return nothing{}, t.each(req.Verb, req.IDs) })
})

func (t *txn) each(verb string, ids []record.ID) error {
	for _, id := range ids {
		r, err := t.need(id)
		if err == nil {
			err = verbs[verb](t, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mayOverrule refuses an agent's change to what the user said.
func (t *txn) mayOverrule(verb string, r *record.Record) error {
	if t.who.Agent && r.Source == record.User {
		return fault.New(ErrDenied, "memory %s is the user's, so an agent may not %s it; ask the user", r.ID, verb)
	}
	return nil
}

func (t *txn) setFlag(r *record.Record, f record.Flags, on bool) {
	if r.Is(f) != on {
		r.Set(f, on)
		t.put(r)
	}
}

func (t *txn) forget(r *record.Record) error {
	if err := t.mayOverrule("forget", r); err != nil || r.Is(record.Forgotten) {
		return err
	}
	t.setFlag(r, record.Forgotten, true)
	return t.updateDependents(r)
}

func (t *txn) endNow(r *record.Record) error {
	if err := t.mayOverrule("end", r); err != nil || r.Until <= t.moment.Valid {
		return err
	}
	return t.end(r, t.now(), r.SupersededBy)
}

func (t *txn) pin(r *record.Record) error {
	if r.Source == record.External {
		return fault.Invalid("memory %s is external text, which is never pinned; confirm it first if you trust it", r.ID)
	}
	t.setFlag(r, record.Pinned, true)
	return nil
}

func (t *txn) unpin(r *record.Record) error {
	if err := t.mayOverrule("unpin", r); err != nil {
		return err
	}
	t.setFlag(r, record.Pinned, false)
	return nil
}

func (t *txn) confirm(r *record.Record) error {
	if err := t.who.mayAdminister("confirm a memory"); err != nil {
		return err
	}
	r.Source, r.Confirmed = record.User, max(r.Confirmed, t.now())
	r.Set(record.Dependent, false)
	t.put(r)
	return nil
}

func (t *txn) restore(r *record.Record) error {
	if err := t.mayOverrule("restore", r); err != nil {
		return err
	}
	t.setFlag(r, record.Forgotten, false)
	switch {
	case r.Status(t.moment) != record.IsSuperseded:
	case r.Key != "":
		if err := t.renew(r); err != nil {
			return err
		}
	default:
		r.Set(record.Wording, false)
		r.Until, r.SupersededBy = record.Never, record.ID{}
		t.put(r)
	}
	return t.updateDependents(r)
}

// renew makes an old version under a key the newest. It keeps its id, and a copy
// takes its place in the history so that the past still reads the same.
func (t *txn) renew(r *record.Record) error {
	past := new(*r)
	past.ID, past.Seq, past.Conflicts = newID(), 0, nil
	before, err := t.lookup(record.BySuccessor(r.ID), nil)
	if err = cmp.Or(err, t.unlinkConflicts(r), t.copyVectors(past.ID, r.ID)); err != nil {
		return err
	}
	for _, old := range before {
		old.SupersededBy = past.ID
		t.put(old)
	}
	// The copy takes over the old sequence number, so that ties keep their order.
	past.Seq, r.Seq = r.Seq, 0
	t.put(past)
	r.At, r.Confirmed, r.Until, r.SupersededBy = t.now(), t.now(), record.Never, record.ID{}
	r.Decision = rule("key", "it was restored")
	t.put(r)
	versions, err := t.lookup(record.ByKey(r.Kind, r.Key), nil)
	for _, v := range slices.DeleteFunc(versions, func(v *record.Record) bool { return v == r }) {
		switch {
		case v.At > r.At && t.stands(v):
			r.Until, r.SupersededBy = v.At, v.ID
		case v.At <= r.At && (v.Until > r.At || v.SupersededBy.IsZero()):
			err = cmp.Or(err, t.mayOverrule("supersede", v), t.end(v, r.At, r.ID))
		}
	}
	t.put(r)
	return err
}
