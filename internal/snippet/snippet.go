// Package snippet shows a search's hit to a person: it picks the stretch of a text that
// matches the query best, marks the words that match, and wraps lines to a width.
package snippet

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/lang/terms"
)

// Word is a run of text between spaces.
type Word struct {
	Text string
	// Terms lists the query's terms that it holds.
	Terms []string
}

// Ellipsis stands for words that are left out.
const Ellipsis = "…"

// Query holds the terms to look for.
type Query map[string]bool

// NewQuery returns the terms of a search's text, without its function words.
func NewQuery(text string) Query {
	q := Query{}
	for _, term := range termsOf(text) {
		if !terms.IsStop(term) {
			q[term] = true
		}
	}
	return q
}

func termsOf(text string) []string { return append(terms.Analyze(text), terms.Parts(text)...) }

// longestWord is the length in runes at which a word is cut into several, so that text
// with no spaces can be excerpted too.
const longestWord = 120

// Words cuts text at white space, and notes which words match.
func (q Query) Words(text string) []Word {
	var words []Word
	for field := range strings.FieldsSeq(text) {
		for piece := range slices.Chunk([]rune(field), longestWord) {
			w := Word{Text: string(piece)}
			if len(q) > 0 {
				w.Terms = slices.DeleteFunc(termsOf(w.Text), func(term string) bool { return !q[term] })
			}
			words = append(words, w)
		}
	}
	return words
}

// Excerpt returns the stretch of about size runes that holds most of the query's terms,
// with an Ellipsis for what is left out, and whether any is.
func Excerpt(words []Word, size int) (excerpt []Word, cut bool) {
	if fit(words, size) == len(words) {
		return words, false
	}
	start, most := 0, distinctTerms(words[:fit(words, size)])
	for i, w := range words {
		if len(w.Terms) == 0 {
			continue
		}
		from := leadIn(words, i, size/3)
		if held := distinctTerms(words[from : from+fit(words[from:], size)]); held > most {
			start, most = from, held
		}
	}
	end := start + fit(words[start:], size)
	if start > 0 {
		excerpt = append(excerpt, Word{Text: Ellipsis})
	}
	excerpt = append(excerpt, words[start:end]...)
	if end < len(words) {
		excerpt = append(excerpt, Word{Text: Ellipsis})
	}
	return excerpt, true
}

// fit returns how many of the first words make up at most size runes, and at least one.
func fit(words []Word, size int) int {
	for i, w := range words {
		size -= utf8.RuneCountInString(w.Text) + 1
		if size < -1 {
			return max(i, 1)
		}
	}
	return len(words)
}

// leadIn returns where to start so as to show the word at a place: at the start of its
// sentence, or at most size runes before it.
func leadIn(words []Word, place, size int) int {
	for place > 0 {
		before := words[place-1].Text
		size -= utf8.RuneCountInString(before) + 1
		if size < 0 || strings.TrimRight(before, ".!?") != before {
			break
		}
		place--
	}
	return place
}

func distinctTerms(words []Word) int {
	seen := map[string]bool{}
	for _, w := range words {
		for _, term := range w.Terms {
			seen[term] = true
		}
	}
	return len(seen)
}

// marked returns the word with mark applied to all but the punctuation around it.
func (w Word) marked(mark func(string) string) string {
	core := strings.TrimFunc(w.Text, unicode.IsPunct)
	if len(w.Terms) == 0 || core == "" || mark == nil {
		return w.Text
	}
	return strings.Replace(w.Text, core, mark(core), 1)
}
