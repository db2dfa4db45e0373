package lang

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	sentenceEnd = regexp.MustCompile(`[.!?…]+["”»')]*\s+|[。！？]+\s*`)

	// These abbreviations lead up to something, so they never end a sentence.
	leading = Set(`mr mrs ms dr prof st vs approx e.g i.e ул пр пер кв корп стр тел им г т.е т.к`)
	// These end one only if a capital follows.
	trailing = Set(`inc ltd co corp llc jr sr etc dept ave rd u.s u.k a.m p.m руб тыс млн млрд гг др т.д т.п`)
)

// SentenceEnds returns the offset at which each sentence of text ends, after its
// closing mark and the space that follows. A last sentence with nothing after it
// is not listed. A line break alone ends nothing.
func SentenceEnds(text string) []int {
	var ends []int
	for _, mark := range sentenceEnd.FindAllStringIndex(text, -1) {
		if text[mark[0]] != '.' || !abbreviated(text[:mark[0]], text[mark[1]:]) {
			ends = append(ends, mark[1])
		}
	}
	return ends
}

// Sentences cuts text into its sentences, without the space around them.
func Sentences(text string) []string {
	var sentences []string
	start := 0
	for _, end := range append(SentenceEnds(text), len(text)) {
		if sentence := strings.TrimSpace(text[start:end]); sentence != "" {
			sentences = append(sentences, sentence)
		}
		start = end
	}
	return sentences
}

// abbreviated reports whether the full stop between two texts belongs to the word before it.
func abbreviated(before, after string) bool {
	head := strings.TrimRightFunc(before, func(r rune) bool { return !unicode.IsSpace(r) && r != '(' })
	word := before[len(head):]
	isInitial := utf8.RuneCountInString(word) == 1 && Capitalised(word) && word != "I"
	word = strings.ToLower(word)
	return isInitial || leading[word] || trailing[word] && !Capitalised(after)
}
