package tokenizer

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// splitter says how normalised text is cut into words: at spaces, then around
// punctuation, then by Metaspace, each only if it is set.
type splitter struct {
	Spaces, Punctuation bool
	// Marker is what Metaspace puts for a space, and begins a word with.
	Marker  string
	Prepend string // "always", "first" or "never"
	Whole   bool   // Metaspace does not cut
}

// split encodes each word of text. first says that text begins the input.
func (t *Tokenizer) split(e *encoding, text string, first bool) {
	start := 0
	for i, r := range text {
		if !t.Split.Spaces || e.full() {
			break
		}
		space := unicode.IsSpace(r)
		if space || t.Split.Punctuation && isPunctuation(r) {
			t.mark(e, text[start:i], first && start == 0)
			start = i + utf8.RuneLen(r)
			if !space {
				t.mark(e, text[i:start], first && i == 0)
			}
		}
	}
	t.mark(e, text[start:], first && start == 0)
}

func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return '!' <= r && r <= '~' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	}
	return unicode.Is(punctuation, r)
}

// mark is the Metaspace step.
func (t *Tokenizer) mark(e *encoding, text string, first bool) {
	marker := t.Split.Marker
	if text == "" || e.full() {
		return
	}
	if marker == "" {
		t.encodeWord(e, text)
		return
	}
	begins := func(i int) bool { return text[i] == ' ' || text[i] == marker[0] && strings.HasPrefix(text[i:], marker) }
	e.word = e.word[:0]
	if !begins(0) && (t.Split.Prepend == "always" || t.Split.Prepend == "first" && first) {
		e.word = append(e.word, marker...)
	}
	for i := range len(text) {
		if len(e.word) > 0 && !t.Split.Whole && begins(i) {
			t.encodeWord(e, view(e.word))
			if e.word = e.word[:0]; e.full() {
				return
			}
		}
		if text[i] == ' ' {
			e.word = append(e.word, marker...)
		} else {
			e.word = append(e.word, text[i])
		}
	}
	t.encodeWord(e, view(e.word))
}
