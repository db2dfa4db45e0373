package ingest

import (
	"context"
	"image"
	"time"

	"github.com/memstone/memstone/ingest/internal/format"
	"github.com/memstone/memstone/ingest/internal/layout"
)

// PDFReader extracts a PDF's text. It must be safe for concurrent use.
type PDFReader interface {
	ReadPDF(ctx context.Context, data []byte) (PDF, error)
}

// PDFRenderer is a PDFReader that can also draw pages, which Options.OCR needs.
type PDFRenderer interface {
	PDFReader
	// RenderPDF draws the pages of the given indexes, counted from 0, and hands each to
	// use. A picture is valid only during that call.
	RenderPDF(ctx context.Context, data []byte, pages []int, use func(page int, picture image.Image) error) error
}

// PDF is the text of a PDF file.
type PDF struct {
	Pages   []string  // empty for a page with no text
	Created time.Time // zero if unknown
	// Words has the words of each page with their places. Lines, columns and tables are
	// built from them. A page without any is read as its text in Pages.
	Words [][]PDFWord
}

// PDFWord is a run of letters with no space in it, and its place on the page in points.
type PDFWord struct {
	Text        string
	Left, Right float64
	Baseline    float64 // grows down the page
	Size        float64 // of its type
}

func adaptPDF(reader PDFReader) format.PDFReader {
	var adapted format.PDFReader
	if reader == nil {
		return adapted
	}
	if renderer, ok := reader.(PDFRenderer); ok {
		adapted.Render = renderer.RenderPDF
	}
	adapted.Read = func(ctx context.Context, data []byte) ([]format.Page, time.Time, error) {
		pdf, err := reader.ReadPDF(ctx, data)
		pages := make([]format.Page, len(pdf.Pages))
		for i, text := range pdf.Pages {
			pages[i].Text = text
			if i >= len(pdf.Words) {
				continue
			}
			for _, w := range pdf.Words[i] {
				pages[i].Words = append(pages[i].Words, layout.Word{Text: w.Text, Left: w.Left, Right: w.Right, Baseline: w.Baseline, Size: w.Size})
			}
		}
		return pages, pdf.Created, err
	}
	return adapted
}
