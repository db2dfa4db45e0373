package snippet

import (
	"regexp"

	"github.com/rivo/uniseg"
)

// Wrap lays words out in lines of at most width columns. mark, if not nil, is applied to
// each word that matches. A word that is wider than a line gets one to itself, so that an
// id or a path can still be copied.
func Wrap(words []Word, width int, mark func(string) string) []string {
	var lines []string
	used := 0
	for _, w := range words {
		text := w.marked(mark)
		columns := Width(text)
		if len(lines) == 0 || used+1+columns > width {
			lines = append(lines, text)
			used = columns
			continue
		}
		lines[len(lines)-1] += " " + text
		used += 1 + columns
	}
	return lines
}

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Width returns how many columns text takes on a terminal.
func Width(text string) int { return uniseg.StringWidth(colourCode.ReplaceAllString(text, "")) }
