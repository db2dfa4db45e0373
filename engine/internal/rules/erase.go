package rules

import (
	"slices"

	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Erase deletes one record with the wordings merged into it, and mends the links around
// it. What it superseded stays history, and the claims that it replaced stay outdated.
func (t *Txn) Erase(r *record.Record) error {
	t.changes.Erase = true
	if len(r.Conflicts) > 0 {
		if err := t.endDisputes(r); err != nil {
			return err
		}
	}
	t.delete(r.ID)
	if r.Kind == record.Chunk && r.Key == "" && r.Document != "" {
		return nil // nothing supersedes or quotes a passage
	}
	if err := t.eraseWordings(r.ID); err != nil {
		return err
	}
	before, err := t.lookup(record.BySuccessor(r.ID))
	if err != nil {
		return err
	}
	for _, old := range before {
		old.SupersededBy = r.SupersededBy
		t.put(old)
	}
	if err := t.passOnClaims(r); err != nil {
		return err
	}
	return t.dropMentions(r.ID)
}

// EraseExpired erases a record if it has expired, and reports whether it had. A
// duplicate may have given it a longer life since it was listed.
func (t *Txn) EraseExpired(id record.ID) (bool, error) {
	r, err := t.Record(id)
	if err != nil || r == nil || !t.expired(r) {
		return false, err
	}
	if t.changes.ExpiredAt == 0 || r.Deadline() < t.changes.ExpiredAt {
		t.changes.ExpiredAt = r.Deadline()
	}
	return true, t.Erase(r)
}

func (t *Txn) eraseWordings(id record.ID) error {
	wordings, err := t.wordings(id)
	if err != nil {
		return err
	}
	for _, wording := range wordings {
		if err := t.Erase(wording); err != nil {
			return err
		}
	}
	return nil
}

// passOnClaims links the claims that r replaced to its successor, or to nothing.
func (t *Txn) passOnClaims(r *record.Record) error {
	if r.Kind != record.Fact {
		return nil
	}
	amended, err := t.lookup(record.ByAmender(r.ID))
	if err != nil {
		return err
	}
	for _, old := range amended {
		successor := r.SupersededBy
		if successor == old.ID {
			successor = record.ID{}
		}
		for i := range old.Outdated {
			if old.Outdated[i].By == r.ID {
				old.Outdated[i].By = successor
			}
		}
		t.put(old)
	}
	return nil
}

// dropMentions clears the reasons that may quote a record, and the rulings against it.
func (t *Txn) dropMentions(id record.ID) error {
	mentioning, err := t.lookup(record.ByMention(id))
	if err != nil {
		return err
	}
	for _, r := range mentioning {
		if slices.Contains(r.Decision.About, id) {
			r.Decision.Reason = ""
			r.Decision.About = nil
		}
		t.dropSettlement(r, id)
		t.put(r)
	}
	return nil
}

// EraseClaims cuts out of a fact the outdated claims that are earlier versions of erased
// facts, and keeps the rest of it. Its other wordings and its vectors were made from the
// whole text, so they go too.
func (t *Txn) EraseClaims(r *record.Record, erased func(record.ID) bool) error {
	var cut []string
	var kept []record.Outdated
	for _, claim := range r.Outdated {
		if erased(claim.By) {
			cut = append(cut, claim.Text)
		} else {
			kept = append(kept, claim)
		}
	}
	if len(cut) == 0 {
		return nil
	}
	if err := t.eraseDrawnFromClaims(r, cut); err != nil {
		return err
	}
	text := judge.Without(r.Text, cut)
	if text == "" {
		return t.Erase(r)
	}
	t.changes.Erase = true
	r.Text = text
	r.Outdated = nil
	for _, claim := range kept {
		if located, ok := locate(r.Text, []string{claim.Text}); ok {
			claim.Text = located[0]
			r.Outdated = append(r.Outdated, claim)
		}
	}
	if len(r.Decision.About) > 0 { // another judge wrote the reason, and may have quoted r
		r.Decision.Reason = ""
	}
	t.put(r)
	for _, generation := range t.generations() {
		t.SetVectors(store.Vectors{ID: r.ID, Generation: generation})
	}
	if err := t.eraseWordings(r.ID); err != nil {
		return err
	}
	return t.dropMentions(r.ID)
}

// Survives reports whether r was stated at least once without any erased record.
func Survives(r *record.Record, erased func(record.ID) bool) bool {
	intact := func(origin []record.ID) bool { return !slices.ContainsFunc(origin, erased) }
	return !erased(r.ID) && (len(r.Origins) == 0 || slices.ContainsFunc(r.Origins, intact))
}

// EraseOrigins takes from r the origins that are erased. If its words came from those
// alone, it takes on the words of another statement of the same fact, or else goes too.
func (t *Txn) EraseOrigins(r *record.Record, erased func(record.ID) bool) error {
	t.changes.Erase = true
	if !Survives(r, erased) {
		wordings, err := t.wordings(r.ID)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(wordings, func(w *record.Record) bool { return Survives(w, erased) && !t.expired(w) })
		if i < 0 {
			return t.Erase(r)
		}
		if len(r.Outdated) > 0 {
			// The outdated claims cannot be found in other words, and must not pass for true.
			// The statement that survives is kept as history.
			wordings[i].Set(record.Wording, false)
			wordings[i].Until = max(wordings[i].At, r.Outdated[0].At)
			wordings[i].SupersededBy = r.Outdated[0].By
			t.put(wordings[i])
			return t.Erase(r)
		}
		if err := t.takeWords(r, wordings[i]); err != nil {
			return err
		}
	}
	r.Origins = slices.DeleteFunc(r.Origins, func(origin []record.ID) bool { return slices.ContainsFunc(origin, erased) })
	t.put(r)
	return nil
}

func (t *Txn) takeWords(r, wording *record.Record) error {
	r.TakeWords(wording)
	t.put(r)
	if err := t.copyVectors(r.ID, wording.ID); err != nil {
		return err
	}
	if err := t.Erase(wording); err != nil {
		return err
	}
	return t.dropMentions(r.ID)
}
