package record

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold reduces text to what must differ for two facts to be different: it drops
// case, spacing and sentence punctuation. Digits, signs and identifiers stay as
// they are, so "-5" is not "5", "1.5" is not "15" and "aB3x" is not "ab3x".
//
// Stored labels are made with it, so it cannot change. It only finds the texts that
// may be the same; SameWords decides.
func Fold(text string) string {
	var words []string
	for word := range strings.FieldsFuncSeq(norm.NFC.String(text), breaksWords) {
		bare := strings.TrimLeft(strings.TrimRight(word, `.,;:!?…"”»`), `"“„«¿¡`)
		if bare == "" {
			continue
		}
		if bare = strings.ReplaceAll(bare, "’", "'"); !isIdentifier(bare) {
			bare = strings.ToLower(bare)
		}
		words = append(words, bare)
	}
	if len(words) == 0 {
		return text
	}
	return strings.Join(words, " ")
}

func breaksWords(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("。、！？", r) }

// isIdentifier reports whether case may carry meaning in word: it has a digit or
// a symbol, or it starts in lower case and goes on in upper.
func isIdentifier(word string) bool {
	startsLower := false
	for i, r := range word {
		switch {
		case i == 0 && unicode.IsLower(r):
			startsLower = true
		case unicode.IsUpper(r) && startsLower:
			return true
		case !unicode.IsLetter(r) && !unicode.IsMark(r) && r != '\'' && r != '-':
			return true
		}
	}
	return false
}

// SameWords reports whether two texts differ only in spacing, sentence punctuation
// and the case of ordinary words. Case and dots count wherever they can carry
// meaning: in code, flags, paths, format strings and units.
func SameWords(a, b string) bool {
	if Fold(a) != Fold(b) {
		return false
	}
	return slices.Equal(literals(a), literals(b)) && sameCaseInPatterns(a, b)
}

// literals returns the parts of a text that must be repeated exactly.
func literals(text string) []string {
	var found []string
	for i, part := range strings.Split(text, "`") {
		if i%2 == 1 {
			found = append(found, strings.Fields(part)...)
		}
	}
	previous := ""
	for _, word := range strings.Fields(text) {
		bare := strings.Trim(word, `,;:!?…"“”„«»`)
		switch {
		case bare == "." || bare == "..":
			found = append(found, bare)
		case strings.Contains(bare, "/") && strings.HasSuffix(strings.TrimRight(bare, "."), "/"):
			found = append(found, bare)
		case isFlag(bare), isUnit(previous, bare):
			found = append(found, strings.TrimRight(bare, "."))
		}
		previous = bare
	}
	return found
}

func isFlag(word string) bool {
	name, dashed := strings.CutPrefix(word, "-")
	return dashed && strings.ContainsFunc(name, unicode.IsLetter)
}

// isUnit reports a short word after a number, such as "mW" or "MB", whose case
// gives its scale. It errs towards yes, which only sends the pair to the judge.
func isUnit(previous, word string) bool {
	last, _ := utf8.DecodeLastRuneInString(previous)
	word = strings.ToLower(strings.TrimRight(word, "."))
	return unicode.IsDigit(last) && utf8.RuneCountInString(word) <= 4 &&
		strings.ContainsFunc(word, unicode.IsLetter) && !isOrdinaryWord(word)
}

// isOrdinaryWord tells "cats", "of" and "pm" from "kbps" and "mA".
func isOrdinaryWord(word string) bool {
	const vowels = "aeouyаеёиоуыэюя"
	first, _ := utf8.DecodeRuneInString(word)
	long := utf8.RuneCountInString(word) > 3
	return word == "pm" || strings.ContainsRune(vowels, first) || long && strings.ContainsAny(word, vowels)
}

// sameCaseInPatterns compares hyphenated words, such as the date format
// "YYYY-MM-DD". Only the capital of a part may differ, as in "Jean-Luc". The texts
// must fold to the same.
func sameCaseInPatterns(a, b string) bool {
	return slices.Equal(innerCapitals(a), innerCapitals(b))
}

// innerCapitals returns the hyphenated words that have a capital inside a part.
func innerCapitals(text string) []string {
	var found []string
	for _, word := range strings.Fields(text) {
		parts := strings.Split(word, "-")
		hasInner := slices.ContainsFunc(parts, func(part string) bool {
			_, first := utf8.DecodeRuneInString(part)
			return strings.ContainsFunc(part[first:], unicode.IsUpper)
		})
		if len(parts) > 1 && hasInner {
			found = append(found, strings.TrimFunc(word, unicode.IsPunct))
		}
	}
	return found
}
