package rules

import (
	"slices"
	"strings"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// A write has two steps. First a key, the writer's word, equal text or a judge says how
// the new record relates to the old ones. Then time and trust decide, in reconcile,
// which of them stands.

// relations is how a new record relates to the scope's others.
type relations struct {
	same     *record.Record // says the same, and is valid at the new record's time
	reworded bool           // same says it in other words

	rivals   []rival          // cannot be true together with it
	doubts   []*record.Record // might not be
	related  []*record.Record // are on the same matter, and can
	unlinked []*record.Record // are ended or forgotten versions under its key, with no successor

	decision record.Decision
}

// rival is a record that excludes another.
type rival struct {
	*record.Record
	// stale lists the claims of the earlier of the two that the later replaces. It is
	// empty if the later replaces all of it.
	stale []string
}

func (rel *relations) addRival(r *record.Record) { rel.rivals = append(rel.rivals, rival{Record: r}) }

func (rel *relations) hasRival(r *record.Record) bool {
	return slices.ContainsFunc(rel.rivals, func(known rival) bool { return known.Record == r })
}

// The judges that are rules, as a record's Decision names them.
const (
	byKey    = "key"
	byText   = "text"
	byEdit   = "edit" // a person's edit or ruling
	byWriter = "replaces"
	byRetry  = "retry"
)

func rule(judge, reason string) record.Decision {
	return record.Decision{Judge: judge, Reason: reason, Confidence: 1}
}

// Refuse says why a draft cannot be written now, or returns nil. After a refusal the
// transaction is unchanged and can go on.
func (t *Txn) Refuse(d wire.Draft) error {
	if !d.Dated && d.Record.Until <= t.Moment.Valid {
		return fault.Invalid("until is in the past; give an earlier at")
	}
	for _, id := range d.Replaces {
		old, err := t.changeable(id)
		if err != nil {
			return err
		}
		if old.Document != "" {
			return fault.Invalid("memory %s is part of a document; change the document and ingest it again", id)
		}
	}
	return t.refuseByQuota(d.Record)
}

// stamp makes the record that a draft would become.
func (t *Txn) stamp(d wire.Draft) *record.Record {
	r := new(*d.Record)
	r.ID = record.NewID()
	r.Scope = t.who.Scope
	r.Recorded = t.Moment.Clock
	if !d.Dated {
		r.At = t.now()
	}
	r.At = *t.Instant(&r.At, d.Wall && !r.HasWrittenDate())
	r.Confirmed = r.At
	if d.TTL > 0 {
		r.Expires = r.Recorded + d.TTL
	}
	if t.who.Agent {
		r.Source = min(r.Source, record.Agent)
	}
	if r.Source == record.External {
		r.Set(record.Pinned, false)
	}
	return r
}

// Write stores a draft by the rules that need no judge.
func (t *Txn) Write(d wire.Draft) (wire.Result, error) {
	r := t.stamp(d)
	if !d.Edits.IsZero() {
		return t.edit(d, r)
	}
	if err := t.endWithClaims(r); err != nil {
		return wire.Result{}, err
	}
	var rel relations
	var err error
	switch {
	case r.Key != "":
		rel, err = t.relateByKey(r)
	case r.Kind == record.Fact:
		rel, err = t.relateByText(r)
	}
	if err != nil {
		return wire.Result{}, err
	}
	if len(d.Replaces) > 0 {
		return t.replace(d, r, rel)
	}
	return t.reconcile(d, r, rel)
}

// reconcile stores r, or merges it into the record that says the same.
func (t *Txn) reconcile(d wire.Draft, r *record.Record, rel relations) (wire.Result, error) {
	if rel.same != nil {
		if !metaDiffers(rel.same, r) {
			return t.merge(d, r, rel)
		}
		if err := t.makeVersion(d, r, &rel); err != nil {
			return wire.Result{}, err
		}
	}
	result, err := t.contest(r, &rel)
	if err != nil {
		return result, err
	}
	if err := t.linkVersions(r, rel.unlinked); err != nil {
		return result, err
	}
	decided := len(result.Superseded)+len(result.Amended)+len(r.Conflicts)+len(r.Outdated) > 0
	if decided || !r.SupersededBy.IsZero() {
		r.Decision = rel.decision
	}
	t.insert(r, d.Windows)

	result.Decision = r.Decision
	result.Related = record.IDs(rel.related)
	return t.describe(r, result), nil
}

// describe completes the result of a write that stored r.
func (t *Txn) describe(r *record.Record, result wire.Result) wire.Result {
	result.ID = r.ID
	result.Status = r.Status(t.Moment)
	result.Nature = r.Nature()
	result.Action = wire.Added
	switch {
	case result.Status != record.IsCurrent:
		result.Superseded = nil
		result.Amended = nil
	case len(result.Superseded) > 0:
		result.Action = wire.Superseded
	case len(result.Conflicts) > 0:
		result.Action = wire.Conflict
	}
	return result
}

// contest retires the rivals that came before r, ends r at the first that comes after,
// and disputes those that neither can displace. It returns what it did to the others.
func (t *Txn) contest(r *record.Record, rel *relations) (wire.Result, error) {
	var result wire.Result
	doubts := rel.doubts
	for _, rival := range rel.rivals {
		winner, loser := r, rival.Record
		if rival.At > r.At {
			winner, loser = loser, winner
		}
		if why := whyNotRetire(winner, loser); why != "" {
			doubts = append(doubts, rival.Record)
			if !strings.HasSuffix(rel.decision.Reason, why) {
				rel.decision.Reason += why
			}
			continue
		}
		partly := len(rival.stale) > 0 && outdate(loser, rival.stale, winner)
		switch {
		case partly && winner == r:
			t.put(loser)
			if err := t.updateDependents(loser); err != nil {
				return result, err
			}
			result.Amended = append(result.Amended, loser.ID)
		case partly:
			// The caller is about to put r.
		case winner == r:
			if err := t.supersede(loser, r); err != nil {
				return result, err
			}
			result.Superseded = append(result.Superseded, loser.ID)
		case winner.At <= r.Until:
			r.Until = winner.At
			r.SupersededBy = winner.ID
		}
	}
	for _, other := range doubts {
		overlap := other.At < r.Until && r.At < other.Until
		if overlap && t.dispute(r, other) {
			result.Conflicts = append(result.Conflicts, other.ID)
		}
	}
	return result, nil
}

// supersede makes loser history from the time of winner, which takes over its pin and its
// absence from the profile. The caller puts winner.
func (t *Txn) supersede(loser, winner *record.Record) error {
	if loser.Is(record.Pinned) {
		winner.Set(record.Pinned, true)
	}
	if loser.Is(record.OffProfile) && winner.Kind == record.Fact {
		winner.Set(record.OffProfile, true)
	}
	return t.end(loser, winner.At, winner.ID)
}

// end makes r history from a time on, along with the records that depend on it.
func (t *Txn) end(r *record.Record, at int64, successor record.ID) error {
	r.Until = max(r.At, min(r.Until, at))
	r.SupersededBy = successor
	t.put(r)
	return t.updateDependents(r)
}

// linkVersions makes r the successor of versions that have none, so that all under a
// key stay one chain. One that r already leads to is left, since it would make a circle.
func (t *Txn) linkVersions(r *record.Record, versions []*record.Record) error {
	if len(versions) == 0 {
		return nil
	}
	ahead, err := t.successors(r)
	if err != nil {
		return err
	}
	for _, old := range versions {
		if !slices.Contains(ahead, old) {
			old.Until = max(old.At, min(old.Until, r.At))
			old.SupersededBy = r.ID
			t.put(old)
		}
	}
	return nil
}

// successors returns the records that follow r, in order.
func (t *Txn) successors(r *record.Record) ([]*record.Record, error) {
	var ahead []*record.Record
	seen := map[record.ID]bool{r.ID: true}
	for !seen[r.SupersededBy] {
		next, err := t.Record(r.SupersededBy)
		if err != nil || next == nil {
			return ahead, err
		}
		ahead = append(ahead, next)
		seen[next.ID] = true
		r = next
	}
	return ahead, nil
}
