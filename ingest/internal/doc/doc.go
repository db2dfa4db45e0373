// Package doc is what a reader makes of a file: a stream of blocks, each with its
// place, and what is known of the document as a whole.
package doc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/internal/record"
)

// Shape says how a block may be cut, and whether it may be joined to others.
type Shape uint8

// The shapes.
const (
	Prose   Shape = iota // a paragraph, cut at sentences
	Code                 // cut at lines
	Heading              // joined to what follows it
	Row                  // a memory of its own
	Message              // a memory of its own
)

// Block is a run of text with one place. A chunk has the same form.
type Block struct {
	Text  string
	Shape Shape
	Place record.Place
	At    time.Time
	// OwnDate keeps the document's date off a block whose own is missing: a row
	// that has lost its date did not happen on the day of the export.
	OwnDate          bool
	Speaker, Session string
	Meta             []record.Field
	Tags             []string // beside those of the document
}

// Origin is where a document's date was found. A later one overrides an earlier.
type Origin int

// The origins.
const (
	Properties Origin = iota + 1
	Stated            // in its text, as a letter or a statement does
	Title
	FileName
	FrontMatter
)

const (
	maxText     = 1 << 20 // bytes of a block
	maxHeading  = 120     // runes of a heading in the trail; the text keeps them all
	maxMessages = 20      // warnings, and notes, for one document
)

// Writer receives a document from its reader. It cleans each block, gives it
// its heading trail and date, and passes it on.
type Writer struct {
	Emit  func(Block) error
	Style cell.Style
	Now   time.Time
	// NoHeader is the user's word that tables start with data.
	NoHeader bool
	// Foresee, if set, can refuse a document by the chunks and the entries of metadata that a
	// reader's first pass has counted so far, before any block is written.
	Foresee func(chunks, fields int) error

	// A reader sets these before its first block.
	Meta []record.Field
	Tags []string

	// PartDate is the date of the files inside this one that give none of their own.
	PartDate time.Time

	Warnings []string // what may need the user's attention
	Notes    []string // how the file was read

	date   time.Time
	origin Origin
	trail  []section
	titles []string // of the trail; replaced and never changed, so blocks share it
}

type section struct {
	level int
	title string
	date  time.Time
}

// Expect tells the writer how much a first pass has counted so far.
func (w *Writer) Expect(chunks, fields int) error {
	if w.Foresee == nil {
		return nil
	}
	return w.Foresee(chunks, fields)
}

// Warn records something that was left out or may have been misread.
func (w *Writer) Warn(format string, args ...any) { w.Warnings = say(w.Warnings, format, args) }

// Note records a choice that was made in reading.
func (w *Writer) Note(format string, args ...any) { w.Notes = say(w.Notes, format, args) }

func say(said []string, format string, args []any) []string {
	if len(said) > maxMessages {
		return said
	}
	message := fmt.Sprintf(format, args...)
	switch {
	case slices.Contains(said, message):
		return said
	case len(said) == maxMessages:
		message = "and more of the kind"
	}
	return append(said, message)
}

// Soon is how far ahead a local time can seem when it is read as UTC.
const Soon = 15 * time.Hour

// Date offers a date for the whole document. A date to come is not when the
// document was written, and would keep it out of recall until then.
func (w *Writer) Date(t time.Time, from Origin) {
	if t.After(w.Now) && t.Before(w.Now.Add(Soon)) {
		t = w.Now
	}
	if w.past(t) && from > w.origin {
		w.date, w.origin = t, from
	}
}

// FileDate is the best date that has been offered for the document, or the zero time.
func (w *Writer) FileDate() time.Time { return w.date }

func (w *Writer) past(t time.Time) bool { return t.Year() > 1 && !t.After(w.Now) }

// DateIn offers the date that is written somewhere in text, if there is one.
func (w *Writer) DateIn(text string, from Origin) { w.Date(w.find(text), from) }

func (w *Writer) find(text string) time.Time {
	date, ok := cell.FindDate(text)
	if !ok {
		return time.Time{}
	}
	return w.Resolve(date, text)
}

// Resolve returns the time of a date that stands alone in text. If that depends
// on an order which nobody has given, it warns and returns the zero time.
func (w *Writer) Resolve(date cell.Date, text string) time.Time {
	t, ok := date.Time(cmp.Or(w.Style.Order, date.Custom()))
	if !ok {
		w.Warn("day and month are ambiguous in %q, so it gives no date; choose with Options.DateOrder dmy or mdy", Shorten(text, 60))
	}
	return t
}

// Enter starts a section, and ends those of its level and deeper.
func (w *Writer) Enter(level int, title string) {
	for len(w.trail) > 0 && w.trail[len(w.trail)-1].level >= level {
		w.trail = w.trail[:len(w.trail)-1]
	}
	if title = Shorten(OneLine(title), maxHeading); title != "" {
		s := section{level: level, title: title}
		if w.origin <= Title {
			s.date = w.find(title)
		}
		w.trail = append(w.trail, s)
	}
	w.titles = nil
	for _, s := range w.trail {
		w.titles = append(w.titles, s.title)
	}
	w.titles = slices.Clip(slices.Compact(w.titles))
}

// Heading starts a section and adds its title as text, since the trail may
// shorten it and a section may have nothing else.
func (w *Writer) Heading(level int, title string) error {
	w.Enter(level, title)
	return w.Add(Block{Text: OneLine(title), Shape: Heading})
}

// Add passes on a block, unless it is blank.
func (w *Writer) Add(b Block) error {
	if len(b.Text) > maxText {
		return w.addInPieces(b)
	}
	text := Clean(b.Text)
	if kept := withoutBlobs(text); kept != text {
		w.Note("encoded data, such as a picture in base64, is left out")
		text = kept
	}
	b.Text = strings.TrimLeft(text, "\n")
	skipped := len(text) - len(b.Text)
	if b.Text = strings.TrimRight(b.Text, "\n"); b.Text == "" {
		return nil
	}
	if b.Place.FirstLine > 0 && b.Place.LastLine == 0 {
		b.Place.FirstLine += skipped
		b.Place.LastLine = b.Place.FirstLine + strings.Count(b.Text, "\n")
	}
	b.Place.Headings = w.titles
	b.Speaker, b.Session = Shorten(OneLine(b.Speaker), 60), Shorten(OneLine(b.Session), 100)
	if b.At.IsZero() && !b.OwnDate {
		b.At = w.current()
	}
	return w.Emit(b)
}

// addInPieces bounds the memory that cleaning and cutting a block takes.
func (w *Writer) addInPieces(b Block) error {
	for rest := b.Text; rest != ""; rest = rest[len(b.Text):] {
		end := min(len(rest), maxText)
		if space := strings.LastIndexAny(rest[:end], " \n"); end < len(rest) && space > end/2 {
			end = space + 1
		}
		for end < len(rest) && end > maxText/2 && !utf8.RuneStart(rest[end]) {
			end--
		}
		b.Text = rest[:end]
		if err := w.Add(b); err != nil {
			return err
		}
		b.Meta = WithoutNumbers(b.Meta)
	}
	return nil
}

// WithoutNumbers is the metadata for the rest of a long row, which must not add its amounts again.
func WithoutNumbers(meta []record.Field) []record.Field {
	return slices.DeleteFunc(slices.Clone(meta), func(f record.Field) bool { return f.Type == record.NumberField })
}

// current is the date of the section that is being read.
func (w *Writer) current() time.Time {
	if w.origin <= Title {
		for _, s := range slices.Backward(w.trail) {
			if w.past(s.date) {
				return s.date
			}
		}
	}
	return w.date
}

// Skip is the error for a file that is left out by design. It says why.
type Skip string

func (s Skip) Error() string { return string(s) }
