package prose

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/lang/terms"
)

// Evidence is the words and numbers of a text, to check what an LLM says against.
type Evidence struct{ words, stems, numbers map[string]bool }

// EvidenceOf reads a text.
func EvidenceOf(text string) Evidence {
	text = norm.NFKC.String(text)
	e := Evidence{map[string]bool{}, Stems(text), numbersShown(text)}
	for _, word := range lang.Words(text) {
		e.words[base(word)] = true
	}
	return e
}

// Supports reports whether the evidence Covers a fact and has any of its words.
func (e Evidence) Supports(fact string) bool {
	return e.Covers(fact) && slices.ContainsFunc(terms.Analyze(fact), func(term string) bool { return e.stems[term] && !terms.IsStop(term) })
}

// Covers reports whether the evidence has every name, number and identifier of a fact.
func (e Evidence) Covers(fact string) bool {
	fact = norm.NFKC.String(fact)
	for _, n := range lang.Numbers(fact) {
		if !n.Loose && !e.numbers[n.Value] {
			return false
		}
	}
	for identifier := range lang.Identifiers(fact) {
		if !e.stems[identifier] {
			return false
		}
	}
	for _, sentence := range Sentences(fact) {
		for i, word := range lang.Words(sentence) {
			if lang.Capitalised(word) && !e.hasName(word, i == 0) {
				return false
			}
		}
	}
	return true
}

// hasName allows a sentence's first word, which may be no name, to be any form of a
// word of the evidence.
func (e Evidence) hasName(word string, first bool) bool {
	b := base(word)
	if e.words[b] || b == "i" {
		return true
	}
	stem := terms.Analyze(word)
	if first && (openers[lang.Fold(word)] || openers[b]) {
		return true
	}
	return len(stem) == 1 && (first && terms.IsStop(stem[0]) || (first || lang.Cyrillic(word)) && e.stems[stem[0]])
}

var openers = lang.Set("my our we the user always never я мы мой моя мое мои мою моего моей моему наш наша наше наши меня мне пользователь всегда никогда")

var caseEnding = regexp.MustCompile(`^(\p{Cyrillic}{2,}?)(?:ами|ями|ого|ому|ой|ей|ом|ем|ым|ах|ях|ью|[аяыиеуюоьй])$`)

// base strips a word of its possessive, contraction or Russian case ending.
func base(word string) string {
	word, _, _ = strings.Cut(lang.Fold(word), "'")
	return caseEnding.ReplaceAllString(word, "$1")
}

// numbersShown returns the numbers that a text can vouch for. It is read generously:
// a dash may be only a dash, and a space may part two numbers or group one.
func numbersShown(text string) map[string]bool {
	shown := map[string]bool{}
	for _, n := range slices.Concat(lang.Numbers(text), lang.Numbers(strings.ReplaceAll(text, " ", "; "))) {
		shown[n.Value] = true
		shown[strings.TrimPrefix(n.Value, "-")] = true
	}
	return shown
}
