package doc

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var (
	colourCode = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	lineEnds   = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// Clean removes the differences that a reader of the text cannot see: it gives
// NFC with plain spaces and line ends, no control characters or colour codes,
// and no space at the end of a line.
func Clean(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colourCode.ReplaceAllString(text, "")
	}
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	text = strings.Map(visible, text)
	if strings.Contains(text, " \n") || strings.Contains(text, "\t\n") {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = strings.TrimRight(line, " \t")
		}
		text = strings.Join(lines, "\n")
	}
	return norm.NFC.String(strings.TrimRight(text, " \t"))
}

func visible(r rune) rune {
	switch {
	case r >= ' ' && r < 0x7f, r == '\n', r == '\t':
		return r
	case unicode.IsSpace(r):
		return ' '
	case unicode.IsControl(r), r == '\ufeff', r == '\u200b', r == '\u00ad':
		return -1
	}
	return r
}

// OneLine cleans text and makes each run of white space one space.
func OneLine(text string) string {
	text = Clean(text)
	if strings.ContainsAny(text, "\n\t") || strings.Contains(text, "  ") {
		return strings.Join(strings.Fields(text), " ")
	}
	return strings.TrimLeft(text, " ")
}

// Shorten cuts text to at most n runes, the last of them an ellipsis.
func Shorten(text string, n int) string {
	runes, last := 0, 0
	for i := range text {
		if runes++; runes > n {
			return text[:last] + "…"
		}
		last = i
	}
	return text
}

// Count writes a number of things: "1 row", "2 rows".
func Count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return strconv.Itoa(n) + " " + thing
}

// Indent is the width of the white space that a line starts with. A tab counts as four.
func Indent(line string) int {
	space := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	return len(space) + 3*strings.Count(space, "\t")
}
