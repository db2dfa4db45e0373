package format

import (
	"errors"
	"strings"

	"github.com/memstone/memstone/ingest/internal/doc"
)

// maxOutput is how many letters of a cell's printed output are kept. The rest can be had
// again by running it.
const maxOutput = 2000

// notebook reads a Jupyter notebook: its prose, its code, and the text that the code printed.
func (in *Input) notebook() error {
	n := notebook{w: in.w}
	err := in.walkJSON(n.read)
	if err == nil && !n.hasCells {
		return errors.New("it is not a Jupyter notebook: it has no cells")
	}
	if n.pictures+n.shortened > 0 {
		in.w.Note("of the cells' outputs, %d without text are skipped and %d are shortened", n.pictures, n.shortened)
	}
	return err
}

type notebook struct {
	w                   *doc.Writer
	hasCells            bool
	pictures, shortened int
}

func (n *notebook) read(s *jsonStream) error {
	return s.each(func(key string) error {
		var v any
		switch key {
		case "worksheets": // of format 3
			return s.each(func(string) error { return n.read(s) })
		case "cells":
			n.hasCells = true
			return s.each(func(string) error {
				v = nil
				if err := s.decode(&v); err != nil {
					return err
				}
				cell, _ := v.(object)
				return n.cell(cell)
			})
		}
		return s.decode(&v)
	})
}

// sourceOf joins a text that a notebook may keep as a list of lines.
func sourceOf(v any) string {
	whole, _ := v.(string)
	lines, _ := v.([]any)
	var text strings.Builder
	for _, line := range lines {
		part, _ := line.(string)
		text.WriteString(part)
	}
	return whole + text.String()
}

func (n *notebook) cell(cell object) error {
	// The lines of a cell are not those of the file, so they are not cited.
	emit := n.w.Emit
	defer func() { n.w.Emit = emit }()
	n.w.Emit = func(b doc.Block) error {
		b.Place.FirstLine = 0
		b.Place.LastLine = 0
		return emit(b)
	}
	source := newLines(strings.NewReader(doc.Clean(sourceOf(cell["source"]) + sourceOf(cell["input"]))))
	if cell["cell_type"] != "code" {
		return writeMarkdown(n.w, source)
	}
	if err := writeCode(n.w, source); err != nil {
		return err
	}
	outputs, _ := cell["outputs"].([]any)
	for _, v := range outputs {
		if err := n.output(v); err != nil {
			return err
		}
	}
	return nil
}

func (n *notebook) output(v any) error {
	output, _ := v.(object)
	data, _ := output["data"].(object)
	printed := strings.TrimSpace(sourceOf(output["text"]) + sourceOf(data["text/plain"]))
	if name := text(output, "ename"); name != "" {
		printed = name + ": " + text(output, "evalue")
	}
	// A picture's text is only its object's name, as in <Figure size 640x480>.
	if printed == "" || printed[0] == '<' && strings.HasSuffix(printed, ">") && !strings.Contains(printed, "\n") {
		n.pictures++
		return nil
	}
	short := doc.Shorten(printed, maxOutput)
	if short != printed {
		n.shortened++
	}
	return n.w.Add(doc.Block{Text: short, Shape: doc.Code})
}
