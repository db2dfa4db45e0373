package rules

import (
	"slices"
	"strings"

	"github.com/memstone/memstone/engine/internal/wire"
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
	if d.TTL == 0 {
		r.Expires = edited.Expires
	}
	if sameContent(edited, r) {
		keepStatement(d, edited, r)
	}
	carryOutdated(edited, r)

	rel := relations{decision: rule(byEdit, "it was edited")}
	switch {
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

// relabel carries out an edit that changes no text and loses no metadata. There is
// nothing to keep a version of, so the record changes in place.
func (t *Txn) relabel(d wire.Draft, old, r *record.Record, rel relations) (wire.Result, error) {
	if !slices.Equal(old.Tags, r.Tags) || old.Expires != r.Expires {
		old.Tags = r.Tags
		old.Expires = r.Expires
		t.put(old)
	}
	r.Origins = nil
	if len(old.Origins) > 0 {
		r.Origins = old.Origins[:1] // so that merge does not count it as stated again
	}
	rel.same = old
	return t.merge(d, r, rel)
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
