package format

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/table"
	"github.com/memstone/memstone/internal/record"
)

// odf reads OpenDocument text, spreadsheets and slides, which share one vocabulary.
func (in *Input) odf() error {
	o, err := in.office()
	if err != nil {
		return err
	}
	err = o.scan("meta-inf/manifest.xml", handler{start: func(e element) error {
		if e.Name.Local == "encryption-data" {
			return errors.New("it needs a password; save a copy without one")
		}
		return nil
	}})
	if err != nil {
		return err
	}
	if o.parts["content.xml"] == nil {
		return damaged("ZIP", errors.New("its content is missing"))
	}
	_ = o.scan("meta.xml", handler{text: func(element, text string) { // a file is readable without it
		if element == "date" || element == "creation-date" {
			in.w.DateIn(text, doc.Properties)
		}
	}})
	d := openDocument{w: in.w, room: in.opts.MaxUnpacked}
	return o.scan("content.xml", handler{start: d.start, end: d.end, text: d.write})
}

type openDocument struct {
	w           *doc.Writer
	spreadsheet bool
	page        int
	open        []*wordParagraph // a note or a frame has paragraphs inside a paragraph
	item        bool             // the next paragraph starts a list item
	tables      []*openTable
	held        holding
	room        int64 // for the copies that repeated cells stand for
}

type openTable struct {
	name   string
	headed bool
	rows   []table.Row

	row                 table.Row
	rowCopies, column   int
	cell                table.Cell
	cellCopies          int
	inCell, cellIsTyped bool
}

func (d *openDocument) table() *openTable {
	if len(d.tables) == 0 {
		return &openTable{}
	}
	return d.tables[len(d.tables)-1]
}

func (d *openDocument) write(_, text string) {
	if n := len(d.open); n > 0 {
		d.open[n-1].text.WriteString(text)
	}
}

// copies reads an attribute that repeats a cell, a row or a space.
func copies(e element, name string) int {
	n, _ := strconv.Atoi(e.get(name))
	return min(max(n, 1), 1<<24)
}

func (d *openDocument) start(e element) error {
	t := d.table()
	switch e.Name.Local {
	case "tracked-changes", "note-citation", "binary-data", "automatic-styles", "creator", "date", "desc":
		if e.Name.Space != "text" || e.Name.Local != "date" && e.Name.Local != "creator" {
			return errSkipElement
		}
	case "annotation":
		if d.spreadsheet {
			return errSkipElement
		}
	case "spreadsheet":
		d.spreadsheet = true
	case "page":
		d.page++
	case "p":
		d.open = append(d.open, &wordParagraph{item: d.item})
		d.item = false
	case "h":
		d.open = append(d.open, &wordParagraph{level: min(copies(e, "outline-level"), 10)})
		d.item = false
	case "list-item":
		d.item = true
	case "s":
		d.write("", strings.Repeat(" ", min(copies(e, "c"), 8)))
	case "tab":
		d.write("", "\t")
	case "line-break":
		d.write("", "\n")
	case "table":
		d.tables = append(d.tables, &openTable{name: doc.Shorten(doc.OneLine(e.get("name")), 100)})
	case "table-header-rows":
		t.headed = len(t.rows) == 0
	case "table-row":
		t.row = table.Row{Place: record.Place{Page: d.page, Row: t.row.Place.Row + max(t.rowCopies, 1)}}
		t.rowCopies = copies(e, "number-rows-repeated")
		t.column = 0
	case "table-cell", "covered-table-cell":
		t.cell = typedCell(e)
		t.cellIsTyped = t.cell.Text != ""
		t.cellCopies = copies(e, "number-columns-repeated")
		t.inCell = true
	}
	if n := len(d.open); n > 0 && d.open[n-1].text.Len() > maxLine {
		return tooLarge("a paragraph", maxLine)
	}
	return nil
}

// typedCell returns the value of a cell that holds a number or a date, whatever it shows.
func typedCell(e element) table.Cell {
	n, err := strconv.ParseFloat(e.get("value"), 64)
	switch kind := e.get("value-type"); {
	case kind == "date":
		return table.Cell{Text: e.get("date-value")}
	case err != nil || n-n != 0:
		return table.Cell{}
	case kind == "percentage":
		return table.Cell{Text: shown(n*100) + "%", Exact: true}
	case kind == "currency" && e.get("currency") != "":
		return table.Cell{Text: strconv.FormatFloat(n, 'f', 2, 64) + " " + e.get("currency")}
	}
	return table.Cell{Text: shown(n), Exact: true}
}

func (d *openDocument) end(name string) error {
	switch t := d.table(); name {
	case "p", "h":
		p := d.open[len(d.open)-1]
		d.open = d.open[:len(d.open)-1]
		return d.paragraph(p)
	case "table-cell", "covered-table-cell":
		return d.endCell(t)
	case "table-row":
		return d.endRow(t)
	case "table":
		d.tables = d.tables[:len(d.tables)-1]
		return d.endTable(t)
	}
	return nil
}

func (d *openDocument) paragraph(p *wordParagraph) error {
	text := strings.TrimSpace(p.text.String())
	place := record.Place{Page: d.page}
	switch t := d.table(); {
	case text == "" || t.inCell && t.cellIsTyped:
		return nil
	case t.inCell && len(t.cell.Text) < maxBlock:
		t.cell.Text = strings.TrimSpace(t.cell.Text + "\n" + text)
		return nil
	case p.level > 0:
		d.w.Enter(p.level, text)
		return d.w.Add(doc.Block{Text: doc.OneLine(text), Shape: doc.Heading, Place: place})
	case p.item:
		text = "- " + text
	}
	return d.w.Add(doc.Block{Text: text, Place: place})
}

func (d *openDocument) endCell(t *openTable) error {
	t.inCell = false
	if t.cell.Text == "" {
		t.column = min(t.column+t.cellCopies, maxColumns)
		return nil
	}
	if t.column+t.cellCopies > maxColumns {
		return fmt.Errorf("a table is past the limit of %d columns", maxColumns)
	}
	for range t.cellCopies {
		t.cell.Column = t.column
		t.row.Cells = append(t.row.Cells, t.cell)
		t.column++
	}
	return d.held.add(t.cellCopies*cellCost/2+len(t.cell.Text), "a table")
}

func (d *openDocument) endRow(t *openTable) error {
	size := 0
	for _, c := range t.row.Cells {
		size += len(c.Text) + 1
	}
	if d.room -= int64(size) * int64(t.rowCopies); d.room < 0 {
		return errors.New("its repeated cells unpack to more than the limit; raise Options.MaxUnpacked")
	}
	for i := 0; i < t.rowCopies && size > 0; i++ {
		row := t.row
		row.Place.Row += i
		if d.spreadsheet {
			row.Place.Sheet = t.name
		}
		t.rows = append(t.rows, row)
		if err := d.held.add(cellCost, "a table"); err != nil {
			return err
		}
	}
	t.row.Cells = nil
	return nil
}

func (d *openDocument) endTable(t *openTable) error {
	if len(d.tables) > 0 { // a table inside a cell is that cell's text
		for _, r := range t.rows {
			inner := &wordParagraph{}
			inner.text.WriteString(table.Join(r.Cells))
			if err := d.paragraph(inner); err != nil {
				return err
			}
		}
		return nil
	}
	d.held = holding{}
	if d.spreadsheet {
		return writeSheet(d.w, t.name, t.rows)
	}
	return writeTable(d.w, t.rows, t.headed)
}
