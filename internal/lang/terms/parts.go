package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Parts returns the terms of the parts of each camelCase word in text, such as
// refresh, access and token for refreshAccessToken. Analyze gives only the whole
// word, so that a search for PayPal still finds PAYPAL.
func Parts(text string) []string {
	var out []string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !wordRune(r) }) {
		parts := humps(word)
		// An iPhone is no kind of "i", and URLs are not made of "UR" and "Ls".
		if len(parts) < 2 || len(parts) == 2 && (utf8.RuneCountInString(parts[0]) == 1 || isPluralAcronym(word)) {
			continue
		}
		out = append(out, Analyze(strings.Join(parts, " "))...)
	}
	return out
}

// humps cuts a word before each capital that follows a small letter, and before
// the last capital of a run that small letters follow, as in HTTPServer. It
// returns nil if there is no such place.
func humps(word string) []string {
	var parts []string
	start, previousAt := 0, 0
	var previous rune
	for i, r := range word {
		switch {
		case unicode.IsLower(previous) && unicode.IsUpper(r):
			parts = append(parts, word[start:i])
			start = i
		case unicode.IsUpper(previous) && unicode.IsLower(r) && previousAt > start:
			parts = append(parts, word[start:previousAt])
			start = previousAt
		}
		previous, previousAt = r, i
	}
	if parts == nil {
		return nil
	}
	return append(parts, word[start:])
}

func isPluralAcronym(word string) bool {
	acronym, plural := strings.CutSuffix(word, "s")
	return plural && !strings.ContainsFunc(acronym, unicode.IsLower)
}

// InTitle returns the term that stands for term in the name of a document. No
// text gives it, so a filter on words never matches a name.
func InTitle(term string) string { return clip("§" + term) }
