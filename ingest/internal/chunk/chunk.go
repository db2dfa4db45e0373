// Package chunk cuts a document's blocks into passages that fit a model.
package chunk

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/memstone/memstone/ingest/internal/doc"
)

const (
	// WholeBytes is the size up to which a row or a message stays one memory. The
	// engine gives a long one a vector per window, so all of it is still found.
	WholeBytes = 4 << 10

	batchBytes    = 64 << 10 // of text for one call of Count
	bytesPerToken = 24       // at most: a tokenizer may call a megabyte one unknown word
)

// Chunker joins and cuts blocks. Each passage is a run of the document's text,
// and together they hold all of it, in order.
type Chunker struct {
	Count  func(texts []string) ([]int, error) // tokens
	Window int                                 // tokens that a passage and its headings never exceed
	Target int                                 // tokens that a passage's own text does not exceed
	Emit   func(doc.Block) error

	blocks []doc.Block // not yet counted
	bytes  int
	open   []unit // counted, and waiting for the end of their passage
	tokens int    // in open
}

// unit is a piece of a block that is not cut further.
type unit struct {
	from   *source
	text   string
	gap    string // the white space before it
	border border // what lies between it and the unit before
	line   int    // of its start, counted from the block's
	tokens int    // 0 until counted
}

// source is a block with the room that its headings leave.
type source struct {
	doc.Block
	room    int
	started bool // a passage has been made of it
}

// Add takes the next block.
func (c *Chunker) Add(b doc.Block) error {
	c.blocks = append(c.blocks, b)
	if c.bytes += len(b.Text); c.bytes < batchBytes {
		return nil
	}
	return c.drain()
}

// Close emits what is left.
func (c *Chunker) Close() error {
	if err := c.drain(); err != nil {
		return err
	}
	return c.emit(len(c.open))
}

func (c *Chunker) drain() error {
	units, err := c.measure(c.blocks)
	c.blocks, c.bytes = c.blocks[:0], 0
	for i := 0; err == nil && i < len(units); i++ {
		err = c.place(units[i])
	}
	return err
}

func alone(s doc.Shape) bool { return s == doc.Row || s == doc.Message }

// place adds u to the open passage, after ending that if u does not belong or fit.
func (c *Chunker) place(u unit) error {
	if n := len(c.open); n > 0 && !joins(c.open[n-1].from, u.from) {
		if err := c.emit(n); err != nil {
			return err
		}
	}
	for len(c.open) > 0 && c.tokens+u.tokens > u.from.room {
		if err := c.emit(c.bestCut(u)); err != nil {
			return err
		}
	}
	c.open, c.tokens = append(c.open, u), c.tokens+u.tokens
	return nil
}

// joins reports whether text of a, and of b after it, may share a passage.
func joins(a, b *source) bool {
	switch {
	case a == b:
		return true
	case alone(a.Shape) || alone(b.Shape) || a.Place.Page != b.Place.Page || a.Place.Sheet != b.Place.Sheet:
		return false
	case a.Shape == doc.Heading:
		return true
	}
	return b.Shape != doc.Heading && a.At.Equal(b.At) && slices.Equal(a.Place.Headings, b.Place.Headings)
}

// bestCut says how many of the open units make the next passage: it ends at the
// strongest border past its first two fifths. Among equal borders a hash of the
// text chooses, not the distance from the start. So after an edit the cuts soon
// fall where they did before, and the passages that follow keep their vectors.
func (c *Chunker) bestCut(next unit) int {
	best, bestRank, tokens := len(c.open), uint64(0), 0
	for i, u := range c.open {
		if tokens += u.tokens; tokens*5 < next.from.room*2 || u.from.Shape == doc.Heading {
			continue
		}
		after := next
		if i+1 < len(c.open) {
			after = c.open[i+1]
		}
		if rank := uint64(letter-after.border)<<56 | xxhash.Sum64String(u.text)>>8; rank >= bestRank {
			best, bestRank = i+1, rank
		}
	}
	return best
}

// emit makes a passage of the first n open units.
func (c *Chunker) emit(n int) error {
	if n == 0 {
		return nil
	}
	first, last := c.open[0], c.open[n-1]
	var text strings.Builder
	for i, u := range c.open[:n] {
		if i > 0 {
			text.WriteString(u.gap)
		}
		text.WriteString(u.text)
		c.tokens -= u.tokens
	}
	b := last.from.Block // not the first, which may be the heading of an outer section
	b.Text = text.String()
	if !alone(b.Shape) && b.Place.FirstLine > 0 {
		b.Place.LastLine = b.Place.FirstLine + last.line + strings.Count(last.text, "\n")
		b.Place.FirstLine = first.from.Place.FirstLine + first.line
	}
	if last.from.started {
		b.Meta = doc.WithoutNumbers(b.Meta)
	}
	last.from.started = true
	c.open = slices.Delete(c.open, 0, n)
	return c.Emit(b)
}
