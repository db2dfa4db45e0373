package judge

import (
	"slices"
	"strings"
)

// Without is Remainder for claims that are quoted. One that the text lacks is ignored.
func Without(text string, claims []string) string {
	var stale []Span
	for _, claim := range claims {
		if start := strings.Index(text, claim); start >= 0 && claim != "" {
			stale = append(stale, Span{start, start + len(claim)})
		}
	}
	slices.SortFunc(stale, func(a, b Span) int { return a.Start - b.Start })
	return Remainder(text, stale)
}
