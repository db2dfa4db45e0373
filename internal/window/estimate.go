package window

import "unicode"

// The share of a token that one character takes, in twelfths. Subword
// vocabularies are richest in Latin script and poorest in ideographs.
const (
	whole       = 12
	latinShare  = 2
	letterShare = 3
	digitShare  = 4
	denseShare  = 10
)

// Estimate guesses the length of text in tokens, for a model whose tokenizer is
// not at hand. On prose and code it is within about a third of real tokenizers.
func Estimate(text string) int {
	tokens, word := 0, 0 // word is in twelfths
	for _, r := range text {
		if s := share(r); s > 0 {
			word += s
			continue
		}
		tokens += (word + whole - 1) / whole
		word = 0
		if !unicode.IsSpace(r) {
			tokens++
		}
	}
	return tokens + (word+whole-1)/whole
}

// share returns 0 for a character that is not part of a word.
func share(r rune) int {
	switch {
	case unicode.IsDigit(r):
		return digitShare
	case !unicode.IsLetter(r) && !unicode.IsMark(r):
		return 0
	case r <= unicode.MaxASCII:
		return latinShare
	case r >= 0x2E80: // Chinese, Japanese and Korean
		return denseShare
	}
	return letterShare
}
