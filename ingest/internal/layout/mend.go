package layout

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// PDFium marks a hyphen at the end of a line with one of these two.
	brokenWord = regexp.MustCompile(`(\pL*)[\x02\x{fffe}]\s*(\pL*)`)
	compound   = regexp.MustCompile(`\pL+-\pL+`)
	plainText  = strings.NewReplacer("\r\n", "\n", "ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl", "ﬅ", "st", "ﬆ", "st")
)

// Mend spells out ligatures and joins words that a line end broke. The hyphen
// stays before a capital or a digit, and in a word that has it elsewhere too.
func Mend(pages []string) {
	hyphenated := map[string]bool{}
	for i, page := range pages {
		pages[i] = plainText.Replace(page)
		for _, word := range compound.FindAllString(pages[i], -1) {
			hyphenated[strings.ToLower(word)] = true
		}
	}
	for i, page := range pages {
		pages[i] = brokenWord.ReplaceAllStringFunc(page, func(broken string) string {
			m := brokenWord.FindStringSubmatch(broken)
			last, _ := utf8.DecodeLastRuneInString(m[1])
			next, _ := utf8.DecodeRuneInString(m[2])
			if with := m[1] + "-" + m[2]; m[1] == "" || m[2] == "" || unicode.IsLower(last) != unicode.IsLower(next) || hyphenated[strings.ToLower(with)] {
				return with
			}
			return m[1] + m[2]
		})
	}
}

// Plain is Mend for the text of a table's cell, where a hyphen at a line's end is
// mostly the text's own.
func Plain(text string) string { return lineEndHyphen.Replace(plainText.Replace(text)) }

var lineEndHyphen = strings.NewReplacer("\x02 ", "-", "\ufffe ", "-", "\x02", "-", "\ufffe", "-")
