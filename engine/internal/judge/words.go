package judge

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/lang/terms"
)

// word is a word of a fact, or a mark that can end a clause.
type word struct {
	text    string // folded
	stem    string // empty for a mark
	capital bool
	acronym bool // it is all capitals
	opens   bool // it starts a sentence, so its capital says nothing
}

func (w word) isMark() bool    { return w.stem == "" }
func (w word) isContent() bool { return !w.isMark() && !terms.IsStop(w.stem) }
func (w word) isName() bool    { return w.capital && !w.opens && w.isContent() }

var wordPattern = regexp.MustCompile(`[\pL\pN\pM]+(?:['’._:,]\pN+|['’._][\pL\pN\pM]+)*|[,;&；，]`)

// split returns the words and marks of a text, with a full stop between its
// sentences and between its lines.
func split(text string) []word {
	var words []word
	for line := range strings.Lines(text) {
		for _, sentence := range lang.Sentences(line) {
			if len(words) > 0 {
				words = append(words, word{text: "."})
			}
			for i, token := range wordPattern.FindAllString(sentence, -1) {
				words = append(words, newWord(token, i == 0))
			}
		}
	}
	return words
}

func newWord(token string, opens bool) word {
	w := word{text: lang.Fold(token), capital: lang.Capitalised(token), opens: opens}
	first, size := utf8.DecodeRuneInString(token)
	if !unicode.IsLetter(first) && !unicode.IsNumber(first) {
		return w
	}
	w.acronym = len(token) > size && token == strings.ToUpper(token)
	w.stem = w.text
	if stems := terms.Analyze(token); len(stems) == 1 {
		w.stem = stems[0]
	}
	return w
}

// spoken returns the words of a text without its marks.
func spoken(text string) []word { return slices.DeleteFunc(split(text), word.isMark) }

// contentStems returns the distinct stems of the words that carry meaning.
func contentStems(words []word) map[string]bool {
	set := map[string]bool{}
	for _, w := range words {
		if w.isContent() {
			set[w.stem] = true
		}
	}
	return set
}

// shared counts the members that two sets have in common.
func shared(a, b map[string]bool) int {
	n := 0
	for stem := range a {
		if b[stem] {
			n++
		}
	}
	return n
}

// overlap is the Dice coefficient of two sets.
func overlap(a, b map[string]bool) float64 {
	if len(a)+len(b) == 0 {
		return 0
	}
	return 2 * float64(shared(a, b)) / float64(len(a)+len(b))
}
