package pdf

import (
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

var (
	// PDFium marks a hyphen at the end of a line with one of these two.
	brokenWord = regexp.MustCompile(`(\pL*)[\x02\x{fffe}]\s*(\pL*)`)
	compound   = regexp.MustCompile(`\pL+-\pL+`)
	plainText  = strings.NewReplacer("\r\n", "\n", "ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl", "ﬅ", "st", "ﬆ", "st")
)

// mend spells out ligatures and joins words that a line end broke. The hyphen
// stays before a capital or a digit, and in a word that has it elsewhere too.
func mend(pages []string) {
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

// parseDate reads a PDF date, D:20240131120000+01'00', of which the day is enough.
func parseDate(text string) time.Time {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "D:"), "'", "")
	for _, layout := range []string{"20060102150405-0700", "20060102150405", "20060102"} {
		if t, err := time.Parse(layout, text[:min(len(text), len(layout))]); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}
