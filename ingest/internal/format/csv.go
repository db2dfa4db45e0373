package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/memstone/memstone/ingest/internal/table"
	"github.com/memstone/memstone/internal/record"
)

// encoding/csv either refuses the stray quotes that real exports have or, told
// to be lazy, silently swallows the rest of the file after an unclosed one.

const (
	maxQuoted  = 4 << 20 // a field that goes on longer has lost its closing quote
	maxColumns = 16384   // as in a spreadsheet
)

// separators are in the order that breaks a tie: a comma is the likeliest to be
// part of a value.
var separators = []byte{'\t', ';', '|', ','}

type dialect struct {
	separator byte
	unquoted  bool // quotes are ordinary characters
}

type unclosedQuote int

func (line unclosedQuote) Error() string {
	return fmt.Sprintf("the quote that opens a field on line %d is never closed: the file is truncated, or a quote in a value must be doubled", int(line))
}

func (in *Input) csv() error {
	var sample []byte
	err := in.decoded(func(r io.Reader) (err error) {
		sample, err = io.ReadAll(io.LimitReader(r, maxBlock))
		return err
	})
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(sample)) == 0 && len(sample) < maxBlock {
		return nil
	}
	d, _ := findDialect(string(sample))
	var opts table.Options
	switch d.separator {
	case ',':
		opts.Decimal = '.'
	case 0:
		in.w.Note("no comma, semicolon, tab or bar separates its fields, so it is read as one column")
	}
	rows := func(yield func(table.Row) error) error {
		return in.decoded(func(r io.Reader) error { return d.read(r, yield) })
	}
	// Tab-separated files often have no quoting at all.
	if d.separator == '\t' && errors.As(rows(func(table.Row) error { return nil }), new(unclosedQuote)) {
		d.unquoted = true
	}
	return table.Grid(in.w, rows, opts)
}

// findDialect picks the separator that splits the most lines into as many fields
// as another line has, and returns the share of such lines.
func findDialect(sample string) (dialect, float64) {
	if hint, ok := separatorHint(sample); ok {
		return dialect{separator: hint}, 1
	}
	best, bestShare := dialect{}, 0.0 // no separator: a single column
	for _, separator := range separators {
		d, rows, even := dialect{separator: separator}, 0, 0
		widths := map[int]int{}
		count := func(r table.Row) error { rows++; widths[r.Width]++; return nil }
		if d.read(strings.NewReader(sample), count) != nil && rows < 2 {
			_ = dialect{separator, true}.read(strings.NewReader(sample), count) // the real reading reports faults
		}
		split := rows - widths[1]
		for width, n := range widths {
			if width > 1 && n > 1 {
				even += n
			}
		}
		if share := (float64(even) + float64(split-even)*0.6) / float64(max(rows, 1)); share > max(bestShare, 0.25) {
			best, bestShare = d, share
		}
	}
	return best, bestShare
}

// separatorHint reads the line "sep=;" that tells Excel the separator.
func separatorHint(text string) (byte, bool) {
	first, _, _ := strings.Cut(text, "\n")
	if first = strings.Trim(first, `"`); len(first) == 5 && strings.EqualFold(first[:4], "sep=") {
		return first[4], true
	}
	return 0, false
}

// looksTabular reports whether text with no name is a table beyond much doubt.
func looksTabular(head string) bool {
	head = head[:strings.LastIndexByte(head, '\n')+1]
	d, share := findDialect(head)
	first, _, _ := strings.Cut(head, "\n")
	names := strings.Split(first, string(d.separator))
	prose := slices.ContainsFunc(names, func(name string) bool {
		return len(strings.Fields(name)) > 4 || name == "" || name[0] == ' '
	})
	return share == 1 && !prose && len(names) > 1 && strings.Count(head, "\n") > 1
}

func (d dialect) read(r io.Reader, yield func(table.Row) error) error {
	s := csvScanner{dialect: d, lines: wholeLines(r, maxLine)}
	for number := 1; s.scan(); number++ {
		if _, hint := separatorHint(s.rest); hint && number == 1 || isFence(s.rest) || strings.TrimSpace(s.rest) == "" {
			continue
		}
		row := table.Row{Place: record.Place{Row: number, FirstLine: s.line}}
		for more := true; more; row.Width++ {
			text, err := s.field()
			if err != nil {
				return err
			}
			if row.Width == maxColumns {
				return fmt.Errorf("line %d is past the limit of %d columns", s.line, maxColumns)
			}
			row.Cells = append(row.Cells, table.Cell{Column: row.Width, Text: unformula(text)})
			if more = s.rest != ""; more {
				s.rest = s.rest[1:]
			}
		}
		row.Place.LastLine = s.line
		if err := yield(row); err != nil {
			return err
		}
	}
	return lineError(s.lines, maxLine)
}

// unformula unwraps ="007", which keeps Excel from dropping the zeros.
func unformula(text string) string {
	if len(text) > 3 && strings.HasPrefix(text, `="`) && strings.HasSuffix(text, `"`) {
		return text[2 : len(text)-1]
	}
	return text
}

// isFence recognises the lines around data that was copied from a chat.
func isFence(text string) bool {
	return strings.HasPrefix(text, "```") && len(text) < 12 && !strings.ContainsAny(text, ",;\t|")
}

func wholeLines(r io.Reader, limit int) *bufio.Scanner {
	lines := bufio.NewScanner(filling{r})
	lines.Buffer(nil, limit)
	return lines
}

// filling reads until the buffer is full. A scanner searches a line from its start after every
// read, so short reads would take time by the square of the line's length.
type filling struct{ io.Reader }

func (f filling) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var m int
		m, err = f.Reader.Read(p[n:])
		n += m
	}
	return n, err
}

func lineError(lines *bufio.Scanner, limit int64) error {
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return tooLarge("a line", limit)
	}
	return lines.Err()
}

type csvScanner struct {
	dialect
	lines *bufio.Scanner
	line  int
	rest  string // of the line
}

func (s *csvScanner) scan() bool {
	ok := s.lines.Scan()
	s.rest = s.lines.Text()
	s.line++
	return ok
}

// field reads up to the next separator or the end of the record.
func (s *csvScanner) field() (string, error) {
	quoted, ok := strings.CutPrefix(s.trim(s.rest), `"`)
	if !ok || s.unquoted {
		return s.bare(), nil
	}
	var text strings.Builder
	for start := s.line; ; quoted = s.rest {
		end, stray := s.closingQuote(quoted)
		switch {
		case stray && s.line > start:
			return "", unclosedQuote(start)
		case stray && end < 0:
			return s.bare(), nil // "Best" shop
		case end >= 0:
			s.rest = s.trim(quoted[end+1:])
			return text.String() + strings.ReplaceAll(quoted[:end], `""`, `"`), nil
		}
		text.WriteString(strings.ReplaceAll(quoted, `""`, `"`) + "\n")
		if text.Len() > maxQuoted || !s.scan() {
			if err := lineError(s.lines, maxLine); err != nil {
				return "", err
			}
			return "", unclosedQuote(start)
		}
	}
}

// trim drops the white space that some exports put around a quoted field.
func (s *csvScanner) trim(text string) string {
	if s.separator == '\t' {
		return strings.TrimLeft(text, " ")
	}
	return strings.TrimLeft(text, " \t")
}

func (s *csvScanner) bare() string {
	end := strings.IndexByte(s.rest, s.separator)
	if end < 0 || s.separator == 0 {
		end = len(s.rest)
	}
	text := s.rest[:end]
	s.rest = s.rest[end:]
	return text
}

// closingQuote finds the quote that ends a field in this line, or returns -1.
// After a stray quote, as in "LLC "Daisy"", the field must end before the next
// separator.
func (s *csvScanner) closingQuote(text string) (end int, stray bool) {
	for i := 0; i < len(text); i++ {
		if stray && text[i] == s.separator {
			break
		}
		if text[i] != '"' {
			continue
		}
		after := s.trim(text[i+1:])
		switch {
		case after == "" || after[0] == s.separator:
			return i, stray
		case text[i+1] != '"':
			stray = true
		case !stray:
			i++
		}
	}
	return -1, stray
}
