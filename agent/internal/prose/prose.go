// Package prose finds what a person wrote themselves in a message, and checks one
// text's names and numbers against another's.
package prose

import (
	"regexp"
	"strings"

	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/lang/terms"
)

var (
	// A fence that is never closed runs to the end.
	notOwnWords = regexp.MustCompile("(?s:```.*?(?:```|$))|(?s:<([\\w-]+)>.*?</[\\w-]+>)|(?m:^[ \t]*>.*$)")
	bullet      = regexp.MustCompile(`^\s*(?:[-*•–—]|\d{1,2}[.)])\s+`)
)

// Sentences cuts what a person wrote into sentences, leaving out code, quoted lines and
// tagged blocks.
func Sentences(text string) []string {
	var all []string
	for line := range strings.Lines(notOwnWords.ReplaceAllString(text, "\n")) {
		words := strings.Fields(bullet.ReplaceAllString(line, ""))
		all = append(all, lang.Sentences(strings.Join(words, " "))...)
	}
	return all
}

// Stems returns the search terms of a text.
func Stems(text string) map[string]bool {
	stems := map[string]bool{}
	for _, term := range terms.Analyze(text) {
		stems[term] = true
	}
	return stems
}

// WholeSentences cuts text after its last sentence that has ended, if any has.
func WholeSentences(text string) string {
	if ends := lang.SentenceEnds(text); len(ends) > 0 {
		return text[:ends[len(ends)-1]]
	}
	return text
}
