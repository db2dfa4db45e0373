package rules

import (
	"slices"
	"strings"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// edit writes r as the next version of the record that the draft names.
func (t *Txn) edit(d wire.Draft, r *record.Record) (wire.Result, error) {
	edited, err := t.changeable(d.Edits)
	if err != nil {
		return wire.Result{}, err
	}
	latest, err := t.latestVersion(edited)
	if err != nil {
		return wire.Result{}, err
	}
	if d.TTL == 0 && !d.ClearTTL {
		r.Expires = edited.Expires
	}
	if sameContent(edited, r) {
		keepStatement(d, edited, r)
	}
	carryOutdated(edited, r)

	rel := relations{decision: rule(byEdit, "it was edited")}
	switch {
	case d.LabelsOnly && sameContent(edited, r):
		return t.relabel(d, edited, r, rel)
	case latest == nil || !t.recallable(latest):
		if r.Key != "" {
			rel, err = t.relateByKey(r)
		}
	case sameContent(latest, r) && validAt(latest, r.At) && (latest != edited || r.Source < latest.Source):
		rel.same = latest // it may add to the labels, as any duplicate may
	case latest != edited:
		rel.doubts = []*record.Record{latest}
		rel.decision.Reason = "an older version was edited"
	case sameContent(edited, r) && validAt(edited, r.At) && keepsMeta(r, edited):
		return t.relabel(d, edited, r, rel)
	default:
		err = t.addVersionRivals(&rel, edited)
	}
	if err != nil {
		return wire.Result{}, err
	}
	return t.reconcile(d, r, rel)
}

// keepStatement makes an edit that leaves the text alone the same statement as before: no
// more trusted, and still erased with what it was drawn from.
func keepStatement(d wire.Draft, old, r *record.Record) {
	if !d.Explicit || r.Source != record.User {
		r.Source = min(r.Source, old.Source)
	}
	if len(r.Origins) == 0 {
		r.Origins = slices.Clone(old.Origins)
		r.Flags |= old.Flags & record.Dependent
	}
	if !d.Natured && old.Nature() != "" {
		r.SetNature(old.Nature()) // the user may have corrected it
	}
}

// latestVersion follows r to the first version that is not superseded. It returns nil
// if the last has ended with no successor.
func (t *Txn) latestVersion(r *record.Record) (*record.Record, error) {
	if r.Status(t.Moment) != record.IsSuperseded {
		return r, nil
	}
	ahead, err := t.successors(r)
	for _, next := range ahead {
		if next.Status(t.Moment) != record.IsSuperseded {
			return next, nil
		}
	}
	return nil, err
}

// addVersionRivals makes a new record take the place of old, up to the version that is
// due to follow it.
func (t *Txn) addVersionRivals(rel *relations, old *record.Record) error {
	rel.addRival(old)
	next, err := t.Record(old.SupersededBy)
	if next != nil && t.recallable(next) {
		rel.addRival(next)
	}
	return err
}

// relabel carries out an edit that leaves the text alone. The memory is not said again, so
// it changes in place, and keeps its place in the history and its conflicts.
func (t *Txn) relabel(d wire.Draft, old, r *record.Record, rel relations) (wire.Result, error) {
	if err := t.mayOverrule("edit", old); err != nil {
		return wire.Result{}, err
	}
	if r.Source < old.Source {
		return wire.Result{}, fault.New(fault.ErrDenied, "memory %s is from a more trusted source than the edit", old.ID)
	}
	if d.LabelsOnly && d.Dated {
		if err := t.redate(old, r.At); err != nil {
			return wire.Result{}, err
		}
	}
	old.Tags = r.Tags
	old.Meta = r.Meta
	old.Expires = r.Expires
	t.put(old)

	// A duplicate's rules do the rest: the pin, the source and the nature.
	if d.LabelsOnly {
		r.At = old.Confirmed
	}
	r.Origins = old.Origins[:min(len(old.Origins), 1)]
	rel.same = old
	return t.merge(d, r, rel)
}

// redate corrects when r became true, and so when what it replaced ended.
func (t *Txn) redate(r *record.Record, at int64) error {
	if at >= r.Until {
		return fault.Invalid("memory %s had ended by that time", r.ID)
	}
	before, err := t.lookup(record.BySuccessor(r.ID))
	if err != nil {
		return err
	}
	for _, old := range before {
		if old.Until == r.At && !old.Is(record.Wording) {
			old.Until = max(old.At, at)
			t.put(old)
		}
	}
	amended, err := t.lookup(record.ByAmender(r.ID))
	if err != nil {
		return err
	}
	for _, old := range amended {
		for i := range old.Outdated {
			if old.Outdated[i].By == r.ID {
				old.Outdated[i].At = max(old.At, at)
			}
		}
		t.put(old)
		if err := t.updateDependents(old); err != nil {
			return err
		}
	}
	if r.Confirmed == r.At || r.Confirmed < at {
		r.Confirmed = at
	}
	r.At = at
	r.Set(record.Undated, false)
	return nil
}

// carryOutdated keeps a claim outdated through an edit that leaves its words in place.
func carryOutdated(old, r *record.Record) {
	for _, claim := range old.Outdated {
		if strings.Count(r.Text, claim.Text) == 1 && claim.Text != strings.TrimSpace(r.Text) {
			r.Outdated = append(r.Outdated, claim)
		}
	}
	if len(r.Outdated) > 0 && standing(r, record.Never) == "" {
		r.Outdated = nil // the edit asserts them afresh
	}
}
