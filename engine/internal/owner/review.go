package owner

import (
	"context"

	"github.com/memstone/memstone/engine/internal/consult"
	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// reviewPage is how many facts one request reviews, which keeps a request to a few seconds.
const reviewPage = 64

// review goes through one page of a scope's facts. A request that is sent twice does no
// harm, since a link that has been mended is no longer found.
func (o *Owner) review(ctx context.Context, who wire.Caller, req wire.ReviewRequest) (wire.ReviewReply, error) {
	who = who.Alone()
	reply := wire.ReviewReply{Last: req.After}
	if req.Apply {
		if err := rules.MayAdminister(who, "apply a review"); err != nil {
			return reply, err
		}
	}
	listing := anyStatus(store.Filter{Kinds: []string{record.Fact}})
	listing.Page = store.Page{Scope: who.Scope, Seq: req.After, Limit: reviewPage}
	var links []rules.Link
	var natureless []*record.Record
	err := o.view(ctx, who, func(v rules.View) error {
		facts, err := pageOf(v, listing)
		if err != nil {
			return err
		}
		reply.Done = len(facts) < reviewPage
		t := rules.NewTxn(v, who)
		for _, r := range facts {
			reply.Last = r.Seq
			if usesJudge(v.Settings()) && lacksNature(r) && r.Status(v.Moment) != record.IsExpired {
				natureless = append(natureless, r)
			}
			found, err := t.JudgedLinks(r.ID)
			if err != nil {
				return err
			}
			links = append(links, found...)
		}
		return nil
	})
	reply.Examined = len(links)
	reply.Natures = len(natureless)
	if err != nil || len(links) == 0 && (len(natureless) == 0 || !req.Apply) {
		return reply, err
	}

	j, err := o.models.Judge(ctx)
	if err != nil {
		return reply, err
	}
	for _, link := range links {
		finding, err := o.reviewLink(ctx, who, j, link, req.Apply)
		if err != nil {
			return reply, err
		}
		if finding != nil {
			reply.Findings = append(reply.Findings, *finding)
		}
	}
	if !req.Apply {
		return reply, nil
	}
	if err := o.storeNatures(ctx, who, j, natureless); err != nil {
		return reply, err
	}
	return reply, o.sync(ctx)
}

// reviewLink returns nil if the link stands.
func (o *Owner) reviewLink(ctx context.Context, who wire.Caller, j *judge.Judge, link rules.Link, apply bool) (*wire.Finding, error) {
	questions := []wire.Question{link.Question}
	if err := consult.Local(ctx, j, questions); err != nil {
		return nil, err
	}
	link.Question = questions[0]
	if link.Upheld() {
		return nil, nil
	}

	verdicts := map[record.ID]wire.Verdict{link.Other: link.Question.Verdict}
	for {
		var finding *wire.Finding
		mend := func(t *rules.Txn) (err error) {
			finding, questions, err = t.Mend(link, verdicts)
			if finding == nil {
				t.Discard()
			}
			return err
		}
		var err error
		if apply {
			err = o.update(ctx, who, mend)
		} else {
			err = o.view(ctx, who, func(v rules.View) error { return mend(rules.NewTxn(v, who)) })
		}
		if err != nil || len(questions) == 0 {
			return finding, err
		}
		if err := consult.Local(ctx, j, questions); err != nil {
			return nil, err
		}
		for _, q := range questions {
			verdicts[q.Candidate] = q.Verdict
		}
	}
}

func (o *Owner) storeNatures(ctx context.Context, who wire.Caller, j *judge.Judge, facts []*record.Record) error {
	if len(facts) == 0 {
		return nil
	}
	texts := make([]string, len(facts))
	for i, r := range facts {
		texts[i] = r.Text
	}
	natures, err := j.Natures(ctx, texts)
	if err != nil {
		return err
	}
	return o.update(ctx, who, func(t *rules.Txn) error {
		for i, r := range facts {
			if err := t.SetNature(r.ID, string(natures[i])); err != nil {
				return err
			}
		}
		return nil
	})
}
