package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Dispute is two current memories that may contradict each other.
type Dispute struct {
	Old Memory `json:"old"`
	New Memory `json:"new"` // the one written later, whose Decision says why
}

// Conflicts lists the open conflicts in the handle's reach.
func (s *Scope) Conflicts(ctx context.Context) ([]Dispute, error) {
	var disputes []Dispute
	earlier := map[string]Memory{}
	for found, err := range s.pages(ctx, listRequest{Selection: selection{Filter: store.Filter{Conflicted: true}}}, 0) {
		if err != nil {
			return nil, err
		}
		m := found.memory()
		for _, id := range m.Conflicts {
			if old, ok := earlier[id]; ok {
				disputes = append(disputes, Dispute{old, m})
			}
		}
		earlier[m.ID] = m
	}
	return disputes, nil
}

// Resolve settles a memory's conflicts in its favour: it supersedes the others.
func (s *Scope) Resolve(ctx context.Context, id string) error {
	return s.change(ctx, "resolve", []string{id})
}

// KeepBoth settles a memory's conflicts by letting it and the others all stand.
func (s *Scope) KeepBoth(ctx context.Context, id string) error {
	return s.change(ctx, "keep-both", []string{id})
}

// opponents returns the records that r has an open conflict with.
func (t *txn) opponents(r *record.Record) (open []*record.Record, err error) {
	for _, id := range r.Conflicts {
		other, err := t.get(id)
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

func (t *txn) prevail(r *record.Record) error {
	losers, err := t.opponents(r)
	for _, loser := range losers {
		r.Flags |= loser.Flags & record.Pinned
		err = cmp.Or(err, t.mayOverrule("supersede", loser), t.end(loser, r.At, r.ID))
	}
	r.Set(record.Pinned, r.Is(record.Pinned) && r.Source != record.External)
	r.Decision = rule("edit", "a conflict was resolved in its favour")
	return cmp.Or(err, t.unlinkConflicts(r))
}

func (t *txn) keepBoth(r *record.Record) error {
	others, err := t.opponents(r)
	for _, other := range others {
		if r.Key != "" && other.Key == r.Key { // a key holds one value, so this too overrules
			err = cmp.Or(err, t.mayOverrule("put another value beside", r), t.mayOverrule("put another value beside", other))
		}
	}
	return cmp.Or(err, t.unlinkConflicts(r))
}

func (t *txn) unlinkConflicts(r *record.Record) error {
	for _, id := range r.Conflicts {
		other, err := t.get(id)
		if err != nil {
			return err
		}
		if other != nil {
			other.Conflicts = slices.DeleteFunc(other.Conflicts, func(id record.ID) bool { return id == r.ID })
			t.put(other)
		}
	}
	r.Conflicts = nil
	t.put(r)
	return nil
}
