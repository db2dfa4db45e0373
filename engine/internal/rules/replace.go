package rules

import (
	"slices"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
)

// replace writes r as the successor of the records that its writer names. The writer's
// word stands in for the judge and for the order in time, but not for trust. If r is
// already stored, the stored record becomes their successor: a model often learns what
// a fact replaces only from the reply to its first write.
func (t *Txn) replace(d wire.Draft, r *record.Record, rel relations) (wire.Result, error) {
	replaced, err := t.unended(d.Replaces)
	if err != nil {
		return wire.Result{}, err
	}
	rel.rivals = slices.DeleteFunc(rel.rivals, func(known rival) bool { return slices.Contains(replaced, known.Record) })
	// A key's next value must find this one in the slot.
	if len(replaced) == 1 && r.Key == "" && replaced[0].Kind == r.Kind && whyNotRetire(r, replaced[0]) == "" {
		r.Key = replaced[0].Key
	}
	result, err := t.reconcile(d, r, rel)
	if err != nil {
		return result, err
	}
	stored, err := t.Record(result.ID)
	if err != nil {
		return result, err
	}
	ahead, err := t.successors(stored)
	if err != nil {
		return result, err
	}

	decision := rule(byWriter, "the writer said that it replaces the earlier one")
	reason := decision.Reason
	acted := false
	for _, old := range replaced {
		if old == stored || slices.Contains(ahead, old) {
			continue
		}
		acted = true
		// The writer of r may be less trusted than the stored record that it repeats.
		why := whyNotRetire(r, old)
		if why == "" {
			why = whyNotRetire(stored, old)
		}
		if why != "" {
			decision.Reason = reason + why
			t.dispute(stored, old)
			result.Conflicts = append(result.Conflicts, old.ID)
			continue
		}
		t.endDispute(stored, old)
		if err := t.supersede(old, stored); err != nil {
			return result, err
		}
		result.Superseded = append(result.Superseded, old.ID)
	}
	if !acted {
		return result, nil
	}
	stored.Decision = decision
	t.put(stored)
	result.Decision = decision
	return t.describe(stored, result), nil
}

// unended returns those of some records that have not been replaced already, each once.
func (t *Txn) unended(ids []record.ID) ([]*record.Record, error) {
	var records []*record.Record
	for _, id := range ids {
		r, err := t.changeable(id)
		if err != nil {
			return nil, err
		}
		if r.Status(t.Moment) != record.IsSuperseded && r.SupersededBy.IsZero() && !slices.Contains(records, r) {
			records = append(records, r)
		}
	}
	return records, nil
}
