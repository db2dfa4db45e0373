package rules

import (
	"slices"

	"github.com/memstone/memstone/engine/internal/consult"
	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
)

// maxRounds is how often a fact is judged before newcomers count as conflicts: once,
// and three more times.
const maxRounds = 4

// NeedsJudge reports whether a judge has a say in a draft. It has none if the writer
// has said what the draft replaces.
func NeedsJudge(d wire.Draft) bool {
	r := d.Record
	return r.Kind == record.Fact && r.Key == "" && !r.Is(record.Unindexed) && d.Edits.IsZero() && len(d.Replaces) == 0
}

// WriteJudged stores a fact if the draft has a verdict on each of its candidates.
// Otherwise it changes nothing, and returns the questions that are still open.
func (t *Txn) WriteJudged(d wire.Draft, judging wire.Judging) (wire.Result, []wire.Question, error) {
	r := t.stamp(d)
	rel, err := t.relateByText(r)
	if err != nil {
		return wire.Result{}, nil, err
	}
	if rel.same == nil {
		candidates, err := t.candidates(r, d.Windows[0], judging)
		if err != nil {
			return wire.Result{}, nil, err
		}
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return rel.hasRival(c.Record) })
		if open := t.openQuestions(r, candidates, d.Verdicts); len(open) > 0 && d.Rounds < maxRounds {
			return wire.Result{}, open, nil
		}
		if judging != wire.CallerJudge {
			// In a busy scope most newcomers are about other things, and are no conflict.
			candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
				_, answered := d.Verdicts[c.ID]
				return !answered && c.nearness < relatedFrom
			})
		}
		t.weigh(&rel, r, candidates, d.Verdicts)
	}
	result, err := t.reconcile(d, r, rel)
	if result.Decision.Judge == "" && len(d.Verdicts) > 0 {
		result.Decision = rel.decision // why it was merely added, which is not stored
	}
	return result, nil, err
}

func (t *Txn) openQuestions(r *record.Record, candidates []candidate, verdicts map[record.ID]wire.Verdict) []wire.Question {
	var open []wire.Question
	for _, c := range candidates {
		if _, answered := verdicts[c.ID]; !answered {
			open = append(open, t.question(c.Record, r, c.nearness))
		}
	}
	return open
}

// inOrder returns a stored fact and a new one in the order in which they became true.
func inOrder(stored, r *record.Record) (older, newer *record.Record) {
	if stored.At > r.At {
		return r, stored
	}
	return stored, r
}

func (v View) question(stored, r *record.Record, nearness float64) wire.Question {
	older, newer := inOrder(stored, r)
	return wire.Question{
		Candidate: stored.ID,
		Old:       wire.Fact{Text: standing(older, newer.At), Nature: older.Nature(), At: older.At, Offset: v.offsetAt(&older.At)},
		New:       wire.Fact{Text: newer.Text, Nature: newer.Nature(), At: newer.At, Offset: v.offsetAt(&newer.At)},
		Nearness:  nearness,
	}
}

// weights orders the relations by how much they decide. A confidence, which is at most
// 1, breaks ties.
var weights = map[judge.Relation]float64{judge.Compatible: 2, judge.Unsure: 4, judge.Exclusive: 6, judge.Same: 8}

// weigh adds the verdicts on candidates to rel, and keeps the weightiest as the reason.
func (t *Txn) weigh(rel *relations, r *record.Record, candidates []candidate, verdicts map[record.ID]wire.Verdict) {
	heaviest := float64(len(rel.rivals)) * weights[judge.Exclusive]
	for _, c := range candidates {
		v := t.actOn(verdicts, c, r)
		relation := consult.Relation(v)
		switch {
		case relation == judge.Exclusive:
			rel.rivals = append(rel.rivals, rival{c.Record, v.Stale})
		case relation == judge.Unsure:
			rel.doubts = append(rel.doubts, c.Record)
		case relation == judge.Compatible && (v.Related || c.nearness >= relatedFrom):
			if t.current(c.Record) && len(rel.related) < mostRelated {
				rel.related = append(rel.related, c.Record)
			}
		}
		if weight := weights[relation] + v.Decision.Confidence; weight > heaviest {
			heaviest = weight
			rel.decision = v.Decision
			if relation == judge.Same {
				rel.same = c.Record
				rel.reworded = true
			}
		}
	}
	// The local judge quotes nothing. Another may quote any fact that it was shown, so
	// erasing one of those has to reach the reason.
	if rel.decision.Judge != judge.Name {
		for _, c := range candidates {
			rel.decision.About = append(rel.decision.About, c.ID)
		}
	}
}

// actOn returns the verdict on a candidate as it is to be acted on.
func (t *Txn) actOn(verdicts map[record.ID]wire.Verdict, c candidate, r *record.Record) wire.Verdict {
	v, answered := verdicts[c.ID]
	soften := func(relation judge.Relation, why string) wire.Verdict {
		v.Relation = string(relation)
		v.Related = true
		v.Decision.Reason += why
		return v
	}
	if !answered {
		v.Decision = record.Decision{Judge: byRetry, Reason: "near facts kept arriving while this one was being judged"}
		return soften(judge.Unsure, "")
	}

	const flagOnly = ", but the store's policy is only to flag"
	switch consult.Relation(v) {
	case judge.Same:
		if t.onlyFlags() {
			return soften(judge.Compatible, flagOnly)
		}
		if !validAt(c.Record, r.At) {
			v.Relation = string(judge.Exclusive) // the same thing, said of an earlier time
		}
	case judge.Exclusive:
		if t.onlyFlags() {
			return soften(judge.Unsure, flagOnly)
		}
		older, _ := inOrder(c.Record, r)
		claims, ok := locate(older.Text, v.Stale)
		if !ok {
			return soften(judge.Unsure, ", but that claim cannot be told from the rest of the text")
		}
		v.Stale = claims
	}
	return v
}
