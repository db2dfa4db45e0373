package owner

import (
	"context"
	"slices"

	"github.com/memstone/memstone/engine/internal/consult"
	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// writeJudged writes one fact, asking the local judge until every candidate has a verdict.
// If the caller's own judge is to have a say, the outcome is the questions for it instead.
func (b *batch) writeJudged(ctx context.Context, i int) error {
	d := b.Drafts[i]
	warning := ""
	for {
		outcome, err := b.tryJudged(ctx, i, d)
		if err != nil {
			return err
		}
		questions := outcome.Questions
		if len(questions) > 0 && b.Judging != wire.CallerJudge {
			warning = b.askLocalJudge(ctx, questions)
			if err := ctx.Err(); err != nil {
				return err
			}
			secondOpinion := b.Judging == wire.SecondJudge && slices.ContainsFunc(questions, isUnsure)
			if !secondOpinion {
				consult.AddRound(&d, questions)
				b.readNatures(ctx, b.Drafts[i:]) // the judge may just have been downloaded
				continue
			}
		}
		if len(questions) > 0 {
			outcome.Verdicts = d.Verdicts
		}
		outcome.Result.Warning = warning
		b.outcomes[i] = outcome
		return nil
	}
}

// usesJudge reports whether a store's facts are judged at all.
func usesJudge(s *store.Settings) bool {
	return s.Space.Model.Name != embedding.NoModel && s.Config[wire.JudgeSetting] != wire.Off
}

func isUnsure(q wire.Question) bool { return consult.Relation(q.Verdict) == judge.Unsure }

func (b *batch) tryJudged(ctx context.Context, i int, d wire.Draft) (wire.Outcome, error) {
	var reason string // kept out of the receipt, since it may quote a fact
	outcome, err := step(ctx, b, i, func(t *rules.Txn) (wire.Outcome, error) {
		if refusal := t.Refuse(d); refusal != nil {
			return wire.Outcome{Err: fault.Pack(refusal)}, nil
		}
		result, questions, err := t.WriteJudged(d, b.Judging)
		reason = result.Decision.Reason
		result.Decision.Reason = ""
		return wire.Outcome{Result: result, Questions: questions}, err
	})
	outcome.Result.Decision.Reason = reason
	return outcome, err
}

// askLocalJudge answers the questions of one write. If the judge cannot be had the write
// still goes ahead, and the warning says why.
func (o *Owner) askLocalJudge(ctx context.Context, questions []wire.Question) (warning string) {
	j, err := o.models.Judge(ctx)
	if err == nil {
		err = consult.Local(ctx, j, questions)
	}
	if err != nil {
		return consult.Fail(questions, judge.Name, err)
	}
	return ""
}

// readNatures gives a nature to each fact that has none. That alone is not worth a download
// or a failed write, so without the judge's model the facts stay as they are until a review.
func (o *Owner) readNatures(ctx context.Context, drafts []wire.Draft) {
	var facts []*record.Record
	var texts []string
	for _, d := range drafts {
		if lacksNature(d.Record) {
			facts = append(facts, d.Record)
			texts = append(texts, d.Record.Text)
		}
	}
	if len(facts) == 0 || !o.models.JudgeAtHand() {
		return
	}
	j, err := o.models.Judge(ctx)
	if err != nil {
		return
	}
	natures, err := j.Natures(ctx, texts)
	if err != nil {
		return
	}
	for i, nature := range natures {
		facts[i].SetNature(string(nature))
	}
}

func lacksNature(r *record.Record) bool {
	return r.Kind == record.Fact && !r.Is(record.Natures|record.Unindexed)
}
