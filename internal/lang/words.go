// Package lang knows what English and Russian words mean to memstone: where
// sentences end, which words are numbers, months or the first person, and which
// are identifiers. Each of these is tabled here and nowhere else.
//
// Package terms makes the search terms that are stored, and package when reads dates.
package lang

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/lang/terms"
)

var (
	wordPattern = regexp.MustCompile(`[\pL\pN][\pL\pN\pM]*(?:['’][\pL]+)?`)
	clockTerm   = regexp.MustCompile(`^\d{1,2}:\d\d(?:[ap]m)?$`)
	respell     = strings.NewReplacer("’", "'", "ё", "е")
)

// Words returns the words of a text as they are written.
func Words(text string) []string { return wordPattern.FindAllString(text, -1) }

// Fold drops the differences of case and spelling that do not change a word.
func Fold(text string) string { return respell.Replace(strings.ToLower(text)) }

// Capitalised reports whether a word starts with a capital letter.
func Capitalised(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first)
}

// Cyrillic reports whether text has any Cyrillic letter.
func Cyrillic(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Cyrillic, r) })
}

// Set returns the words of a list that spaces separate. In the list, "stem(a,b)"
// stands for stema and stemb.
func Set(list string) map[string]bool {
	set := map[string]bool{}
	for entry := range strings.FieldsSeq(list) {
		stem, endings, _ := strings.Cut(strings.TrimSuffix(entry, ")"), "(")
		for ending := range strings.SplitSeq(endings, ",") {
			set[stem+ending] = true
		}
	}
	return set
}

// Identifiers returns the search terms of a text that name one exact thing, such
// as a code, a version, an address or a file. A time of day is a number instead.
func Identifiers(text string) map[string]bool {
	found := map[string]bool{}
	// The analyser would join the letters of the numero sign to the number after it.
	for _, term := range terms.Analyze(strings.ReplaceAll(text, "№", " ")) {
		if terms.IsIdentifier(term) && !clockTerm.MatchString(term) {
			found[term] = true
		}
	}
	return found
}
