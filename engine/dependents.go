package engine

import (
	"cmp"

	"github.com/memstone/memstone/internal/record"
)

// updateDependents makes each record that depends on r last as long as the longest
// lived of its origins.
func (t *txn) updateDependents(r *record.Record) error {
	drawn, err := t.lookup(record.ByOrigin(r.ID), nil)
	if err != nil {
		return err
	}
	for _, dependent := range drawn {
		if dependent.Is(record.Wording) {
			if dependent, err = t.get(dependent.SupersededBy); err != nil {
				return err
			}
		}
		if dependent == nil || !dependent.Is(record.Dependent) || !dependent.SupersededBy.IsZero() {
			continue
		}
		until, err := t.supportedUntil(dependent)
		if err != nil {
			return err
		}
		if until != dependent.Until {
			dependent.Until = until
			t.put(dependent)
		}
	}
	return nil
}

// supportedUntil returns when the last statement of r, in any wording, loses its origin.
func (t *txn) supportedUntil(r *record.Record) (int64, error) {
	before, err := t.lookup(record.BySuccessor(r.ID), nil)
	until := r.At
	for _, statement := range append(before, r) {
		if statement != r && !statement.Is(record.Wording) {
			continue
		}
		if len(statement.Origins) == 0 {
			until = record.Never
		}
		for _, origin := range statement.Origins {
			lasts, lookupErr := t.lastsUntil(origin)
			until, err = max(until, lasts), cmp.Or(err, lookupErr)
		}
	}
	return until, err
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
