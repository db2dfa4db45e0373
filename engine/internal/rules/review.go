package rules

import (
	"slices"

	"github.com/memstone/memstone/engine/internal/consult"
	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
)

// A review judges again what the local judge once decided. It leaves alone whatever a key,
// a writer, a person or another judge decided.

// Link is a supersession, a merge or a conflict that the local judge made.
type Link struct {
	Was wire.Standing
	// Fact is the one that was retired or merged away, or the older of two in conflict.
	Fact, Other record.ID
	// Question puts the pair to the judge as a write would.
	Question wire.Question
}

// JudgedLinks returns the links from a fact that the local judge made.
func (t *Txn) JudgedLinks(id record.ID) ([]Link, error) {
	r, err := t.Record(id)
	if err != nil || r == nil || r.Is(record.Forgotten) || t.expired(r) {
		return nil, err
	}
	if r.Status(t.Moment) == record.IsSuperseded {
		return t.judgedRetirement(r)
	}
	var links []Link
	for _, id := range r.Conflicts {
		other, err := t.Record(id)
		if err != nil {
			return nil, err
		}
		// Each conflict is visited once, from its older side.
		if other != nil && t.current(r) && t.current(other) && latestFirst(r, other) > 0 && judgedLocally(r, other) {
			links = append(links, Link{wire.StandsDisputed, r.ID, other.ID, t.question(r, other, 0)})
		}
	}
	return links, nil
}

func (t *Txn) judgedRetirement(r *record.Record) ([]Link, error) {
	next, err := t.Record(r.SupersededBy)
	if err != nil || next == nil || t.expired(next) {
		return nil, err
	}
	link := Link{wire.StandsSuperseded, r.ID, next.ID, t.question(r, next, 0)}
	if r.Is(record.Wording) {
		if r.Decision.Judge != judge.Name {
			return nil, nil
		}
		link = Link{wire.StandsMerged, r.ID, next.ID, t.question(next, r, 0)}
	} else if r.Until != next.At || !judgedLocally(r, next) || record.SameWords(r.Text, next.Text) {
		// If the times do not meet, the fact that retired r has been erased, and that revives nothing.
		return nil, nil
	}
	needless, err := t.hasReturned(r)
	if err != nil || needless {
		return nil, err
	}
	return []Link{link}, nil
}

// judgedLocally reports whether the local judge linked two facts. The one that was written
// later has the decision, unless a person's ruling has since replaced it or overruled it.
func judgedLocally(a, b *record.Record) bool {
	ruled := settlementIndex(a, b.ID) >= 0 || settlementIndex(b, a.ID) >= 0
	overruled := a.SupersededBy == b.ID && slices.Contains([]string{byEdit, byWriter}, b.Decision.Judge)
	if ruled || overruled || a.Key != "" && a.Key == b.Key {
		return false
	}
	later := a
	if b.Seq > a.Seq {
		later = b
	}
	// A fact that comes back retires another by the text rule, on the judge's earlier word.
	return later.Decision.Judge == judge.Name || later.Decision.Judge == byText
}

// hasReturned reports whether a retired fact was stated again, or its key was given
// another value. There is then nothing to restore.
func (t *Txn) hasReturned(r *record.Record) (bool, error) {
	others, err := t.restatements(r)
	if err != nil {
		return false, err
	}
	if r.Key != "" {
		versions, err := t.lookup(record.ByKey(r.Kind, r.Key))
		if err != nil {
			return false, err
		}
		others = append(others, versions...)
	}
	return slices.ContainsFunc(others, func(other *record.Record) bool {
		return !other.Is(record.Wording) && latestFirst(other, r) < 0
	}), nil
}

// Upheld reports whether the verdict on a link's question leaves the link as it is.
func (l Link) Upheld() bool {
	verdict := l.Question.Verdict
	relation := consult.Relation(verdict)
	switch l.Was {
	case wire.StandsSuperseded:
		// A fact that gave way to its own restatement has lost nothing.
		return relation == judge.Same || relation == judge.Exclusive && len(verdict.Stale) == 0
	case wire.StandsMerged:
		return relation == judge.Same
	}
	return relation == judge.Unsure
}

// Mend replaces a link that is not upheld by what the verdicts call for. A fact that it
// restores was out of sight while later ones were written, so it needs verdicts on those
// too; if some are missing, Mend returns the questions, and the transaction is to be
// discarded. The finding is nil if the link has changed meanwhile or would stay as it is.
func (t *Txn) Mend(link Link, verdicts map[record.ID]wire.Verdict) (*wire.Finding, []wire.Question, error) {
	links, err := t.JudgedLinks(link.Fact)
	if err != nil {
		return nil, nil, err
	}
	if !slices.ContainsFunc(links, func(l Link) bool { return l.Was == link.Was && l.Other == link.Other }) {
		return nil, nil, nil
	}
	r, other := t.known[link.Fact], t.known[link.Other]
	candidates := []candidate{{Record: other}}
	if link.Was == wire.StandsDisputed {
		t.endDispute(r, other)
	} else {
		t.revive(r)
		candidates, err = t.missedCandidates(r, other)
		if err != nil {
			return nil, nil, err
		}
		if open := t.openQuestions(r, candidates[1:], verdicts); len(open) > 0 {
			return nil, open, nil
		}
	}

	outdated := len(r.Outdated)
	if err := t.reweigh(r, candidates, verdicts); err != nil {
		return nil, nil, err
	}
	finding, err := t.findingOf(link, r, other, len(r.Outdated) > outdated)
	return finding, nil, err
}

// missedCandidates returns the other end of a link, followed by the candidates of r.
func (t *Txn) missedCandidates(r, other *record.Record) ([]candidate, error) {
	first := []candidate{{Record: other}}
	windows, err := t.Vectors(r.ID, t.Settings().Space.Generation)
	if err != nil || len(windows) == 0 {
		return first, err
	}
	found, err := t.candidates(r, windows[0], wire.LocalJudge)
	return append(first, slices.DeleteFunc(found, func(c candidate) bool {
		// Unless r was merged away, earlier facts were judged when it was written.
		judgedBefore := c.Seq < r.Seq && other.Seq > r.Seq
		return c.Record == other || judgedBefore
	})...), err
}

// reweigh acts on verdicts about a stored fact. It may retire that fact, but never another:
// what the fact would have replaced is only disputed.
func (t *Txn) reweigh(r *record.Record, candidates []candidate, verdicts map[record.ID]wire.Verdict) error {
	var rel relations
	for _, c := range candidates {
		verdict := t.actOn(verdicts, c, r)
		relation := consult.Relation(verdict)
		later := latestFirst(c.Record, r) < 0
		switch {
		case relation == judge.Exclusive && later && c.At > r.At:
			rel.rivals = append(rel.rivals, rival{c.Record, verdict.Stale})
		case relation == judge.Exclusive && later && whyNotRetire(c.Record, r) == "":
			// The two have the same time, and contest would take r for the later.
			if len(verdict.Stale) == 0 || !outdate(r, verdict.Stale, c.Record) {
				r.Until = c.At
				r.SupersededBy = c.ID
			}
		case relation == judge.Exclusive || relation == judge.Unsure:
			rel.doubts = append(rel.doubts, c.Record)
		}
	}
	if _, err := t.contest(r, &rel); err != nil {
		return err
	}
	t.put(r)
	return t.updateDependents(r)
}

// findingOf describes a mended link. It returns nil if the mending gains nothing.
func (t *Txn) findingOf(link Link, r, other *record.Record, outdated bool) (*wire.Finding, error) {
	now := wire.StandsCurrent
	switch {
	case !r.SupersededBy.IsZero():
		now = wire.StandsSuperseded
	case outdated:
		now = wire.StandsOutdated
	case slices.Contains(r.Conflicts, other.ID):
		now = wire.StandsDisputed
	}
	// A dispute with a fact that has ended would never show, so a doubtful fact stays retired.
	hidden := now == wire.StandsDisputed && !t.current(other)
	if hidden || now == link.Was && (now != wire.StandsSuperseded || r.SupersededBy == other.ID) {
		return nil, nil
	}
	shown, err := t.ShowAll([]*record.Record{r, other}, t.Moment)
	if err != nil {
		return nil, err
	}
	return &wire.Finding{Was: link.Was, Now: now, Fact: shown[0], Other: shown[1], Decision: link.Question.Verdict.Decision}, nil
}

// SetNature gives a fact that has no nature the one that was read from its text.
func (t *Txn) SetNature(id record.ID, nature string) error {
	r, err := t.Record(id)
	if err != nil || r == nil || r.Nature() != "" {
		return err
	}
	r.SetNature(nature)
	t.put(r)
	return nil
}
