package format

import (
	"slices"
	"strings"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/table"
)

// writeTable writes a table that stands in a document. Many such tables are only
// layout, or pairs of a label and a value, and naming their cells by the first row
// would garble them. So unless the header is marked, or the table looks like
// data, each row is a line of text.
func writeTable(w *doc.Writer, rows []table.Row, headed bool) error {
	if len(rows) > 1 && (headed || looksLikeData(rows)) && table.Join(rows[0].Cells) != "" {
		return table.Grid(w, heldRows(rows), table.Options{Headed: true})
	}
	// A statement saved as a web page often has its title and account above the header.
	if len(rows) > 3 && hasDatedAmounts(rows) {
		return table.Grid(w, heldRows(rows), table.Options{})
	}
	for _, r := range rows {
		r.Place.Row = 0
		if err := w.Add(doc.Block{Text: table.Join(r.Cells), Place: r.Place}); err != nil {
			return err
		}
	}
	return nil
}

// looksLikeData wants three columns or more, each with a short name.
func looksLikeData(rows []table.Row) bool {
	header := rows[0].Cells
	if len(header) < 3 || slices.ContainsFunc(rows, func(r table.Row) bool { return len(r.Cells) > len(header) }) {
		return false
	}
	return !slices.ContainsFunc(header[1:], func(c table.Cell) bool {
		return strings.TrimSpace(c.Text) == "" || len(strings.Fields(c.Text)) > 8 || table.IsValue(c)
	})
}

// writeSheet writes a sheet of a workbook under its name.
func writeSheet(w *doc.Writer, name string, rows []table.Row) error {
	w.Enter(1, unnamedSheet.ReplaceAllString(name, ""))
	return table.Grid(w, heldRows(rows), table.Options{})
}

func heldRows(rows []table.Row) table.Rows {
	return func(yield func(table.Row) error) error {
		for _, r := range rows {
			if err := yield(r); err != nil {
				return err
			}
		}
		return nil
	}
}

// hasDatedAmounts reports whether most rows have a date, a number and something else.
func hasDatedAmounts(rows []table.Row) bool {
	n := 0
	for _, r := range rows {
		var dated, numbered bool
		for _, c := range r.Cells {
			_, isDate := cell.ParseDate(doc.OneLine(c.Text))
			_, isNumber := cell.ParseNumber(doc.OneLine(c.Text))
			dated = dated || isDate
			numbered = numbered || isNumber
		}
		if dated && numbered && len(r.Cells) > 2 {
			n++
		}
	}
	return n > 1 && n*3 > len(rows)
}
