package llm

import (
	"context"
	"regexp"

	"golang.org/x/sync/errgroup"

	"github.com/memstone/memstone/agent/internal/prose"
	"github.com/memstone/memstone/agent/internal/talk"
	"github.com/memstone/memstone/engine"
)

const judgeInstructions = `You keep a memory store. You are given an older and a newer statement. "I" is the same person in both.
Give a short reason, then the relation, then your confidence from 0 to 1.
- "same": they say the same thing, and neither adds a detail.
- "exclusive": the newer one makes all of the older one untrue, as a new address does an old one.
- "compatible": both can be true. So it is when the subjects, times or conditions differ, or when a subject can have several values, such as languages or children.
- "unsure": you cannot tell.
Losing a true statement is far worse than keeping a stale one.`

const judgeSchema = `{"type":"object","additionalProperties":false,"required":["reason","relation","confidence"],"properties":{
"reason":{"type":"string"},
"relation":{"type":"string","enum":["compatible","same","exclusive","unsure"]},
"confidence":{"type":"number","minimum":0,"maximum":1}}}`

const (
	minConfidence = 0.7
	maxJudged     = 8 << 10 // bytes of one fact
)

// Judge implements engine.Judge, for Options.SecondJudge or Options.Judge. Each pair
// is a request of its own, so that one fact cannot sway the verdict on others. A
// verdict given with a confidence under 0.7 is Unsure, as is a fact over 8 KiB, and
// Same for facts that differ in a name or a negation.
func (c *Client) Judge(ctx context.Context, pairs []engine.Pair) ([]engine.Verdict, error) {
	verdicts := make([]engine.Verdict, len(pairs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i, p := range pairs {
		group.Go(func() (err error) {
			verdicts[i], err = c.judge(ctx, p)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return verdicts, nil
}

func (c *Client) judge(ctx context.Context, p engine.Pair) (v engine.Verdict, err error) {
	if max(len(p.Old), len(p.New)) > maxJudged {
		return engine.Verdict{Relation: engine.Unsure, Decision: engine.Decision{Reason: "too long for the LLM to judge"}}, nil
	}
	// A pair does not say whose its facts are, so both are fenced.
	input := "Older: " + talk.Fence(p.Old) + "\nNewer: " + talk.Fence(p.New)
	if err := c.Fill(ctx, Prompt{"verdict", judgeInstructions, input, judgeSchema}, &v); err != nil {
		return v, err
	}
	if v.Judge = "llm:" + c.model; v.Confidence < minConfidence {
		v.Relation = engine.Unsure
	}
	if v.Relation == engine.Same && !mayBeSame(p.Old, p.New) {
		v.Relation, v.Reason = engine.Unsure, "judged the same, but they differ in a name or a negation"
	}
	return v, nil
}

var negation = regexp.MustCompile(`(?i)(^|\PL)(not|no|never|cannot|\pL+n['’]t|не|нет)($|\PL)`)

// mayBeSame keeps a weak model, which is as confident as a good one, from swallowing a
// new fact.
func mayBeSame(a, b string) bool {
	return prose.EvidenceOf(a).Covers(b) && prose.EvidenceOf(b).Covers(a) && negation.MatchString(a) == negation.MatchString(b)
}
