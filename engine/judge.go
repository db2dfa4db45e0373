package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/memstone/memstone/engine/internal/consult"
	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
)

// Judge says how new facts relate to old ones. It must be safe for concurrent use.
// If it fails, the new fact is still stored, as a conflict.
type Judge interface {
	// Judge returns one verdict for each pair, in order. The pairs of one call are a
	// new fact with each of its candidates, of which there are up to sixteen.
	Judge(ctx context.Context, pairs []Pair) ([]Verdict, error)
}

// Pair is two facts, in the order in which they became true. Claims that are outdated
// already are left out.
type Pair struct {
	Old string `json:"old"`
	New string `json:"new"`
}

// Relation is how two facts stand to each other.
type Relation string

// The relations. Whatever a judge says, facts that differ in a number or an
// identifier are never merged, and one with several claims is never retired whole
// for one of them: such a verdict counts as Unsure.
const (
	Compatible Relation = "compatible" // both can be true
	Same       Relation = "same"       // they say the same
	Exclusive  Relation = "exclusive"  // the new one makes the old one untrue
	Unsure     Relation = "unsure"
)

// Verdict is a judge's answer for one pair.
type Verdict struct {
	Relation Relation `json:"relation"`
	Decision
	// Stale, with Exclusive, quotes exactly the part of Old that is replaced, if the
	// rest of it still holds. That claim becomes outdated, and the fact stays current.
	Stale string `json:"stale,omitempty"`
}

func (e *Engine) judging() wire.Judging {
	switch o := e.options; {
	case o.DisableJudge:
		return wire.NoJudge
	case o.Judge != nil:
		return wire.CallerJudge
	case o.SecondJudge != nil:
		return wire.SecondJudge
	}
	return wire.LocalJudge
}

// answer puts the owner's questions to the caller's judges, and fills in their verdicts.
// If a judge fails, the warning says why.
func (e *Engine) answer(ctx context.Context, questions []wire.Question) (warning string) {
	if first := e.options.Judge; first != nil {
		if err := e.ask(ctx, first, "custom", questions); err != nil {
			warning = consult.Fail(questions, "custom", err)
		}
	}
	if e.options.SecondJudge == nil {
		return warning
	}
	var places []int
	var unsure []wire.Question
	for i, q := range questions {
		if consult.Relation(q.Verdict) == judge.Unsure {
			places = append(places, i)
			unsure = append(unsure, q)
		}
	}
	if err := e.ask(ctx, e.options.SecondJudge, "second", unsure); err != nil {
		return consult.Warning("second", err)
	}
	for n, i := range places {
		questions[i] = unsure[n]
	}
	return warning
}

// ask fills in a judge's verdicts. name is for a judge that does not give its own.
func (e *Engine) ask(ctx context.Context, j Judge, name string, questions []wire.Question) error {
	if len(questions) == 0 {
		return nil
	}
	pairs := make([]Pair, len(questions))
	for i, q := range questions {
		pairs[i] = Pair{Old: q.Old.Text, New: q.New.Text}
	}
	start := time.Now()
	verdicts, err := j.Judge(ctx, pairs)
	e.observe(ctx, Event{Op: "judge", Start: start, Err: err})
	if err != nil {
		return err
	}
	if len(verdicts) != len(pairs) {
		return fmt.Errorf("it gave %d verdicts for %d pairs", len(verdicts), len(pairs))
	}
	for i, v := range verdicts {
		decision := record.Decision{Judge: cmp.Or(v.Judge, name), Reason: v.Reason, Confidence: v.Confidence}
		questions[i].Verdict = consult.Guard(questions[i], string(v.Relation), v.Stale, decision)
	}
	return nil
}
