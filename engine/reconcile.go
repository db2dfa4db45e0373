package engine

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// A key, equal text or a judge says only how a new record relates to an old one.
// Time and trust then decide, here, which of them stands.

// relations is how a new record relates to the scope's others.
type relations struct {
	same     *record.Record   // says the same, and is valid at the new record's time
	reworded bool             // in other words
	rivals   []*record.Record // cannot be true together with it
	doubts   []*record.Record // might not be
	earlier  *record.Record   // an ended or forgotten version to link in its history
	record.Decision
}

func rule(judge, reason string) record.Decision {
	return record.Decision{Judge: judge, Reason: reason, Confidence: 1}
}

// refuse says why a draft cannot be written now, if it cannot.
func (t *txn) refuse(d draft) error {
	if !d.Dated && d.Record.Until <= t.moment.Valid {
		return fault.Invalid("until is in the past; give an earlier at")
	}
	return nil
}

// stamp makes the record that a draft would become.
func (t *txn) stamp(d draft) *record.Record {
	r := new(*d.Record)
	r.ID, r.Recorded, r.Scope = newID(), t.moment.Clock, t.who.Scope
	if !d.Dated {
		r.At = t.now()
	}
	r.Confirmed = r.At
	if d.TTL > 0 {
		r.Expires = r.Recorded + d.TTL
	}
	if t.who.Agent {
		r.Source = min(r.Source, record.Agent)
	}
	r.Set(record.Pinned, r.Is(record.Pinned) && r.Source != record.External)
	return r
}

// write stores a draft by the rules that need no judge.
func (t *txn) write(d draft) (Result, error) {
	r := t.stamp(d)
	rel, err := t.relate(r, d.Replaces)
	if err != nil {
		return Result{}, err
	}
	return t.settle(d, r, rel)
}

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
// ones, the last before, and any that a conflict has left standing beside it.
func (t *txn) versionsAround(kind, key string, at int64) ([]*record.Record, error) {
	versions, err := t.lookup(record.ByKey(kind, key), func(v *record.Record) bool { return v.At < at || v.At == at && kind != record.Message })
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
		case rel.earlier == nil && v.At <= r.At && v.SupersededBy.IsZero() && !t.expired(v):
			rel.earlier = v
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
			return relations{same: old, reworded: reworded, Decision: rel.Decision}, err
		case old.At > r.At:
			rel.rivals = append(rel.rivals, old)
		}
	}
	return rel, err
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

// mayRetire reports whether winner is trusted enough, and lasts long enough, to
// take the place of loser.
func mayRetire(winner, loser *record.Record) (ok bool, whyNot string) {
	switch {
	case winner.Source < loser.Source:
		return false, ", but the later one is from a less trusted source"
	case winner.Expires != record.Never && loser.Expires == record.Never:
		return false, ", but the later one has a TTL and the earlier one has none"
	}
	return true, ""
}

// settle stores r, or merges it into the record that says the same.
func (t *txn) settle(d draft, r *record.Record, rel relations) (Result, error) {
	if old := rel.same; old != nil {
		if !metaDiffers(old, r) {
			return t.merge(d, r, rel)
		}
		// The same words with other metadata are a new version, and no more trusted
		// for being repeated.
		r.Tags, r.Meta = mergeTags(r.Tags, old.Tags), mergeMeta(r.Meta, old.Meta)
		r.Key, r.Until = old.Key, min(r.Until, old.Until)
		if !d.Explicit || r.Source != record.User {
			r.Source = min(r.Source, old.Source)
		}
		rel.rivals, rel.Reason = []*record.Record{old}, rel.Reason+", with other metadata"
		if next, err := t.get(old.SupersededBy); err != nil {
			return Result{}, err
		} else if next != nil {
			rel.rivals = append(rel.rivals, next)
		}
	}
	retired, doubts, err := t.contest(r, &rel)
	if err != nil {
		return Result{}, err
	}
	for _, other := range doubts {
		if other.At < r.Until && r.At < other.Until && !slices.Contains(r.Conflicts, other.ID) {
			r.Conflicts, other.Conflicts = append(r.Conflicts, other.ID), append(other.Conflicts, r.ID)
			t.put(other)
		}
	}
	if old := rel.earlier; old != nil {
		old.Until, old.SupersededBy = min(old.Until, r.At), r.ID
		t.put(old)
	}
	if len(retired)+len(r.Conflicts) > 0 || !r.SupersededBy.IsZero() {
		r.Decision = rel.Decision
	}
	r.Set(record.Pinned, r.Is(record.Pinned) && r.Source != record.External)
	t.insert(r, d.Windows)

	result := Result{ID: r.ID.String(), Action: Added, Status: Status(r.Status(t.moment)), Superseded: []string{}, Conflicts: idStrings(r.Conflicts), Decision: decisionOf(r.Decision)}
	switch {
	case result.Status != StatusCurrent:
	case len(retired) > 0:
		result.Action, result.Superseded = Superseded, idStrings(retired)
	case len(r.Conflicts) > 0:
		result.Action = Conflict
	}
	return result, nil
}

// contest retires the rivals that came before r, and ends r at the first that comes
// after. It returns those that it retired, and those left in doubt.
func (t *txn) contest(r *record.Record, rel *relations) (retired []record.ID, doubts []*record.Record, err error) {
	doubts = rel.doubts
	for _, rival := range rel.rivals {
		winner, loser := r, rival
		if rival.At > r.At {
			winner, loser = rival, r
		}
		ok, whyNot := mayRetire(winner, loser)
		switch {
		case !ok:
			if doubts = append(doubts, rival); !strings.HasSuffix(rel.Reason, whyNot) {
				rel.Reason += whyNot
			}
		case winner == r:
			r.Flags |= rival.Flags & record.Pinned
			retired, err = append(retired, rival.ID), cmp.Or(err, t.end(rival, r.At, r.ID))
		case rival.At <= r.Until:
			r.Until, r.SupersededBy = rival.At, rival.ID
		}
	}
	return retired, doubts, err
}

// end makes r history from a time on, along with the records that depend on it.
func (t *txn) end(r *record.Record, at int64, successor record.ID) error {
	r.Until, r.SupersededBy = max(r.At, min(r.Until, at)), successor
	t.put(r)
	return t.updateDependents(r)
}

// updateDependents makes each record that depends on r last as long as the longest
// lived of its origins.
func (t *txn) updateDependents(r *record.Record) error {
	drawn, err := t.lookup(record.ByOrigin(r.ID), nil)
	if err != nil {
		return err
	}
	for _, dependent := range drawn {
		if !dependent.Is(record.Dependent) || !dependent.SupersededBy.IsZero() {
			continue
		}
		until := dependent.At
		for _, origin := range dependent.Origins {
			lasts, err := t.lastsUntil(origin)
			if err != nil {
				return err
			}
			until = max(until, lasts)
		}
		if until != dependent.Until {
			dependent.Until = until
			t.put(dependent)
		}
	}
	return nil
}

// lastsUntil returns when the first of some records ends.
func (t *txn) lastsUntil(ids []record.ID) (int64, error) {
	until := int64(record.Never)
	for _, id := range ids {
		r, err := t.get(id)
		switch {
		case err != nil:
			return 0, err
		case r == nil:
		case r.Is(record.Forgotten):
			until = min(until, r.Until, t.now())
		default:
			until = min(until, r.Until)
		}
	}
	return until, nil
}
