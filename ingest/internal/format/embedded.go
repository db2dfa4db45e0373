package format

import (
	"slices"
	"strings"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/table"
)

// writeTable writes a table that stands in a document. Many such tables are only
// layout, or pairs of a label and a value, and naming their cells by the first row
// would garble them. So unless the header is marked, or the table looks like
// data, each row is a line of text.
func writeTable(w *doc.Writer, rows []table.Row, headed bool) error {
	if len(rows) > 1 && (headed || looksLikeData(rows)) && table.Join(rows[0].Cells) != "" {
		return table.Grid(w, func(yield func(table.Row) error) error {
			for _, r := range rows {
				if err := yield(r); err != nil {
					return err
				}
			}
			return nil
		}, table.Options{Headed: true})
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
