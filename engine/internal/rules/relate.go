package rules

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/memstone/memstone/engine/internal/consult"
	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/record"
)

// How a new record relates to old ones by its key or its exact text.

func sameContent(a, b *record.Record) bool {
	if !bytes.Equal(a.Payload, b.Payload) {
		return false
	}
	if a.Kind == record.Fact {
		return norm.NFC.String(strings.TrimSpace(a.Text)) == norm.NFC.String(strings.TrimSpace(b.Text))
	}
	return a.Text == b.Text
}

// versionsAt returns the versions under a key that may hold at a time, latest first:
// those back to the last that was valid before, any that a conflict has left standing
// beside that one, and all that have no end.
func (t *Txn) versionsAt(kind, key string, at int64) ([]*record.Record, error) {
	versions, err := t.lookupFrom(record.ByKey(kind, key), at, false, func(v *record.Record) bool {
		before := v.At < at || kind != record.Message
		return before && t.recallable(v) && v.At < v.Until
	})
	if err != nil || len(versions) == 0 {
		return nil, err
	}
	for _, id := range versions[len(versions)-1].Conflicts {
		v, err := t.Record(id)
		if err != nil {
			return nil, err
		}
		if v != nil && v.Key == key {
			versions = append(versions, v)
		}
	}
	open, err := t.lookup(record.ByOpenKey(kind, key))
	if err != nil {
		return nil, err
	}
	versions = append(versions, open...)
	slices.SortFunc(versions, latestFirst)
	return slices.Compact(versions), nil
}

// versionsAround returns the versions that matter to a new one, latest first: those that
// may hold at its time, and later ones up to the first that will end it. It cannot
// overlap any beyond that one.
func (t *Txn) versionsAround(r *record.Record) ([]*record.Record, error) {
	versions, err := t.versionsAt(r.Kind, r.Key, r.At)
	if err != nil {
		return nil, err
	}
	later, err := t.lookupFrom(record.ByKey(r.Kind, r.Key), r.At, true, func(v *record.Record) bool {
		return t.recallable(v) && whyNotRetire(v, r) == ""
	})
	if err != nil {
		return nil, err
	}
	versions = append(versions, later...)
	slices.SortFunc(versions, latestFirst)
	return slices.Compact(versions), nil
}

// CurrentUnder returns the current record under a key, or nil. Of several in conflict
// it returns the most trusted, then the latest.
func (t *Txn) CurrentUnder(kind, key string) (*record.Record, error) {
	versions, err := t.versionsAt(kind, key, t.Moment.Valid)
	if err != nil {
		return nil, err
	}
	var best *record.Record
	for _, r := range versions {
		if t.current(r) && (best == nil || r.Source > best.Source) {
			best = r
		}
	}
	return best, nil
}

func (t *Txn) relateByKey(r *record.Record) (relations, error) {
	rel := relations{decision: rule(byKey, "the same key holds other text")}
	versions, err := t.versionsAround(r)
	if err != nil {
		return rel, err
	}
	for _, v := range versions {
		redelivered := r.Kind == record.Message && v.At == r.At
		switch {
		case t.recallable(v) && sameContent(v, r) && (holdsWhole(v, r.At) || redelivered):
			return relations{same: v, decision: rule(byKey, "the same key holds the same text")}, nil
		case t.recallable(v) && v.Until > r.At:
			rel.addRival(v)
		case v.SupersededBy.IsZero() && !t.expired(v):
			rel.unlinked = append(rel.unlinked, v)
		}
	}
	return rel, nil
}

// holdsWhole reports whether every claim of r was true at a time.
func holdsWhole(r *record.Record, at int64) bool { return validAt(r, at) && len(r.OutdatedAt(at)) == 0 }

// restatements returns the facts, of any status, that have the words of r and mean
// the same by them. They are latest first.
func (t *Txn) restatements(r *record.Record) ([]*record.Record, error) {
	folded, err := t.lookup(record.ByFact(r.Text))
	return slices.DeleteFunc(folded, func(old *record.Record) bool {
		return old == r || !record.SameWords(old.Text, r.Text) || !sameSubject(old, r) || t.meansAnotherDay(old, r)
	}), err
}

// meansAnotherDay reports whether the same words name other days, as "tomorrow" does
// when it is said in March and in December.
func (v View) meansAnotherDay(a, b *record.Record) bool {
	day := func(r *record.Record) string { return time.UnixMicro(r.At).In(v.Zone()).Format(time.DateOnly) }
	return day(a) != day(b) && judge.Relative(a.Text)
}

func (t *Txn) relateByText(r *record.Record) (relations, error) {
	rel := relations{decision: rule(byText, "the same text")}
	restatements, err := t.restatements(r)
	if err != nil {
		return rel, err
	}
	for _, old := range restatements {
		switch {
		case !t.recallable(old):
		case holdsWhole(old, r.At):
			return relations{same: old, decision: rule(byText, "the same text")}, nil
		case old.At > r.At || validAt(old, r.At):
			// It is said of a later time, or r asserts its outdated claims afresh.
			rel.addRival(old)
		case len(rel.rivals) == 0:
			if err := t.relateComeback(&rel, old, r); err != nil {
				return rel, err
			}
		}
	}
	return rel, nil
}

// relateComeback relates r, which repeats the ended fact old, to the fact that holds
// its place now. Facts that exclude each other do so in either order, so no judge is
// needed if only judges' verdicts lead from one to the other.
func (t *Txn) relateComeback(rel *relations, old, r *record.Record) error {
	ahead, err := t.successors(old)
	if err != nil || t.onlyFlags() {
		return err
	}
	for _, next := range ahead {
		if next.Key != "" || slices.Contains([]string{"", byEdit, byWriter}, next.Decision.Judge) {
			return nil
		}
		if !validAt(next, r.At) || !t.recallable(next) {
			continue
		}
		decision := rule(byText, "a fact that it had superseded has come back")
		verdict := consult.Guard(t.question(next, r, 0), string(judge.Exclusive), "", decision)
		if consult.Relation(verdict) == judge.Exclusive && len(verdict.Stale) == 0 {
			rel.addRival(next)
			rel.decision = decision
		}
		return nil
	}
	return nil
}

// sameSubject is false when two speakers each talk of themselves. A fact with no
// speaker is the user's.
func sameSubject(a, b *record.Record) bool {
	if strings.EqualFold(cmp.Or(a.Speaker, "user"), cmp.Or(b.Speaker, "user")) {
		return true
	}
	return !lang.FirstPerson(a.Text) && !lang.FirstPerson(b.Text)
}
