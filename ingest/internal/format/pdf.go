package format

import (
	"errors"
	"strconv"
	"strings"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/internal/record"
)

func (in *Input) pdf() error {
	if in.opts.PDF == nil {
		return errors.New("no PDF reader is linked; set Options.PDF to a Reader from package ingest/pdf")
	}
	data, err := in.whole()
	if err != nil {
		return err
	}
	pages, created, err := in.opts.PDF(in.ctx, data)
	if err != nil {
		return err
	}
	in.w.Date(created, doc.Properties)
	var blank []string
	for i, text := range pages {
		if doc.OneLine(text) == "" {
			blank = append(blank, strconv.Itoa(i+1))
		}
		if err := in.w.Add(doc.Block{Text: text, Place: record.Place{Page: i + 1}}); err != nil {
			return err
		}
	}
	if len(blank) == len(pages) {
		return errors.New("it has no text layer, as a scan does; run it through OCR first")
	}
	if len(blank) > 0 {
		in.w.Warn("no text layer on %s (%s): blank or scanned", doc.Count(len(blank), "page"), doc.Shorten(strings.Join(blank, ", "), 60))
	}
	in.w.Note("a PDF is read by page (%d), so its tables are text, not rows to filter or sum", len(pages))
	return nil
}
