package rules

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/internal/record"
)

// A fact's text is stored as written. When a later fact replaces only some of its
// claims, those are quoted in its Outdated list, and the fact stays current.

// standing returns the text of r without the claims that were outdated at a time.
func standing(r *record.Record, at int64) string { return judge.Without(r.Text, r.OutdatedAt(at)) }

// locate returns a judge's quotations exactly as they stand in the text. It fails if
// one is not there, or is there twice, since then the wrong words could be struck.
func locate(text string, quotes []string) (claims []string, ok bool) {
	for _, quote := range quotes {
		claim := strings.Trim(quote, " \t\r\n,;")
		if !strings.Contains(text, claim) {
			// The judge read a tidied remainder, which may have gained a capital or a full stop.
			claim = strings.TrimRight(claim, ".")
		}
		if !strings.Contains(text, claim) {
			first, size := utf8.DecodeRuneInString(claim)
			claim = string(unicode.ToLower(first)) + claim[size:]
		}
		if claim == "" || strings.Count(text, claim) != 1 {
			return nil, false
		}
		claims = append(claims, claim)
	}
	return claims, true
}

// outdate marks located claims of r as replaced by a later fact. If that would leave no
// claim standing it changes nothing and returns false, and r is to be superseded whole.
func outdate(r *record.Record, claims []string, by *record.Record) bool {
	if judge.Without(r.Text, slices.Concat(r.OutdatedAt(by.At), claims)) == "" {
		return false
	}
	for _, text := range claims {
		claim := record.Outdated{Text: text, By: by.ID, At: by.At}
		i := slices.IndexFunc(r.Outdated, func(known record.Outdated) bool { return overlap(r.Text, known.Text, text) })
		switch {
		case i < 0:
			r.Outdated = append(r.Outdated, claim)
		case r.Outdated[i].Text == text && by.At < r.Outdated[i].At:
			r.Outdated[i] = claim // it arrived late, but was the first to replace the claim
		}
	}
	return true
}

// overlap reports whether two claims share any part of a text.
func overlap(text, a, b string) bool {
	startA := strings.Index(text, a)
	startB := strings.Index(text, b)
	return startA < startB+len(b) && startB < startA+len(a)
}
