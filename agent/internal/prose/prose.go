// Package prose cuts English and Russian text into sentences and words, and checks one
// text's names and numbers against another's.
package prose

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/lang/terms"
)

var (
	// A fence that is never closed runs to the end.
	notOwnWords = regexp.MustCompile("(?s:```.*?(?:```|$))|(?s:<([\\w-]+)>.*?</[\\w-]+>)|(?m:^[ \t]*>.*$)")
	bullet      = regexp.MustCompile(`^\s*(?:[-*•–—]|\d{1,2}[.)])\s+`)
	sentenceEnd = regexp.MustCompile(`[.!?…]+["”»')]*\s+`)
	wordPattern = regexp.MustCompile(`[\pL\pN][\pL\pN\pM]*(?:['’][\pL]+)?`)
	respell     = strings.NewReplacer("’", "'", "ё", "е")

	abbreviations = Set(`mr mrs ms dr prof st jr sr vs approx e.g i.e ул пр пер кв корп стр тел им г т.е т.к`)
)

// Sentences cuts what a person wrote into sentences, leaving out code, quoted lines and
// tagged blocks.
func Sentences(text string) (all []string) {
	add := func(s string) {
		if s = strings.Join(strings.Fields(s), " "); s != "" {
			all = append(all, s)
		}
	}
	for line := range strings.Lines(notOwnWords.ReplaceAllString(text, "\n")) {
		line, start := bullet.ReplaceAllString(line, ""), 0
		for _, end := range sentenceEnd.FindAllStringIndex(line, -1) {
			before := line[start:end[0]]
			if line[end[0]] != '.' || !abbreviated(before[strings.LastIndexByte(before, ' ')+1:]) {
				add(line[start:end[1]])
				start = end[1]
			}
		}
		add(line[start:])
	}
	return all
}

// abbreviated reports whether a full stop belongs to the word before it.
func abbreviated(word string) bool {
	return abbreviations[strings.ToLower(word)] || utf8.RuneCountInString(word) == 1 && Capitalised(word) && word != "I"
}

// Capitalised reports whether a word starts with a capital letter.
func Capitalised(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first)
}

// Fold drops the differences of case and spelling that do not change a word.
func Fold(text string) string { return respell.Replace(strings.ToLower(text)) }

// Cyrillic reports whether text has any Cyrillic letter.
func Cyrillic(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Cyrillic, r) })
}

// Set returns the words of a list that spaces separate.
func Set(list string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		words[word] = true
	}
	return words
}

// Words returns the words of a text as they are written.
func Words(text string) []string { return wordPattern.FindAllString(text, -1) }

// Stems returns the search terms of a text.
func Stems(text string) map[string]bool { return Set(strings.Join(terms.Analyze(text), " ")) }

// WholeSentences cuts text after its last sentence that has ended, if any has.
func WholeSentences(text string) string {
	if ends := sentenceEnd.FindAllStringIndex(text, -1); len(ends) > 0 {
		return text[:ends[len(ends)-1][1]]
	}
	return text
}
