package chunk

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"

	"github.com/memstone/memstone/ingest/internal/doc"
)

// border is a kind of place to cut, best first.
type border uint8

const (
	paragraph border = iota
	member           // of a declaration in code, and then of that member, and so on
	innerMember
	stanza
	sentence
	line
	word
	letter
)

// measure turns blocks into units that each fit a passage. It works a kind of
// border at a time, so that a batch takes a few calls of Count however many
// blocks it has.
func (c *Chunker) measure(blocks []doc.Block) ([]unit, error) {
	units, err := c.whole(blocks)
	for by := member; err == nil; by = min(by+1, letter) {
		if err = c.count(units); err != nil || !slices.ContainsFunc(units, unit.tooLong) {
			break
		}
		finer := make([]unit, 0, 2*len(units))
		for _, u := range units {
			if u.tooLong() {
				finer = append(finer, u.split(by)...)
			} else {
				finer = append(finer, u)
			}
		}
		units = finer
	}
	return units, err
}

func (u unit) tooLong() bool { return u.tokens > u.from.room && utf8.RuneCountInString(u.text) > 1 }

// whole makes a unit of each block, and works out the room under its headings.
func (c *Chunker) whole(blocks []doc.Block) ([]unit, error) {
	var units []unit
	var trails []string
	for _, b := range blocks {
		u := unit{from: &source{Block: b, room: 1}, text: b.Text, gap: "\n\n"}
		if alone(b.Shape) && len(b.Text) <= WholeBytes {
			u.tokens = 1
		} else if trail := trailOf(b); len(trails) == 0 || trail != trails[len(trails)-1] {
			trails = append(trails, trail)
		}
		units = append(units, u)
	}
	counts, err := c.tokensOf(trails)
	if err != nil {
		return nil, err
	}
	for _, u := range units {
		if u.tokens > 0 {
			continue
		}
		if trailOf(u.from.Block) != trails[0] {
			trails, counts = trails[1:], counts[1:]
		}
		if err := c.makeRoom(u.from, counts[0]); err != nil {
			return nil, err
		}
	}
	return units, nil
}

func trailOf(b doc.Block) string { return b.Speaker + strings.Join(b.Place.Headings, "\n") }

// makeRoom gives s what its trail of so many tokens leaves of the window. A trail
// may take half, and loses its outer headings until it does.
func (c *Chunker) makeRoom(s *source, trail int) error {
	for trail > c.Window/2 && len(s.Place.Headings) > 0 {
		s.Place.Headings = s.Place.Headings[1:]
		counts, err := c.tokensOf([]string{trailOf(s.Block)})
		if err != nil {
			return err
		}
		trail = counts[0]
	}
	// A tenth is kept back, as the count of a text is not quite the sum of its parts'.
	s.room = max(1, min(c.Target, c.Window*9/10-trail))
	return nil
}

func (c *Chunker) tokensOf(texts []string) ([]int, error) {
	if !slices.ContainsFunc(texts, func(s string) bool { return s != "" }) {
		return make([]int, len(texts)), nil
	}
	counts, err := c.Count(texts)
	if err == nil && len(counts) != len(texts) {
		err = fmt.Errorf("got %d token counts for %d texts", len(counts), len(texts))
	}
	return counts, err
}

// count fills in the units' tokens. Text that is surely too long is not sent.
func (c *Chunker) count(units []unit) error {
	var texts []string
	var asked []*unit
	for i := range units {
		switch u := &units[i]; {
		case u.tokens > 0:
		case len(u.text) > bytesPerToken*u.from.room:
			u.tokens = len(u.text) / 3
		default:
			texts, asked = append(texts, u.text), append(asked, u)
		}
	}
	counts, err := c.tokensOf(texts)
	if err != nil {
		return err
	}
	for i, u := range asked {
		u.tokens = max(counts[i], 1+(len(u.text)-1)/bytesPerToken)
	}
	return nil
}

// split cuts u at borders of one kind.
func (u unit) split(by border) []unit {
	var starts []int
	switch {
	case by < sentence && u.from.Shape == doc.Code:
		starts = outermostStarts(u.text)
	case by == sentence && u.from.Shape != doc.Code:
		starts = sentenceStarts(u.text)
	case by == line:
		starts = lineStarts(u.text)
	case by >= word:
		starts = evenStarts(u.text, 1+4*u.tokens/u.from.room, by == word)
	}
	var parts []unit
	next, from := u, 0
	next.tokens = 0
	for _, start := range append(starts, len(u.text)) {
		piece := u.text[from:start]
		if next.text = strings.TrimRightFunc(piece, unicode.IsSpace); next.text == "" {
			continue // white space stays with what follows
		}
		parts = append(parts, next)
		next.gap, next.border, from = piece[len(next.text):], by, start
		next.line += strings.Count(piece, "\n")
	}
	if len(parts) == 1 && len(parts[0].text) == len(u.text) {
		return []unit{u}
	}
	return parts
}

var listItem = regexp.MustCompile(`^\s*(?:[-*+•]|\d{1,3}[.)])\s`)

// sentenceStarts finds sentences and list items. Unicode's rules end a sentence
// at every line end, so lines that were only wrapped are joined first.
func sentenceStarts(text string) []int {
	joined := []byte(text)
	for _, start := range lineStarts(text) {
		if !listItem.MatchString(text[start:min(start+24, len(text))]) {
			joined[start-1] = ' '
		}
	}
	var starts []int
	for found := sentences.FromBytes(joined); found.Next(); {
		start := found.Start()
		before, _ := utf8.DecodeLastRuneInString(text[:start])
		// The rules also cut inside a URL, and between an item's number and its text.
		numbered := len(starts) > 0 && start-starts[len(starts)-1] < 8 || start < 8
		if !numbered && (unicode.IsSpace(before) || before > unicode.MaxLatin1) {
			starts = append(starts, start)
		}
	}
	return starts
}

// outermostStarts finds the least indented of the lines of code that follow a blank one.
func outermostStarts(text string) []int {
	var starts []int
	least := math.MaxInt
	for _, start := range lineStarts(text) {
		if start < 2 || start == len(text) || text[start-2] != '\n' || text[start] == '\n' {
			continue
		}
		indent := doc.Indent(text[start:])
		if strings.IndexAny(strings.TrimLeft(text[start:min(len(text), start+indent+1)], " \t"), "})]") == 0 {
			continue
		}
		if indent < least {
			starts, least = nil, indent
		}
		if indent == least {
			starts = append(starts, start)
		}
	}
	return starts
}

func lineStarts(text string) []int {
	var starts []int
	for i := range len(text) {
		if text[i] == '\n' {
			starts = append(starts, i+1)
		}
	}
	return starts
}

// evenStarts cuts text into about n parts, after spaces or between any letters.
func evenStarts(text string, n int, atSpaces bool) []int {
	var starts []int
	step := max(1, len(text)/n)
	next := step
	for i := range text {
		if i >= next && (!atSpaces || text[i-1] == ' ' && text[i] != ' ') {
			starts, next = append(starts, i), i+step
		}
	}
	return starts
}
