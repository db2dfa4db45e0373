// Package window cuts a memory's text into the pieces that each get a vector.
package window

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"
)

const (
	// shortText is the length in tokens up to which a text has one vector.
	shortText = 96
	// pieceTokens is the length that sentences are gathered up to. One vector of
	// many sentences says little about any of them.
	pieceTokens = 48
	// bytesPerToken bounds what is handed to the counter at once, which keeps
	// the work linear on text that has no sentences.
	bytesPerToken = 16
)

// Split returns the pieces of text that each get a vector. None is longer than
// window tokens by count, and together they hold all of the text. A short text
// is its own only piece, and a longer one gives its sentences in small groups.
// The last stands alone: it is often the conclusion, or what was just added.
//
// The whole of a longer text gets no vector. That would double the model's work,
// and the mean of its pieces' vectors serves as well.
func Split(text string, window int, count func(string) int) []string {
	s := splitter{limit: min(max(window, 1), shortText), count: count}
	if fits(text, s.limit, count) {
		return []string{text}
	}
	start, last, group := 0, 0, 0
	for all := sentences.FromString(text); all.Next(); {
		n := count(strings.TrimSpace(all.Value()))
		if group > 0 && group+n > pieceTokens {
			s.add(text[start:all.Start()])
			start, group = all.Start(), 0
		}
		if group += n; n > 0 {
			last = all.Start()
		}
	}
	s.add(text[start:last])
	s.add(text[last:])
	if len(s.pieces) == 0 { // nothing but white space
		return []string{" "}
	}
	return s.pieces
}

func fits(text string, limit int, count func(string) int) bool {
	return len(text) <= limit*bytesPerToken && count(text) <= limit
}

type splitter struct {
	pieces []string
	limit  int
	count  func(string) int
}

// add appends text, halved as often as it takes to fit the limit.
func (s *splitter) add(text string) {
	text = strings.TrimSpace(text)
	if text == "" {
		return
	}
	if cut := middle(text); cut > 0 && !fits(text, s.limit, s.count) {
		s.add(text[:cut])
		s.add(text[cut:])
		return
	}
	s.pieces = append(s.pieces, text)
}

// middle returns where to halve text: at a space near its middle, or else
// between runes. It is 0 for a single rune.
func middle(text string) int {
	const reach = 64 // bytes in which to look for a space
	half := len(text) / 2
	for half > 0 && !utf8.RuneStart(text[half]) {
		half--
	}
	if half == 0 {
		_, size := utf8.DecodeRuneInString(text)
		return size % len(text)
	}
	if i := strings.IndexFunc(text[half:min(len(text), half+reach)], unicode.IsSpace); i >= 0 {
		return half + i
	}
	from := max(0, half-reach)
	if i := strings.LastIndexFunc(text[from:half], unicode.IsSpace); i >= 0 {
		return from + i
	}
	return half
}
