package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// fold removes the differences that a searcher does not mean. Its result is
// valid UTF-8.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	text = norm.NFKC.String(strings.ToValidUTF8(text, " "))
	return strings.Map(foldRune, norm.NFC.String(cases.Fold().String(text)))
}

// foldRune returns the plain form of r, or -1 to drop it.
func foldRune(r rune) rune {
	switch {
	case r < utf8.RuneSelf || r >= 'а' && r <= 'я':
		return r
	case r == 'ё':
		return 'е'
	case r == '’' || r == 'ʼ':
		return '\''
	case r == '‐':
		return '-'
	case r == '\u200b': // a space of no width
		return ' '
	case r >= 0x0300 && r <= 0x036F, unicode.Is(unicode.Cf, r): // stress marks, soft hyphens
		return -1
	case unicode.Is(unicode.Latin, r):
		if parts := norm.NFD.PropertiesString(string(r)).Decomposition(); parts != nil {
			r, _ = utf8.DecodeRune(parts)
		}
	}
	return r
}
