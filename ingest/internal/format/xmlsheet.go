package format

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/table"
	"github.com/memstone/memstone/internal/record"
)

// xmlSheetMark is the namespace of Excel 2003's XML, which many banks save as .xls.
const xmlSheetMark = `"urn:schemas-microsoft-com:office:spreadsheet"`

func (in *Input) xmlSheet() error {
	var (
		name   string
		rows   []table.Row
		row    table.Row
		value  table.Cell
		text   strings.Builder
		next   int // the next cell's column
		held   holding
		inside bool // a cell's data
	)
	index := func(e element, otherwise int) int {
		n, _ := strconv.Atoi(e.get("Index"))
		return max(min(n, 1<<24), otherwise)
	}
	start := func(e element) error {
		switch e.Name.Local {
		case "Comment":
			return errSkipElement
		case "Worksheet":
			name = doc.Shorten(doc.OneLine(e.get("Name")), 100)
			rows, row, held = nil, table.Row{}, holding{}
		case "Row":
			row = table.Row{Place: record.Place{Sheet: name, Row: index(e, row.Place.Row+1)}}
			next = 0
		case "Cell":
			merged, _ := strconv.Atoi(e.get("MergeAcross"))
			value = table.Cell{Column: index(e, next+1) - 1}
			if next = value.Column + 1 + min(max(merged, 0), maxColumns); value.Column >= maxColumns {
				return fmt.Errorf("sheet %q is past the limit of %d columns", name, maxColumns)
			}
		case "Data":
			value.Exact = e.get("Type") == "Number"
			inside = true
		}
		return nil
	}
	end := func(element string) error {
		switch element {
		case "Data":
			inside = false
		case "Cell":
			value.Text = text.String()
			text.Reset()
			row.Cells = append(row.Cells, value)
		case "Row":
			rows = append(rows, row)
		case "Worksheet":
			return writeSheet(in.w, name, rows)
		}
		return held.add(cellCost/4, "a sheet")
	}
	write := func(_, data string) {
		if inside && held.add(len(data), "a sheet") == nil {
			text.WriteString(data)
		}
	}
	return in.decoded(func(r io.Reader) error {
		return scanXML("the workbook", r, alreadyDecoded, handler{start: start, end: end, text: write})
	})
}

func alreadyDecoded(_ string, r io.Reader) (io.Reader, error) { return r, nil }
