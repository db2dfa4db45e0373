package tokenizer

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// added is a token that is cut out of the text whole, such as [SEP].
type added struct {
	ID         int32  `json:"id"`
	Content    string `json:"content"`
	SingleWord bool   `json:"single_word"`
	LStrip     bool   `json:"lstrip"`
	RStrip     bool   `json:"rstrip"`
	Normalized bool   `json:"normalized"`
}

type addedTokens struct {
	tokens []added
	trie   trie // to positions in tokens
	begins [256]bool
}

func (t *Tokenizer) prepareAdded() {
	entries := map[*addedTokens][]entry{&t.raw: nil, &t.normalized: nil}
	for i, token := range t.Added {
		set, text := &t.raw, token.Content
		if token.Normalized {
			set, text = &t.normalized, t.normalize(new(encoding), text)
		}
		if text != "" {
			entries[set], set.begins[text[0]] = append(entries[set], entry{text, int32(i)}), true
		}
	}
	for set, entries := range entries {
		set.tokens, set.trie = t.Added, newTrie(entries)
	}
}

// split gives e the added tokens in text, leftmost and longest first, and calls
// between with each non-empty span around them.
func (a *addedTokens) split(e *encoding, text string, between func(span string)) {
	done := 0
	for at := 0; at < len(text); at++ {
		if !a.begins[text[at]] {
			continue
		}
		i, length := a.trie.longest(rootNode, text[at:])
		if length == 0 {
			continue
		}
		token, start, end := &a.tokens[i], at, at+length
		at = end - 1
		if token.SingleWord && touchesWord(text[:start], text[end:]) {
			continue
		}
		span := text[min(done, start):start]
		if token.LStrip {
			span = strings.TrimRightFunc(span, unicode.IsSpace)
		}
		if span != "" {
			between(span)
		}
		if e.full() {
			return
		}
		e.ids, done = append(e.ids, token.ID), max(done, end)
		if token.RStrip {
			done = len(text) - len(strings.TrimLeftFunc(text[done:], unicode.IsSpace))
		}
	}
	if done < len(text) {
		between(text[done:])
	}
}

func touchesWord(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	word := []*unicode.RangeTable{unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc, unicode.Other_Alphabetic, unicode.Join_Control}
	return unicode.In(last, word...) || unicode.In(first, word...)
}
