package rules

import "github.com/memstone/memstone/internal/record"

// updateDependents makes each record that depends on r last as long as the longest
// lived of its origins.
func (t *Txn) updateDependents(r *record.Record) error {
	drawn, err := t.lookup(record.ByOrigin(r.ID))
	if err != nil {
		return err
	}
	for _, dependent := range drawn {
		if dependent.Is(record.Wording) {
			dependent, err = t.Record(dependent.SupersededBy)
			if err != nil {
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
func (t *Txn) supportedUntil(r *record.Record) (int64, error) {
	wordings, err := t.wordings(r.ID)
	if err != nil {
		return 0, err
	}
	until := r.At
	for _, statement := range append(wordings, r) {
		if len(statement.Origins) == 0 {
			return record.Never, nil
		}
		for _, origin := range statement.Origins {
			lasts, err := t.firstEnd(origin)
			if err != nil {
				return 0, err
			}
			until = max(until, lasts)
		}
	}
	return until, nil
}

// firstEnd returns when the first of some records ends.
func (t *Txn) firstEnd(ids []record.ID) (int64, error) {
	until := int64(record.Never)
	for _, id := range ids {
		r, err := t.Record(id)
		if err != nil {
			return 0, err
		}
		if r == nil {
			continue
		}
		until = min(until, r.Until)
		if r.Is(record.Forgotten) {
			until = min(until, t.now())
		}
	}
	return until, nil
}
