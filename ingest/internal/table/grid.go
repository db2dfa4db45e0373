// Package table turns the rows of a table into memories that carry their column
// names, dates and numbers.
package table

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/internal/record"
)

// Cell is one value of a row.
type Cell struct {
	Column int    // from 0, in a grid
	Name   string // of the column, in a record
	Text   string
	Exact  bool // the file says that Text is a number, written with a point
	Code   bool // the file says that Text is no number and no date
}

// Row is a row of a grid, or a record.
type Row struct {
	Cells []Cell
	Place record.Place // with Row set
	Width int          // fields in the line, empty ones too; 0 if the format has no lines
	// Aside marks text beside the data, such as a title or a total. It is kept as
	// a plain passage, so that it is found but never summed.
	Aside bool

	names   map[int]string // of its table's columns, in a grid
	wrapped int            // rows under it that have been joined to it
}

// Rows calls yield for each row. It is called twice and gives the same rows:
// how to read a date or a number depends on the whole column, and a table may
// not fit in memory.
type Rows func(yield func(Row) error) error

// Options say what a format knows of its table.
type Options struct {
	Headed  bool      // the first row is the header
	Decimal cell.Mark // what the separator implies, if no number shows the mark
}

// Grid writes a table whose header is among its rows, or is missing.
func Grid(w *doc.Writer, rows Rows, opts Options) error {
	return Records(w, func(yield func(Row) error) error {
		g := grid{w: w, yield: yield, headed: opts.Headed}
		if err := rows(g.add); err != nil {
			return err
		}
		return g.close()
	}, opts)
}

const (
	maxHeadBytes = 8 << 20
	lookahead    = 50  // rows that are searched for a header
	maxName      = 200 // runes of a column's name, which every row repeats
)

// grid names the cells of rows by their header.
type grid struct {
	w      *doc.Writer
	yield  func(Row) error
	headed bool

	head   []Row // held back while the header is looked for
	found  bool
	header Row
	names  map[int]string
	last   Row  // the latest row of data under this header
	dated  bool // it had a date
	prose  bool // the sheet is a column of sentences
	sums   sums

	headBytes int
	// A row waits for the next, which may continue it, or show that it is not the last.
	waiting *Row
}

func (g *grid) add(r Row) error {
	cells := make([]Cell, 0, len(r.Cells))
	for _, c := range r.Cells {
		if c.Text = doc.OneLine(c.Text); c.Text != "" {
			cells = append(cells, c)
		}
	}
	if r.Cells = cells; len(cells) == 0 {
		return nil
	}
	return g.take(r)
}

func (g *grid) take(r Row) error {
	if g.waiting != nil && g.waiting.absorb(r, g.header) {
		return nil
	}
	if err := g.release(g.waiting != nil && r.Place.Row > g.waiting.endRow()+1); err != nil {
		return err
	}
	if g.found && !g.startsTable(r) {
		g.waiting = &r
		return nil
	}
	g.head = append(g.head, r)
	g.found = false
	for _, c := range r.Cells {
		g.headBytes += len(c.Text)
	}
	if len(g.head) < lookahead && g.headBytes < maxHeadBytes {
		return nil
	}
	return g.settle()
}

// release passes on the row that waits. last says that a gap or the end comes after it.
func (g *grid) release(last bool) error {
	r := g.waiting
	if g.waiting = nil; r == nil {
		return nil
	}
	return g.body(*r, last)
}

func (g *grid) close() error {
	for len(g.head) > 0 {
		if err := g.settle(); err != nil {
			return err
		}
	}
	return g.release(true)
}

func (r Row) endRow() int { return r.Place.Row + r.wrapped }

const maxWrapped = 20

// absorb joins next to r if it only goes on with r's text: r has a date and a number, and
// next has neither, but words under r's own.
func (r *Row) absorb(next, header Row) bool {
	if next.Place.Row != r.endRow()+1 || r.wrapped == maxWrapped || slices.ContainsFunc(next.Cells, func(c Cell) bool {
		above := r.at(c.Column)
		return kindOf(c) != words || kindOf(above) != words || above.Text == "" && header.at(c.Column).Text == ""
	}) {
		return false
	}
	if !slices.ContainsFunc(r.Cells, isDate) || !slices.ContainsFunc(r.Cells, func(c Cell) bool { return kindOf(c) == number }) {
		return false
	}
	for _, c := range next.Cells {
		i, found := slices.BinarySearchFunc(r.Cells, c.Column, func(c Cell, column int) int { return c.Column - column })
		if found {
			r.Cells[i].Text += " " + c.Text
		} else {
			r.Cells = slices.Insert(r.Cells, i, c)
		}
	}
	r.wrapped++
	r.Place.LastLine = next.Place.LastLine
	return true
}

// startsTable reports whether r may head another table: it comes after an empty
// row, and has only words, some of them under numbers or dates.
func (g *grid) startsTable(r Row) bool {
	if g.headed || len(g.last.Cells) == 0 || r.Place.Row <= g.last.endRow()+1 || len(r.Cells) < 2 || sameText(r, g.header) {
		return false
	}
	return !hasValue(r) && slices.ContainsFunc(r.Cells, func(c Cell) bool { return kindOf(g.last.at(c.Column)) != words })
}

// settle picks the header among the rows held back, and passes them on.
func (g *grid) settle() error {
	head, at := g.head, 0
	another := g.names != nil
	if !g.headed {
		if at = findHeader(head); g.w.NoHeader {
			at = -1
		}
	}
	g.head, g.headBytes = nil, 0
	g.found = true
	g.last = Row{}
	switch {
	case another && (at != 0 || len(head) < 2 || !hasValue(head[1])):
		at = -1 // it was only an odd row of the same table
	case !g.headed && isText(head):
		g.names, g.prose, at = map[int]string{}, true, -1
	case at < 0:
		g.names = map[int]string{}
		g.w.Note("%shas no header row, so its columns are named A, B, C and so on", sheetOf(head[0], "the table "))
		// Nothing but the sheet's name says what such rows are.
		if err := g.aside(Row{Cells: []Cell{{Text: head[0].Place.Sheet}}, Place: head[0].Place}); err != nil {
			return err
		}
	default:
		if at > 0 || another {
			g.w.Note("%s is read as a header; text above a header is kept as a passage, not as rows", where(head[at]))
		} else if !g.headed && !slices.ContainsFunc(head, hasValue) {
			g.w.Note("%s is read as the header; if it is data, use Options.NoHeader", where(head[at]))
		}
		if err := g.useHeader(head, at); err != nil {
			return err
		}
	}
	rest := head[at+1:]
	if at >= 0 && len(rest) > 1 && isUnits(rest[0], rest[1]) {
		g.w.Note("%s is read as units, and is kept as a passage, not as a row", where(rest[0]))
		if err := g.aside(rest[0]); err != nil {
			return err
		}
		rest = rest[1:]
	}
	for _, r := range rest {
		if err := g.take(r); err != nil {
			return err
		}
	}
	return nil
}

func (g *grid) useHeader(head []Row, at int) error {
	g.header, g.names, g.dated = head[at], map[int]string{}, false
	g.sums = sums{}
	taken, carried := map[string]int{}, len(head) > at+1
	for _, c := range g.header.Cells {
		name := doc.Shorten(c.Text, maxName)
		carried = carried && name == c.Text
		if taken[name]++; taken[name] > 1 {
			name += " " + strconv.Itoa(taken[name])
		}
		g.names[c.Column] = name
	}
	above := head[:at]
	if !carried { // no row will have all the header's text
		above = head[:at+1]
	}
	for _, r := range above {
		if err := g.aside(r); err != nil {
			return err
		}
	}
	return nil
}

func (g *grid) aside(r Row) error {
	r.Aside = true
	return g.yield(r)
}

func (g *grid) body(r Row, last bool) error {
	if g.prose {
		return g.aside(r)
	}
	if sameText(r, g.header) {
		return nil // repeated on each page, or where two exports were joined
	}
	dated := slices.ContainsFunc(r.Cells, isDate)
	isTotal, doubt := g.addsUp(r, dated, last)
	if doubt {
		g.w.Warn("%s equals the sum of the rows above it, but is counted as a row; if it is their total, sums count them twice", where(r))
	}
	if isTotal || !dated && g.isSummary(r) {
		clear(g.sums.sinceTotal)
		g.w.Note("%s is read as a total or a remark, and is kept as a passage, outside sums", where(r))
		return g.aside(r)
	}
	if width := g.header.Width; width > 0 && (r.Cells[len(r.Cells)-1].Column >= width || r.Width <= g.header.Cells[len(g.header.Cells)-1].Column) {
		g.w.Warn("%s has %s but the header has %d: a separator is missing or unquoted, or the file is cut short",
			where(r), doc.Count(r.Width, "field"), width)
	}
	for i, c := range r.Cells {
		name, ok := g.names[c.Column]
		if !ok {
			name = ColumnName(c.Column)
		}
		r.Cells[i].Name = name
	}
	g.last, g.dated = r, dated
	g.sums.add(r)
	r.names = g.names
	return g.yield(r)
}

var total = regexp.MustCompile(`(?i)^(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|(?:opening|closing) balance|итого?|всего|(?:входящий|исходящий) остаток)(?:$|[: ](.*))`)

// isSummary reports whether a row without a date is a total or a footer.
func (g *grid) isSummary(r Row) bool {
	labels := slices.DeleteFunc(slices.Clone(r.Cells), func(c Cell) bool { return kindOf(c) != words })
	if len(labels) == 0 {
		return g.dated && len(r.Cells) == 1 && len(g.last.Cells) > 2 // a bare sum under a column
	}
	if m := total.FindStringSubmatch(labels[0].Text); m != nil && len(labels) < len(r.Cells) {
		// "Total" is also a filling station and the start of film titles.
		return len(labels) == 1 && (m[1] == "" || g.dated) || g.dated && isDate(g.last.at(labels[0].Column))
	}
	return g.dated && len(r.Cells) == 1 && isDate(g.last.at(labels[0].Column))
}

// at returns the cell in a column, or an empty one.
func (r Row) at(column int) Cell {
	if i, ok := slices.BinarySearchFunc(r.Cells, column, func(c Cell, col int) int { return c.Column - col }); ok {
		return r.Cells[i]
	}
	return Cell{}
}

func sameText(a, b Row) bool {
	return slices.EqualFunc(a.Cells, b.Cells, func(x, y Cell) bool { return x.Column == y.Column && x.Text == y.Text })
}

// ColumnName is a spreadsheet's name for a column: A to Z, then AA.
func ColumnName(column int) string {
	name := string(rune('A' + column%26))
	if column >= 26 {
		return ColumnName(column/26-1) + name
	}
	return name
}

func sheetOf(r Row, otherwise string) string {
	if r.Place.Sheet == "" {
		return otherwise
	}
	return "sheet " + strconv.Quote(r.Place.Sheet) + " "
}

func where(r Row) string { return sheetOf(r, "") + "row " + strconv.Itoa(r.Place.Row) }

// Join writes a row's cells side by side.
func Join(cells []Cell) string {
	var texts []string
	for _, c := range cells {
		if text := doc.OneLine(c.Text); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, " | ")
}
