// Package terms turns text into the terms that keyword search matches.
//
// Text is folded (NFKC, case, Latin accents, ё to е) and cut at Unicode word
// breaks. Latin words are stemmed as English and Cyrillic ones as Russian.
// Scripts written without spaces give every character and every overlapping
// pair. An identifier gives one whole, unstemmed term as well as its parts.
package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
)

// Version names the analyser and its stemmers. It must change whenever some
// record would get other terms, since saved indexes hold the old ones.
const Version = "2+snowballstem-0.9.0"

// MaxBytes is the longest term; a longer one is cut.
const MaxBytes = 128

// Analyze returns the terms of text, in order and with repeats. They may share
// memory with text.
func Analyze(text string) []string {
	text = fold(text)
	out := make([]string, 0, len(text)/5+1)
	for text != "" {
		var run string
		run, text = cutAt(text, unspaced)
		out = appendWords(out, run)
		run, text = cutAt(text, func(r rune) bool { return !unspaced(r) })
		out = appendPairs(out, run)
	}
	return out
}

// cutAt splits text before the first rune that satisfies stop.
func cutAt(text string, stop func(rune) bool) (before, rest string) {
	if i := strings.IndexFunc(text, stop); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

// unspaced reports whether r is of a script whose words are not set apart.
// Korean is among them because its particles attach to the noun.
func unspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || !unicode.IsPunct(r) && unicode.In(r,
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// appendPairs adds each character of run, and each with its predecessor.
func appendPairs(out []string, run string) []string {
	previous := -1
	for i, r := range run {
		end := i + utf8.RuneLen(r)
		if previous >= 0 {
			out = append(out, run[previous:end])
		}
		out = append(out, run[i:end])
		previous = i
	}
	return out
}

// appendWords cuts text at word breaks. Words that a single joiner links, as
// in txn-98765, are kept together as a compound.
func appendWords(out []string, text string) []string {
	start, end := 0, 0 // the compound in hand
	joined := false    // a joiner follows it
	for segments := words.FromString(text); segments.Next(); {
		segment := segments.Value()
		first, size := utf8.DecodeRuneInString(segment)
		if segment == "s" && start < end && text[end:segments.Start()] == "'" {
			continue // a possessive, which breaks away from a digit
		}
		if wordRune(first) || first == '_' {
			if !joined {
				out = appendCompound(out, text[start:end])
				start = segments.Start()
			}
			end, joined = segments.End(), false
			continue
		}
		joined = start < end && segments.Start() == end && len(segment) == 1 && joiner(first)
		if first >= 0x2600 && first != utf8.RuneError && unicode.Is(unicode.So, first) { // emoji, without modifiers
			out = append(appendCompound(out, text[start:end]), segment[:size])
			start = end
		}
	}
	return appendCompound(out, text[start:end])
}

func appendCompound(out []string, compound string) []string {
	compound = strings.Trim(strings.TrimSuffix(compound, "'s"), "_")
	switch {
	case compound == "":
		return out
	case !strings.ContainsFunc(compound, joiner):
		return append(out, stem(clip(compound)))
	case initials(compound):
		return append(out, clip(strings.ReplaceAll(compound, ".", "")))
	case decimal(compound):
		return append(out, clip(compound))
	case IsIdentifier(compound):
		out = append(out, clip(compound))
	}
	for part := range strings.FieldsFuncSeq(compound, joiner) {
		out = append(out, stem(clip(part)))
	}
	return out
}

func wordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

func joiner(r rune) bool {
	return r == '-' || r == '_' || r == '.' || r == '@' || r == '/' || r == ':' || r == '+'
}

// clip cuts term to MaxBytes, between runes.
func clip(term string) string {
	if len(term) <= MaxBytes {
		return term
	}
	end := MaxBytes
	for !utf8.RuneStart(term[end]) {
		end--
	}
	return term[:end]
}
