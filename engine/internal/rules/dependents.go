package rules

import (
	"slices"

	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/record"
)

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
			lasts, err := t.firstEnd(origin, statement.Text)
			if err != nil {
				return 0, err
			}
			until = max(until, lasts)
		}
	}
	return until, nil
}

// firstEnd returns when the first of some records stops bearing out a text that was drawn from them.
func (t *Txn) firstEnd(ids []record.ID, text string) (int64, error) {
	until := int64(record.Never)
	for _, id := range ids {
		r, err := t.Record(id)
		if err != nil {
			return 0, err
		}
		if r == nil {
			continue
		}
		until = min(until, r.Until, outdatedAt(r, text))
		if r.Is(record.Forgotten) {
			until = min(until, t.now())
		}
	}
	return until, nil
}

// outdatedAt returns when the claim of a fact that a text was drawn from became outdated.
func outdatedAt(fact *record.Record, text string) int64 {
	at := int64(record.Never)
	for _, claim := range fact.Outdated {
		if drawnFromClaim(text, fact, claim.Text) {
			at = min(at, claim.At)
		}
	}
	return at
}

// drawnFromClaim reports whether a text that was drawn from a fact rests on one claim of it.
// Of the words that they share, and that are only inside the claim or only outside it, the
// last in the fact decides: a subject comes first and may serve several claims.
func drawnFromClaim(text string, fact *record.Record, claim string) bool {
	drawn := terms.Analyze(text)
	inside := terms.Analyze(claim)
	outside := terms.Analyze(judge.Without(fact.Text, []string{claim}))
	for _, term := range slices.Backward(terms.Analyze(fact.Text)) {
		isInside := slices.Contains(inside, term)
		if !terms.IsStop(term) && slices.Contains(drawn, term) && isInside != slices.Contains(outside, term) {
			return isInside
		}
	}
	return false
}

// endWithClaims ends a new dependent record with the claim that it is drawn from, if that is
// outdated already.
func (t *Txn) endWithClaims(r *record.Record) error {
	if !r.Is(record.Dependent) {
		return nil
	}
	for _, id := range r.From() {
		origin, err := t.Record(id)
		if err != nil {
			return err
		}
		if origin != nil {
			r.Until = max(r.At, min(r.Until, outdatedAt(origin, r.Text)))
		}
	}
	return nil
}

// eraseDrawnFromClaims erases what depends only on claims that are being cut out of a fact.
func (t *Txn) eraseDrawnFromClaims(fact *record.Record, claims []string) error {
	drawn, err := t.lookup(record.ByOrigin(fact.ID))
	if err != nil {
		return err
	}
	for _, r := range drawn {
		rests := slices.ContainsFunc(claims, func(claim string) bool { return drawnFromClaim(r.Text, fact, claim) })
		if !r.Is(record.Dependent) || !rests {
			continue
		}
		if err := t.EraseOrigins(r, func(id record.ID) bool { return id == fact.ID }); err != nil {
			return err
		}
	}
	return nil
}
