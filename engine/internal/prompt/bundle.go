package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/record"
)

// InOrder returns the members of a bundle as they are shown: facts with the newer first,
// and a question before its answer.
func InOrder(bundle wire.Bundle) []wire.Found {
	members := append([]wire.Found{bundle.Found}, bundle.With...)
	slices.SortFunc(members, func(a, b wire.Found) int {
		x, y := a.Record, b.Record
		return cmp.Or(cmp.Compare(x.At, y.At), cmp.Compare(x.Seq, y.Seq))
	})
	if bundle.Found.Record.Kind != record.Message {
		slices.Reverse(members)
	}
	return members
}

// LastQuestion returns the question with which a turn ends, or nearly ends, or "".
func LastQuestion(text string) string {
	const lookBack = 2 // sentences
	if !strings.Contains(text, "?") {
		return ""
	}
	sentences := lang.Sentences(text)
	for _, sentence := range slices.Backward(sentences[max(0, len(sentences)-lookBack):]) {
		if end := strings.LastIndex(sentence, "?"); end >= 0 {
			return strings.TrimSpace(sentence[strings.LastIndex(sentence[:end], "\n")+1:])
		}
	}
	return ""
}

// shortQuestion cuts a long turn, which is shown only for the sake of its answer, to what it asks.
func shortQuestion(text string) string {
	const long = 200 // bytes
	if question := LastQuestion(text); len(text) > long && question != "" && len(question) < len(text) {
		return "… " + question
	}
	return text
}

// endedClaims returns what a fact used to say as well, to follow what still stands.
func endedClaims(found wire.Found) string {
	var text strings.Builder
	for _, claim := range found.Record.Outdated {
		fmt.Fprintf(&text, " (ended %s: %s)", date(claim.At, found.Zone), claim.Text)
	}
	return text.String()
}
