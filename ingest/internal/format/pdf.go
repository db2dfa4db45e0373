package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"strconv"
	"strings"
	"time"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/layout"
	"github.com/memstone/memstone/ingest/internal/ocr"
	"github.com/memstone/memstone/ingest/internal/statement"
	"github.com/memstone/memstone/ingest/internal/table"
	"github.com/memstone/memstone/internal/record"
)

// Page is a page of a PDF or of a scan.
type Page struct {
	Words []layout.Word
	Text  string // in the order of drawing; it serves if the words' places are unknown
}

func (p Page) isBlank() bool { return len(p.Words) == 0 && doc.OneLine(p.Text) == "" }

// PDFReader opens PDF files.
type PDFReader struct {
	Read func(ctx context.Context, data []byte) (pages []Page, created time.Time, err error)
	// Render draws the pages of the given indexes. It may be nil.
	Render func(ctx context.Context, data []byte, pages []int, use func(page int, picture image.Image) error) error
}

func (in *Input) pdf() error {
	if in.opts.PDF.Read == nil {
		return errors.New("no PDF reader is linked; set Options.PDF to a Reader from package ingest/pdf")
	}
	data, err := in.whole()
	if err != nil {
		return err
	}
	pages, created, err := in.opts.PDF.Read(in.ctx, data)
	if err != nil {
		return err
	}
	in.w.Date(created, doc.Properties)
	if in.opts.OCR {
		if err := in.readScans(data, pages); err != nil {
			return err
		}
	}
	var blank []string
	for i, page := range pages {
		if page.isBlank() {
			blank = append(blank, strconv.Itoa(i+1))
		}
	}
	switch {
	case len(blank) == len(pages) && in.opts.OCR:
		return errors.New("it has no text layer, and OCR finds no text in it")
	case len(blank) == len(pages):
		return errors.New("it has no text layer, as a scan does; " + adviseOCR())
	case len(blank) > 0 && !in.opts.OCR:
		in.w.Warn("no text layer on %s (%s): blank or scanned; %s", doc.Count(len(blank), "page"), doc.Shorten(strings.Join(blank, ", "), 60), adviseOCR())
	}
	return in.pages(pages)
}

func adviseOCR() string {
	if ocr.Installed() {
		return "Options.OCR reads scans"
	}
	return "Options.OCR reads scans, once tesseract is installed"
}

// stampWords is the most words that a scanner's stamp or a page number adds to a scan.
const stampWords = 8

// readScans gives the pages that have next to no text the words that OCR finds on them.
func (in *Input) readScans(data []byte, pages []Page) error {
	var scans []int
	for i, page := range pages {
		if len(strings.Fields(page.Text)) <= stampWords {
			scans = append(scans, i)
		}
	}
	switch {
	case len(scans) == 0:
		return nil
	case in.opts.PDF.Render == nil:
		return errors.New("the PDF reader cannot draw pages for OCR; use the one from package ingest/pdf")
	case !ocr.Installed():
		return fmt.Errorf("its scanned pages cannot be read: %w", ocr.ErrMissing)
	}
	read := 0
	err := in.opts.PDF.Render(in.ctx, data, scans, func(i int, picture image.Image) error {
		found, err := ocr.Read(in.ctx, grayMap(picture), in.opts.OCRLanguages)
		if len(found) > 0 && len(found[0]) > len(pages[i].Words) {
			pages[i] = Page{Words: found[0]}
			read++
		}
		return err
	})
	if read > 0 {
		in.w.Note("OCR read %s, and may have mistaken letters and digits", doc.Count(read, "page"))
	}
	return err
}

// grayMap writes a picture as PGM, which needs no compression.
func grayMap(picture image.Image) []byte {
	size := picture.Bounds().Size()
	gray := image.NewGray(image.Rectangle{Max: size})
	draw.Draw(gray, gray.Rect, picture, picture.Bounds().Min, draw.Src)
	return append(fmt.Appendf(nil, "P5 %d %d 255\n", size.X, size.Y), gray.Pix...)
}

// isPicture goes by the content: Tesseract would take any text for a list of files to open.
func isPicture(head []byte) bool {
	for _, magic := range []string{"\x89PNG\r\n\x1a\n", "\xff\xd8\xff", "II*\x00", "MM\x00*"} {
		if bytes.HasPrefix(head, []byte(magic)) {
			return true
		}
	}
	return false
}

// picture reads a scan or a photograph of text.
func (in *Input) picture() error {
	data, err := in.whole()
	if err != nil {
		return err
	}
	found, err := ocr.Read(in.ctx, data, in.opts.OCRLanguages)
	if err != nil {
		return err
	}
	var pages []Page
	for _, words := range found {
		pages = append(pages, Page{Words: words})
	}
	in.w.Note("OCR read it, and may have mistaken letters and digits")
	return in.pages(pages)
}

// pages writes each page's text, then its transactions, then its other tables.
func (in *Input) pages(pages []Page) error {
	lines := make([][]layout.Line, len(pages))
	for i, page := range pages {
		lines[i] = layout.Page(page.Words)
	}
	transactions := statement.Read(in.w, lines)
	tables := make([][]layout.Table, len(pages))
	texts := make([]string, len(pages))
	unplaced := false
	isValue := func(text string) bool { return table.IsValue(table.Cell{Text: text}) }
	for i, page := range pages {
		if err := in.ctx.Err(); err != nil {
			return err
		}
		var before *layout.Table
		if i > 0 && len(tables[i-1]) > 0 {
			before = &tables[i-1][len(tables[i-1])-1]
		}
		// A statement's other tables sum up its transactions, and would count them twice.
		if len(transactions) == 0 {
			tables[i] = layout.Tables(lines[i], before, isValue)
		}
		if texts[i] = page.Text; len(page.Words) > 0 {
			texts[i] = layout.Text(lines[i])
		} else if !page.isBlank() && !unplaced {
			unplaced = true
			in.w.Warn("the places of words are not known on page %d and perhaps later ones, so tables there are text, not rows to filter or sum", i+1)
		}
	}
	layout.Mend(texts)
	for i, text := range texts {
		for _, b := range append([]doc.Block{{Text: text, Place: record.Place{Page: i + 1}}}, transactions[i]...) {
			if err := in.w.Add(b); err != nil {
				return err
			}
		}
		for _, t := range tables[i] {
			if err := writeTable(in.w, rowsOnPage(t, i+1), true); err != nil {
				return err
			}
		}
	}
	return nil
}

func rowsOnPage(t layout.Table, page int) []table.Row {
	rows := make([]table.Row, len(t.Rows))
	for i, texts := range t.Rows {
		rows[i].Place = record.Place{Page: page, Row: i + 1}
		for column, text := range texts {
			rows[i].Cells = append(rows[i].Cells, table.Cell{Column: column, Text: text})
		}
	}
	return rows
}
