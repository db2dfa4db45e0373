package engine

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/internal/record"
)

// The ways to relate a new record to old ones that need no judge.

func (t *txn) relate(r *record.Record, replaces record.ID) (relations, error) {
	switch {
	case !replaces.IsZero():
		return t.relateByEdit(r, replaces)
	case r.Key != "":
		return t.relateByKey(r)
	case r.Kind == record.Fact:
		return t.relateByText(r)
	}
	return relations{}, nil
}

// stands reports whether r could be recalled at some time.
func (t *txn) stands(r *record.Record) bool {
	return !r.Is(record.Forgotten|record.Wording) && !t.expired(r)
}

func validAt(r *record.Record, at int64) bool { return r.At <= at && at < r.Until }

func sameContent(a, b *record.Record) bool {
	if a.Kind == record.Fact {
		return norm.NFC.String(strings.TrimSpace(a.Text)) == norm.NFC.String(strings.TrimSpace(b.Text)) && bytes.Equal(a.Payload, b.Payload)
	}
	return a.Text == b.Text && bytes.Equal(a.Payload, b.Payload)
}

// versionsAround returns the versions under a key that matter at a time: all later
// ones, those back to the last that was valid before, and any that a conflict has left standing beside it.
func (t *txn) versionsAround(kind, key string, at int64) ([]*record.Record, error) {
	versions, err := t.lookup(record.ByKey(kind, key), func(v *record.Record) bool {
		return t.stands(v) && v.At < v.Until && (v.At < at || v.At == at && kind != record.Message)
	})
	if err != nil || len(versions) == 0 {
		return nil, err
	}
	open, err := t.lookup(record.ByOpenKey(kind, key), nil)
	for _, id := range versions[len(versions)-1].Conflicts {
		v, getErr := t.get(id)
		if err = cmp.Or(err, getErr); v != nil && v.Key == key {
			open = append(open, v)
		}
	}
	versions = append(versions, open...)
	slices.SortFunc(versions, latestFirst)
	return slices.Compact(versions), err
}

func (t *txn) relateByKey(r *record.Record) (relations, error) {
	rel := relations{Decision: rule("key", "the same key holds other text")}
	versions, err := t.versionsAround(r.Kind, r.Key, r.At)
	for _, v := range versions {
		redelivered := r.Kind == record.Message && v.At == r.At
		switch {
		case t.stands(v) && sameContent(v, r) && (validAt(v, r.At) || redelivered):
			return relations{same: v, Decision: rule("key", "the same key holds the same text")}, err
		case t.stands(v) && v.Until > r.At:
			rel.rivals = append(rel.rivals, v)
		case v.SupersededBy.IsZero() && !t.expired(v):
			rel.loose = append(rel.loose, v)
		}
	}
	return rel, err
}

func (t *txn) relateByText(r *record.Record) (relations, error) {
	rel := relations{Decision: rule("text", "the same text")}
	equals, err := t.lookup(record.ByFact(r.Text), nil)
	for _, old := range equals {
		reworded := old.Is(record.Wording) && !old.Is(record.Forgotten) && !t.expired(old)
		if reworded {
			// A judge has merged these words before.
			kept, getErr := t.get(old.SupersededBy)
			if err = cmp.Or(err, getErr); kept == nil || !validAt(kept, r.At) {
				continue
			}
			old = kept
		}
		switch {
		case !t.stands(old) || !sameSubject(old, r):
		case validAt(old, r.At):
			return relations{same: old, reworded: reworded, Decision: rule("text", "the same text")}, err
		case old.At > r.At:
			rel.rivals = append(rel.rivals, old)
		case len(rel.rivals) == 0:
			last, getErr := t.usurper(old, r.At)
			if err = cmp.Or(err, getErr); last != nil && judge.Guard(Pair{last.Text, r.Text}.forJudge(), judge.Verdict{Relation: judge.Exclusive}).Relation == judge.Exclusive {
				rel.rivals, rel.Decision = []*record.Record{last}, rule("text", "a fact that it had superseded has come back")
			}
		}
	}
	return rel, err
}

// usurper returns the fact that holds the place of old at a time, if only judges'
// verdicts lead there. Those that exclude each other do so in either order.
func (t *txn) usurper(old *record.Record, at int64) (*record.Record, error) {
	for seen := map[record.ID]bool{}; !seen[old.ID]; {
		seen[old.ID] = true
		next, err := t.get(old.SupersededBy)
		if next == nil || next.Key != "" || next.Decision.Judge == "" || next.Decision.Judge == "edit" {
			return nil, err
		}
		if old = next; validAt(old, at) && t.stands(old) {
			return old, nil
		}
	}
	return nil, nil
}

func (t *txn) relateByEdit(r *record.Record, id record.ID) (relations, error) {
	rel := relations{Decision: rule("edit", "it was edited")}
	old, err := t.need(id)
	seen := map[record.ID]bool{}
	for err == nil && old != nil && !seen[old.ID] && old.Status(t.moment) == record.IsSuperseded {
		seen[old.ID] = true
		old, err = t.get(old.SupersededBy)
	}
	switch {
	case old == nil || !t.stands(old):
		if r.Key != "" && err == nil {
			return t.relateByKey(r)
		}
	case sameContent(old, r) && validAt(old, r.At):
		rel.same = old
	case old.ID != id:
		rel.doubts, rel.Reason = []*record.Record{old}, "an older version was edited"
	default:
		rel.rivals = []*record.Record{old}
		if next, err := t.get(old.SupersededBy); next != nil && t.stands(next) || err != nil {
			rel.rivals = append(rel.rivals, next)
			return rel, err
		}
	}
	return rel, err
}

var firstPerson = regexp.MustCompile(`(?i)(^|\PL)(i|me|my|mine|myself|we|us|our|ours|я|меня|мне|мной|мо[йяёеи]|мо(его|ей|ему|ю|им|их|ём|ем|ими)|мы|нас|нам|нами|наш\pL*)($|\PL)|^\pL+(ю|юсь|жу|шу|чу|щу|ву)\PL`)

// sameSubject is false when two speakers each talk of themselves. A fact with no
// speaker is the user's.
func sameSubject(a, b *record.Record) bool {
	if strings.EqualFold(cmp.Or(a.Speaker, "user"), cmp.Or(b.Speaker, "user")) {
		return true
	}
	return !firstPerson.MatchString(a.Text) && !firstPerson.MatchString(b.Text)
}
