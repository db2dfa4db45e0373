package engine

import (
	"cmp"
	"slices"
	"strings"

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
	loose    []*record.Record // ended or forgotten versions that nothing else links to its history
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
	if err := t.gather(r, rel.loose); err != nil {
		return Result{}, err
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

// gather links loose versions to r, so that all under a key stay one chain. One that
// r already leads to is left, since linking it would make a circle.
func (t *txn) gather(r *record.Record, loose []*record.Record) (err error) {
	ahead := map[record.ID]bool{}
	for next := r; len(loose) > 0 && next != nil && !ahead[next.ID] && err == nil; next, err = t.get(next.SupersededBy) {
		ahead[next.ID] = true
	}
	for _, old := range loose {
		if !ahead[old.ID] {
			old.Until, old.SupersededBy = max(old.At, min(old.Until, r.At)), r.ID
			t.put(old)
		}
	}
	return err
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
