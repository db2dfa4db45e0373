package doc

import (
	"slices"

	"github.com/memstone/memstone/internal/record"
)

// Part calls read with a writer for a file inside this one. Its blocks come under its name,
// and carry key as record.PartKey. If passing one on fails, the error is put in failed too,
// since that is no fault of the part.
func (w *Writer) Part(name, key string, failed *error, read func(*Writer)) {
	name = Shorten(OneLine(name), maxHeading)
	inner := &Writer{Style: w.Style, Now: w.Now, NoHeader: w.NoHeader}
	inner.Date(w.PartDate, Properties)
	inner.Foresee = func(chunks, fields int) error {
		*failed = w.Expect(chunks, fields)
		return *failed
	}
	inner.Emit = func(b Block) error {
		b.Place.Headings = slices.Concat(w.titles, []string{name}, b.Place.Headings)
		b.Tags = slices.Concat(inner.Tags, b.Tags)
		b.Meta = slices.Concat(inner.Meta, b.Meta)
		field := record.Field{Key: record.PartKey, Text: OneLine(key)}
		if i := slices.IndexFunc(b.Meta, func(f record.Field) bool { return f.Key == field.Key }); i >= 0 {
			field.Text += "/" + b.Meta[i].Text
			b.Meta = slices.Delete(b.Meta, i, i+1)
		}
		field.Text = Shorten(field.Text, 300)
		b.Meta = append(b.Meta, field)
		*failed = w.Emit(b)
		return *failed
	}
	read(inner)
	for _, warning := range inner.Warnings {
		w.Warn("%s: %s", name, warning)
	}
	for _, note := range inner.Notes {
		w.Note("%s: %s", name, note)
	}
}
