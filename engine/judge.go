package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// Judge says how new facts relate to old ones. It must be safe for concurrent use.
// If it fails, the new fact is still stored, as a conflict.
type Judge interface {
	// Judge returns one verdict for each pair, in order.
	Judge(ctx context.Context, pairs []Pair) ([]Verdict, error)
}

// Pair is two facts, in the order in which they became true.
type Pair struct {
	Old string `json:"old"`
	New string `json:"new"`
}

// Relation is how two facts stand to each other.
type Relation string

// The relations. Whatever a judge says, facts that differ in a number or an
// identifier are never merged, and one with several claims is never retired for
// one of them: such a verdict counts as Unsure.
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
}

// judging says who judges a request's facts.
type judging int

const (
	localJudge  judging = iota
	secondJudge         // the local judge, then the caller's where it is unsure
	callerJudge
	noJudge
)

func (j judging) askCaller() bool { return j == secondJudge || j == callerJudge }

func (e *Engine) judging() judging {
	switch o := e.options; {
	case o.DisableJudge:
		return noJudge
	case o.Judge != nil:
		return callerJudge
	case o.SecondJudge != nil:
		return secondJudge
	}
	return localJudge
}

func (d draft) judged() bool {
	return d.Record.Kind == record.Fact && d.Record.Key == "" && d.Replaces.IsZero() && d.Windows != nil
}

// pending is a pair that awaits a verdict, or a second one.
type pending struct {
	ID      record.ID // of the stored fact
	Pair    Pair
	Verdict Verdict
}

// maxRounds is how often a fact is judged before newcomers count as conflicts: once,
// and three more times.
const maxRounds = 4

func (c *core) writeJudged(ctx context.Context, who caller, req rememberRequest, at int) ([]outcome, error) {
	d, warning := req.Drafts[at], ""
	if refusals, err := c.checkOrigins(ctx, who, []draft{d}); err != nil || refusals[0] != nil {
		return []outcome{{Err: fault.Pack(refusals[0])}}, err
	}
	for {
		var reason string // kept out of the receipt, since it may quote a fact
		o, err := once(ctx, c, who, at, func(t *txn) (outcome, error) {
			o, err := t.writeJudged(d, req)
			reason, o.Result.Reason = o.Result.Reason, ""
			return o, err
		})
		o.Result.Reason, o.Result.Warning = reason, warning
		if err != nil || o.Question == nil || req.Judges == callerJudge {
			return []outcome{o}, err
		}
		warning = consult(ctx, localFirst{c.models}, judge.Name, o.Question, false)
		if req.Judges == secondJudge && slices.ContainsFunc(o.Question, func(p pending) bool { return p.Verdict.Relation == Unsure }) {
			o.Result.Warning = warning
			for id, v := range d.Verdicts {
				o.Question = append(o.Question, pending{ID: id, Verdict: v})
			}
			return []outcome{o}, ctx.Err()
		}
		d.hear(o.Question)
	}
}

// hear adds a round of verdicts to a draft.
func (d *draft) hear(round []pending) {
	verdicts := map[record.ID]Verdict{}
	maps.Copy(verdicts, d.Verdicts)
	for _, p := range round {
		verdicts[p.ID] = p.Verdict
	}
	d.Verdicts = verdicts
	d.Rounds++
}

// answer puts the owner's question to the caller's judges.
func (e *Engine) answer(ctx context.Context, d *draft, question []pending) (warning string) {
	if j := e.options.Judge; j != nil {
		warning = consult(ctx, j, "custom", question, false)
	}
	if j := e.options.SecondJudge; j != nil {
		warning = cmp.Or(consult(ctx, j, "second", question, true), warning)
	}
	d.hear(question)
	return warning
}

// consult fills in the verdicts of all the pairs, or only of the unsure ones. If the
// judge fails they are unsure, and it returns why.
func consult(ctx context.Context, j Judge, name string, question []pending, onlyUnsure bool) (warning string) {
	var asked []*pending
	var pairs []Pair
	for i := range question {
		if p := &question[i]; p.Pair != (Pair{}) && (!onlyUnsure || p.Verdict.Relation == Unsure) {
			asked, pairs = append(asked, p), append(pairs, p.Pair)
		}
	}
	if len(pairs) == 0 {
		return ""
	}
	verdicts, err := j.Judge(ctx, pairs)
	if err == nil && len(verdicts) != len(pairs) {
		err = fmt.Errorf("it gave %d verdicts for %d pairs", len(verdicts), len(pairs))
	}
	for i, p := range asked {
		if err == nil {
			p.Verdict = guarded(verdicts[i], p.Pair, name)
		} else if !onlyUnsure {
			p.Verdict = Verdict{Unsure, Decision{Judge: name, Reason: "the judge could not be asked"}}
		}
	}
	if err != nil {
		return fmt.Sprintf("the %s judge could not be asked, so near facts count as conflicts: %v", name, err)
	}
	return ""
}

// guarded makes a verdict safe to act on and to store.
func guarded(v Verdict, p Pair, name string) Verdict {
	tidy := func(s string, limit int) string {
		return strings.ReplaceAll(strings.ToValidUTF8(s[:min(len(s), limit)], ""), "\x00", "")
	}
	v.Judge, v.Reason = tidy(cmp.Or(v.Judge, name), maxTag), tidy(v.Reason, maxName/2)
	if !(v.Confidence >= 0 && v.Confidence <= 1) {
		v.Confidence = 0
	}
	allowed := judge.Verdict{Relation: judge.Relation(v.Relation), Reason: v.Reason}
	if name != judge.Name {
		allowed = judge.Guard(p.forJudge(), allowed)
	}
	v.Relation, v.Reason = Relation(allowed.Relation), allowed.Reason
	return v
}

func (p Pair) forJudge() judge.Pair {
	return judge.Pair{Old: judge.Fact{Text: p.Old}, New: judge.Fact{Text: p.New}}
}

// localFirst is the built-in judge, loaded when it is first asked.
type localFirst struct{ models *models }

func (l localFirst) Judge(ctx context.Context, pairs []Pair) ([]Verdict, error) {
	j, err := l.models.judge(ctx)
	if err != nil {
		return nil, err
	}
	asked := make([]judge.Pair, len(pairs))
	for i, p := range pairs {
		asked[i] = p.forJudge()
	}
	answers, err := j.Decide(ctx, asked)
	verdicts := make([]Verdict, len(answers))
	for i, a := range answers {
		if len(a.Stale) > 0 {
			a.Relation = judge.Unsure
		}
		verdicts[i] = Verdict{Relation(a.Relation), Decision{Reason: a.Reason, Confidence: a.Confidence}}
	}
	return verdicts, err
}
