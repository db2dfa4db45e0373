package layout

import (
	"cmp"
	"slices"
	"strings"
)

// Table is rows of cells that stand in columns. Its first row is its header.
type Table struct {
	Rows    [][]string
	columns []span
}

type span struct{ left, right float64 }

const (
	minColumns = 3
	maxColumns = 40
)

// Tables finds the tables among a page's free words, and takes their words. Rules are not
// needed: a table is a run of lines with white strips between its columns. A table at the
// top of the page may continue before, the last one of the page before, under its header.
// isValue tells a number or a date from words.
func Tables(page []Line, before *Table, isValue func(string) bool) []Table {
	var tables []Table
	lines := Free(page)
	for i := 0; i < len(lines); {
		run, columns := alignedRun(lines[i:])
		if len(run) == 0 {
			i++
			continue
		}
		t := Table{Rows: rowsOf(run, columns), columns: columns}
		continues := len(tables) == 0 && i < 5 && before.continuedBy(t)
		if continues && !slices.Equal(t.Rows[0], before.Rows[0]) {
			t.Rows = slices.Insert(t.Rows, 0, before.Rows[0])
		}
		if (continues && len(t.Rows) > 1 || len(t.Rows) > 2) && t.holdsData(isValue) {
			for _, line := range run {
				line.Take()
			}
			tables = append(tables, t)
		}
		i += len(run)
	}
	return tables
}

// cells is Phrases with room for the wide spaces of justified text.
func (l Line) cells() []Line {
	return l.cut(func(a, b *Word) bool { return Apart(a, b) && b.Left-a.Right > 0.8*a.Size })
}

// alignedRun returns the first lines, for as long as they keep to the columns of the first.
func alignedRun(lines []Line) ([]Line, []span) {
	var columns []span
	for _, c := range lines[0].cells() {
		columns = append(columns, span{c.Left(), c.Right()})
	}
	if len(columns) < minColumns || len(columns) > maxColumns {
		return nil, nil
	}
	n, lastStep := 1, 0.0
	for ; n < len(lines); n++ {
		above, line := lines[n-1], lines[n]
		step := (line[0].Baseline - above[0].Baseline) / line[0].Size
		wider, fits := widen(columns, line)
		// After a wider gap, a line of another shape starts something else.
		other := n > 1 && step > 1.5*lastStep && step > 2 && len(line.cells()) != len(above.cells()) && !slices.ContainsFunc(line.cells(), isFigure)
		if !fits || other || step > 4 || step > 1.6 && len(line.cells()) < 2 {
			break
		}
		lastStep = step
		columns = wider
	}
	// A last line with one cell at the margin is the text that follows the table.
	for n > 1 && len(lines[n-1].cells()) == 1 && columnOf(columns, lines[n-1]) == 0 {
		n--
	}
	return lines[:n], columns
}

// widen lets the columns take in a line's cells, unless one of them bridges two columns.
func widen(columns []span, line Line) ([]span, bool) {
	columns = slices.Clone(columns)
	for _, c := range line.cells() {
		i := columnOf(columns, c)
		if i == 0 && c.Right() < columns[0].left-6*c[0].Size && len(columns) < maxColumns { // a column of labels often has no name
			columns = slices.Insert(columns, 0, span{c.Left(), c.Right()})
		}
		columns[i] = span{min(columns[i].left, c.Left()), max(columns[i].right, c.Right())}
		if i > 0 && columns[i].left < columns[i-1].right || i+1 < len(columns) && columns[i].right > columns[i+1].left {
			return nil, false
		}
	}
	return columns, true
}

func columnOf(columns []span, c Line) int {
	overlap := func(s span) float64 { return Overlap(s.left, s.right, c.Left(), c.Right()) }
	return slices.Index(columns, slices.MaxFunc(columns, func(a, b span) int { return cmp.Compare(overlap(a), overlap(b)) }))
}

// rowsOf joins a line to the row above if it holds what that row's cells had no room for:
// it is set close, and leaves the first column or most columns empty.
func rowsOf(run []Line, columns []span) [][]string {
	var rows [][]string
	for i, line := range run {
		cells := line.cells()
		tight := i > 0 && line[0].Baseline-run[i-1][0].Baseline < 1.6*line[0].Size
		sparse := len(cells)*2 <= len(columns) || columnOf(columns, cells[0]) > 0 && len(cells) < len(columns)-1
		if !tight || !sparse || slices.ContainsFunc(cells, isFigure) {
			rows = append(rows, make([]string, len(columns)))
		}
		row := rows[len(rows)-1]
		for _, c := range cells {
			at := columnOf(columns, c)
			row[at] = strings.TrimSpace(row[at] + " " + c.Text())
		}
	}
	for _, row := range rows {
		for i := range row {
			row[i] = Plain(row[i])
		}
	}
	return rows
}

func isFigure(c Line) bool { return strings.Trim(c.Text(), "0123456789.,-+$€£ ") == "" }

func (t *Table) continuedBy(next Table) bool {
	return t != nil && slices.EqualFunc(t.columns, next.columns, func(a, b span) bool { return Overlap(a.left, a.right, b.left, b.right) > 0 })
}

// holdsData tells a table from a form or from columns of prose: its header is short names,
// its cells are short, and no column mixes words and values.
func (t *Table) holdsData(isValue func(string) bool) bool {
	for column, name := range t.Rows[0] {
		if isValue(name) || strings.HasSuffix(name, ":") || len(strings.Fields(name)) > 6 {
			return false
		}
		filled, values := 0, 0
		for _, row := range t.Rows[1:] {
			if strings.Trim(row[column], "-–—") != "" {
				filled++
			}
			if isValue(row[column]) {
				values++
			}
		}
		if mixed := min(values, filled-values); mixed*4 > filled {
			return false
		}
	}
	full := 0
	for _, row := range t.Rows[1:] {
		filled := len(slices.DeleteFunc(slices.Clone(row), func(text string) bool { return text == "" }))
		short := slices.ContainsFunc(row, func(text string) bool { return text != "" && len(strings.Fields(text)) < proseWords })
		if filled*2 > len(row) && short {
			full++
		}
	}
	return full*3 >= (len(t.Rows)-1)*2
}
