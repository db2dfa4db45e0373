package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/snippet"
)

// screen is where hits are shown.
type screen struct {
	width  int
	colour bool
}

func screenOf(w io.Writer) screen {
	const usual, narrowest, widest = 100, 30, 120
	s := screen{width: usual}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		s.width = columns
	}
	if f, ok := w.(*os.File); ok && isTerminal(f) {
		s.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		if columns, _, err := term.GetSize(int(f.Fd())); err == nil && columns > 0 {
			s.width = columns
		}
	}
	s.width = min(max(s.width, narrowest), widest)
	return s
}

// The styles, as a terminal's codes.
const (
	bold      = "1"
	faint     = "2"
	highlight = "1;33"
)

func (s screen) styled(style, text string) string {
	if !s.colour {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// hitWriter lays out hits for a person. All that was stored passes through printable
// before any style is added to it.
type hitWriter struct {
	screen
	query snippet.Query
	scope string // which need not be named
	full  bool   // show whole texts
}

const (
	excerptRunes = 170
	margin       = "    "
)

// hit returns a hit's lines: where it is from, its text, and then its particulars.
func (w hitWriter) hit(place int, h engine.Hit) string {
	var lines []string
	if title := titleOf(h.Memory); title != "" {
		lines = w.wrapped(bold, title)
	}
	lines = append(lines, w.text(h.Memory)...)

	notes := particulars(h.Memory, w.scope)
	notes = append(notes, fmt.Sprintf("score %.2f", h.Score))
	if h.Folded > 0 {
		notes = append(notes, plural(h.Folded, "more copy", "more copies"))
	}
	if h.Document != "" {
		source := h.Memory
		source.Document = shortPath(h.Document)
		source.Place.Headings = nil
		notes = append(notes, source.Citation())
	}
	lines = append(lines, w.notes(notes)...)
	if h.Explanation != nil {
		lines = append(lines, w.wrapped(faint, describeParts(h.Explanation))...)
	}
	return fmt.Sprintf("%-*s", len(margin)-1, fmt.Sprint(place, ".")) + " " + strings.Join(lines, "\n"+margin)
}

func (w hitWriter) wrapped(style, text string) []string {
	return w.laidOut(style, snippet.Query(nil).Words(printable(text)))
}

// notes is wrapped for items that are not to be broken.
func (w hitWriter) notes(items []string) []string {
	var words []snippet.Word
	for _, item := range items {
		words = append(words, snippet.Word{Text: strings.Join(strings.Fields(printable(item)), " ") + " "})
	}
	return w.laidOut(faint, words)
}

func (w hitWriter) laidOut(style string, words []snippet.Word) []string {
	lines := snippet.Wrap(words, w.width-len(margin), nil)
	for i, line := range lines {
		lines[i] = w.styled(style, strings.TrimSpace(line))
	}
	return lines
}

// text returns a memory's text, or an excerpt. Without colour, only the matches in an
// excerpt are marked, so that a text which is shown whole can be copied or searched for.
func (w hitWriter) text(m engine.Memory) []string {
	text := printable(strings.TrimSpace(m.Standing()))
	if m.Speaker != "" {
		text = printable(m.Speaker) + ": " + text
	}
	mark := func(word string) string { return w.styled(highlight, word) }
	width := w.width - len(margin)
	if !w.full {
		words, cut := snippet.Excerpt(w.query.Words(withoutHeading(text, m.Place.Headings)), excerptRunes)
		if cut && !w.colour {
			mark = func(word string) string { return "«" + word + "»" }
		}
		return snippet.Wrap(words, width, mark)
	}
	if !w.colour {
		return strings.Split(text, "\n")
	}
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		indentation := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		wrapped := snippet.Wrap(w.query.Words(line), width-len(indentation), mark)
		if len(wrapped) == 0 {
			lines = append(lines, "")
		}
		for _, part := range wrapped {
			lines = append(lines, indentation+part)
		}
	}
	return lines
}

// withoutHeading drops the opening lines that the hit's title already shows.
func withoutHeading(text string, headings []string) string {
	for {
		first, rest, more := strings.Cut(text, "\n")
		if !more || !slices.Contains(headings, strings.Trim(first, "# ")) {
			return text
		}
		text = strings.TrimLeft(rest, "\n")
	}
}

// titleOf names a passage's file and section. For any other memory it is the key, if any.
func titleOf(m engine.Memory) string {
	if m.Document == "" {
		return m.Key
	}
	trail := []string{filepath.Base(cmp.Or(m.Place.URL, m.Document))}
	if m.Place.Sheet != "" {
		trail = append(trail, m.Place.Sheet)
	}
	return strings.Join(append(trail, m.Place.Headings...), " > ")
}

// shortPath gives a path from the working folder, if it lies below that.
func shortPath(path string) string {
	dir, err := os.Getwd()
	if err != nil || dir == filepath.Dir(dir) {
		return path
	}
	if below, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(below) {
		return below
	}
	return path
}
