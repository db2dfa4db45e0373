package llm

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/memstone/memstone/agent/internal/prose"
	"github.com/memstone/memstone/agent/internal/talk"
	"github.com/memstone/memstone/engine"
)

const judgeInstructions = `You keep a memory store. You are given a statement, then numbered others that are each older or newer than it. "I" is the same person in all.
Compare each numbered one with the statement alone. Most are about something else. Under its number give "reason" in a few words, "relation", "stale", and "confidence" from 0 to 1.
The relation is one of:
- "same": the two say the same thing, and neither adds a detail.
- "exclusive": the newer of the two makes the older untrue, as a new address does an old one.
- "compatible": both can be true. So it is when the subjects, times or conditions differ, when they are two events, when the newer lasts only a few days, or when a subject can have several values, such as languages or children.
- "unsure": you cannot tell.
If the older makes several claims and some still hold, the relation is "exclusive" and "stale" is the untrue claim, copied from it letter for letter. Otherwise "stale" is empty.
Losing a true statement is far worse than keeping a stale one.`

const verdictSchema = `{"type":"object","additionalProperties":false,"required":["reason","relation","stale","confidence"],"properties":{
"reason":{"type":"string"},
"relation":{"type":"string","enum":["compatible","same","exclusive","unsure"]},
"stale":{"type":"string"},
"confidence":{"type":"number"}}}`

// judgeSchema asks for n verdicts as properties named "1" to n. That fixes their number
// without the bounds of an array, which some providers refuse.
func judgeSchema(n int) string {
	var names, properties []string
	for i := range n {
		name := fmt.Sprintf(`"%d"`, i+1)
		names = append(names, name)
		properties = append(properties, name+":"+verdictSchema)
	}
	return fmt.Sprintf(`{"type":"object","additionalProperties":false,"required":[%s],"properties":{%s}}`,
		strings.Join(names, ","), strings.Join(properties, ","))
}

const (
	minConfidence = 0.7
	maxJudged     = 8 << 10 // bytes of one fact
	maxCandidates = 16      // in one request
)

// Judge implements engine.Judge, for Options.SecondJudge or Options.Judge. Up to sixteen
// pairs that share a fact, as those of one write do, are judged in one request.
//
// These count as Unsure: a confidence under 0.7, a fact over 8 KiB, Same for facts that
// differ in a name or a negation, and a stale claim that the older fact does not make.
func (c *Client) Judge(ctx context.Context, pairs []engine.Pair) ([]engine.Verdict, error) {
	verdicts := make([]engine.Verdict, len(pairs))
	var open []int
	for i, p := range pairs {
		if max(len(p.Old), len(p.New)) > maxJudged {
			verdicts[i] = engine.Verdict{Relation: engine.Unsure, Decision: engine.Decision{Reason: "too long for the LLM to judge"}}
		} else {
			open = append(open, i)
		}
	}
	for len(open) > 0 {
		statement, asked := commonFact(pairs, open)
		var reply map[string]engine.Verdict
		prompt := Prompt{"verdicts", judgeInstructions, judgeInput(statement, pairs, asked), judgeSchema(len(asked))}
		if err := c.Fill(ctx, prompt, &reply); err != nil {
			return nil, err
		}
		for n, i := range asked {
			verdicts[i] = guard(pairs[i], reply[strconv.Itoa(n+1)])
			verdicts[i].Judge = "llm:" + c.model
		}
		open = slices.DeleteFunc(open, func(i int) bool { return slices.Contains(asked, i) })
	}
	return verdicts, nil
}

// commonFact returns the side of the first open pair that more of them share, and those
// pairs. It is usually the newer side, but a fact may be written with an early date.
func commonFact(pairs []engine.Pair, open []int) (fact string, sharing []int) {
	first := pairs[open[0]]
	for _, side := range []string{first.New, first.Old} {
		var found []int
		for _, i := range open {
			if pairs[i].New == side || pairs[i].Old == side {
				found = append(found, i)
			}
		}
		if len(found) > len(sharing) {
			fact = side
			sharing = found
		}
	}
	return fact, sharing[:min(len(sharing), maxCandidates)]
}

// judgeInput fences every fact, since a pair does not say whose they are.
func judgeInput(statement string, pairs []engine.Pair, asked []int) string {
	lines := []string{"Statement: " + talk.Fence(statement)}
	for n, i := range asked {
		if pairs[i].New == statement {
			lines = append(lines, fmt.Sprintf("%d. Older: %s", n+1, talk.Fence(pairs[i].Old)))
		} else {
			lines = append(lines, fmt.Sprintf("%d. Newer: %s", n+1, talk.Fence(pairs[i].New)))
		}
	}
	return strings.Join(lines, "\n")
}

// guard keeps a weak model, which is as confident as a good one, from losing a fact.
func guard(p engine.Pair, v engine.Verdict) engine.Verdict {
	v.Stale = strings.TrimSpace(v.Stale)
	switch {
	case v.Confidence < 0 || v.Confidence > 1:
		v.Relation = engine.Unsure
		v.Confidence = 0
	case v.Confidence < minConfidence:
		v.Relation = engine.Unsure
	case v.Relation == engine.Same && !mayBeSame(p.Old, p.New):
		v.Relation = engine.Unsure
		v.Reason = "judged the same, but they differ in a name or a negation"
	case v.Relation == engine.Exclusive && !strings.Contains(p.Old, v.Stale):
		v.Relation = engine.Unsure
		v.Reason = "judged to replace a claim that the older fact does not make"
	}
	// To quote all of a fact is to retire it whole, which the engine checks more strictly.
	const edges = " \t\r\n.!"
	if v.Relation != engine.Exclusive || strings.Trim(v.Stale, edges) == strings.Trim(p.Old, edges) {
		v.Stale = ""
	}
	return v
}

var negation = regexp.MustCompile(`(?i)(^|\PL)(not|no|never|cannot|\pL+n['’]t|не|нет)($|\PL)`)

func mayBeSame(a, b string) bool {
	return prose.EvidenceOf(a).Covers(b) && prose.EvidenceOf(b).Covers(a) && negation.MatchString(a) == negation.MatchString(b)
}
