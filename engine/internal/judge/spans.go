package judge

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/memstone/memstone/internal/lang"
)

// A stale span may start or end between any two words, but inside a clause the
// model's evidence must outweigh a cost. A claim mostly shares its subject with the
// rest and runs to the end of its clause, so ending early costs more than starting late.
// Evidence is in logits, and one word gives at most wordEvidence.
const (
	boundaryCost  = 0.3
	lateStartCost = 1.0
	earlyEndCost  = 2.0
	wordEvidence  = 3.0
)

var (
	fieldPattern = regexp.MustCompile(`[^\s\p{Z}]+`)

	// A joint is what stands between two claims: spaces, marks and words such as "and".
	jointBefore = regexp.MustCompile(`(?i)^(?:[\s,;:]|(?:[-–—&]|and|but|и|а|но)\s)+`)
	jointAfter  = regexp.MustCompile(`(?i)(?:[\s,;:]|\s(?:[-–—&]|and|but|so|и|а|но))+$`)
	fullStop    = regexp.MustCompile(`^[.!?…]+(?:\s+|$)`)
)

// fields returns where each run of characters between spaces lies.
func fields(text string) []Span {
	var spans []Span
	for _, at := range fieldPattern.FindAllStringIndex(text, -1) {
		spans = append(spans, Span{at[0], at[1]})
	}
	return spans
}

// staleSpans returns the stretches of a text that are likeliest to be stale, given
// a logit for each of its fields. It is Viterbi's algorithm with two states.
func staleSpans(text string, logits []float64) []Span {
	words := fields(text)
	// holds and stale are the best scores of the words so far that end in each state.
	// wasStale says, for each word and its state, whether the word before was stale.
	var holds, stale float64
	wasStale := make([]struct{ ifHolds, ifStale bool }, len(words))
	for i, w := range words {
		var startCost, endCost float64
		if i > 0 {
			startCost, endCost = cutCosts(text[words[i-1].Start:words[i-1].End], text[w.Start:w.End])
		}
		wasStale[i].ifHolds = stale-endCost > holds
		wasStale[i].ifStale = stale >= holds-startCost
		evidence := min(max(logits[i], -wordEvidence), wordEvidence)
		holds, stale = max(holds, stale-endCost), max(stale, holds-startCost)+evidence
	}
	var spans []Span
	isStale, inSpan := stale > holds, false
	for i, w := range slices.Backward(words) {
		if isStale && inSpan {
			spans[len(spans)-1].Start = w.Start
		} else if isStale {
			spans = append(spans, w)
		}
		inSpan = isStale
		if isStale {
			isStale = wasStale[i].ifStale
		} else {
			isStale = wasStale[i].ifHolds
		}
	}
	slices.Reverse(spans)
	return tidied(text, spans)
}

// cutCosts returns what it costs to start a span between two fields, and to end one.
func cutCosts(before, after string) (start, end float64) {
	endsClause := strings.ContainsAny(before[len(before)-1:], ",;:.!?)")
	isJoint := func(field string) bool { return joiners[lang.Fold(field)] || strings.Trim(field, "-–—") == "" }
	if endsClause || after[0] == '(' || isJoint(before) || isJoint(after) {
		return boundaryCost, boundaryCost
	}
	if !saysSomething(before) {
		return lateStartCost, 2 * earlyEndCost // No claim ends in "the" or "in".
	}
	return lateStartCost, earlyEndCost
}

// tidied takes joints and full stops off the ends of spans, and drops those that say nothing.
func tidied(text string, spans []Span) []Span {
	var kept []Span
	for _, s := range spans {
		s.Start += len(jointBefore.FindString(text[s.Start:s.End]))
		s.End -= len(jointAfter.FindString(text[s.Start:s.End]))
		s.End = s.Start + len(strings.TrimRight(text[s.Start:s.End], ".!"))
		if saysSomething(text[s.Start:s.End]) {
			kept = append(kept, s)
		}
	}
	return kept
}

func saysSomething(text string) bool {
	return slices.ContainsFunc(split(text), func(w word) bool { return w.isContent() && !joiners[w.text] })
}

// Remainder returns a text without its stale spans and the joints that they leave
// dangling. It is empty if no claim is left. Spans may overlap and come in any order.
func Remainder(text string, stale []Span) string {
	if len(stale) == 0 {
		return text
	}
	stale = slices.SortedFunc(slices.Values(stale), func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	done := min(max(stale[0].Start, 0), len(text))
	left := text[:done]
	for i, s := range stale {
		done = min(max(done, s.End), len(text))
		next := len(text)
		if i+1 < len(stale) {
			next = min(max(done, stale[i+1].Start), len(text))
		}
		left = closeGap(left, text[done:next])
		done = next
	}
	left = strings.TrimSpace(jointAfter.ReplaceAllString(left, ""))
	if !saysSomething(left) {
		return ""
	}
	return left
}

// closeGap joins the texts on either side of a span that was cut out.
func closeGap(left, right string) string {
	if strings.HasSuffix(left, "(") && strings.HasPrefix(right, ")") {
		left, right = left[:len(left)-1], right[1:]
	}
	stop := fullStop.FindString(right)
	if stop == "" {
		return left + jointBefore.ReplaceAllString(right, "")
	}
	// The span ran to the end of its sentence, which keeps its full stop if any of it is left.
	bare := jointAfter.ReplaceAllString(left, "")
	startedSentence := strings.TrimRightFunc(bare, unicode.IsSpace) == "" || strings.ContainsAny(bare[len(bare)-1:], ".!?")
	if startedSentence {
		return left + right[len(stop):]
	}
	return bare + right
}
