package format

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/table"
	"github.com/memstone/memstone/internal/record"
)

// pptx reads slides in the order that they are shown, each as a page under its title, with
// its diagrams and the speaker's notes.
func (in *Input) pptx() error {
	o, err := in.office()
	if err != nil {
		return err
	}
	o.date()
	main := o.mainPart()
	links, err := o.links(main)
	if err != nil {
		return err
	}
	targets := map[string]string{}
	for _, l := range links {
		targets[l.id] = l.target
	}
	number := 0
	return o.scan(main, handler{start: func(e element) error {
		if e.Name.Local == "extLst" { // its sections list the slides again
			return errSkipElement
		}
		if e.Name.Local != "sldId" {
			return nil
		}
		number++
		part := targets[e.linkID()]
		if delete(targets, e.linkID()); o.parts[part] == nil {
			return damaged("ZIP", fmt.Errorf("slide %d is missing", number))
		}
		return o.slide(part, number)
	}})
}

// linkID returns the attribute r:id, which an element may have beside a plain id.
func (e element) linkID() string {
	for _, a := range e.Attr {
		if a.Name.Local == "id" && a.Name.Space != "" {
			return a.Value
		}
	}
	return ""
}

func (o *office) slide(part string, number int) error {
	links, err := o.links(part)
	if err != nil {
		return err
	}
	parts := []string{part}
	for _, kind := range []string{"diagramData", "notesSlide"} {
		for _, l := range links {
			if l.kind == kind {
				parts = append(parts, l.target)
			}
		}
	}
	s := slide{place: record.Place{Page: number}}
	for _, name := range parts {
		err := o.scan(name, handler{start: s.start, end: s.end, text: s.write})
		if delete(o.parts, name); err != nil { // so that no part is unpacked twice
			return err
		}
	}
	title := doc.OneLine(strings.Join(s.title, " "))
	o.w.Enter(1, title)
	if err := o.w.Add(doc.Block{Text: title, Shape: doc.Heading, Place: s.place}); err != nil {
		return err
	}
	for _, text := range s.texts {
		if err := o.w.Add(doc.Block{Text: text, Place: s.place}); err != nil {
			return err
		}
	}
	for _, t := range s.tables {
		if err := writeTable(o.w, t.rows, t.headed); err != nil {
			return err
		}
	}
	return nil
}

type slide struct {
	place        record.Place
	title, texts []string
	tables       []*slideTable
	held         holding

	placeholder string // the kind of the open shape
	text        strings.Builder
	inTable     bool
}

type slideTable struct {
	rows   []table.Row
	headed bool
}

// slideFurniture is the placeholders that every slide repeats.
var slideFurniture = []string{"sldNum", "dt", "ftr", "hdr"}

func (s *slide) start(e element) error {
	switch e.Name.Local {
	case "Fallback":
		return errSkipElement
	case "ph":
		s.placeholder = e.get("type")
	case "br":
		s.text.WriteByte('\n')
	case "tbl":
		s.tables = append(s.tables, &slideTable{})
		s.inTable = true
	case "tblPr":
		if s.inTable {
			s.tables[len(s.tables)-1].headed, _ = strconv.ParseBool(e.get("firstRow"))
		}
	case "tr":
		if s.inTable {
			t := s.tables[len(s.tables)-1]
			t.rows = append(t.rows, table.Row{Place: record.Place{Page: s.place.Page, Row: len(t.rows) + 1}})
		}
	}
	return s.held.add(cellCost/4+s.text.Len()/64, "a slide")
}

func (s *slide) write(in, text string) {
	if in == "t" && s.text.Len() < maxLine {
		s.text.WriteString(text)
	}
}

func (s *slide) end(name string) error {
	if name == "p" {
		s.text.WriteByte('\n')
	}
	if name != "sp" && name != "tc" && name != "tbl" && name != "pt" {
		return nil
	}
	text := strings.TrimSpace(s.text.String())
	s.text.Reset()
	switch {
	case name == "tbl":
		s.inTable = false
	case name == "tc" && s.inTable && len(s.tables[len(s.tables)-1].rows) > 0:
		rows := s.tables[len(s.tables)-1].rows
		row := &rows[len(rows)-1]
		row.Cells = append(row.Cells, table.Cell{Column: len(row.Cells), Text: text})
	case s.placeholder == "title" || s.placeholder == "ctrTitle":
		s.title = append(s.title, text)
	case text != "" && !slices.Contains(slideFurniture, s.placeholder):
		s.texts = append(s.texts, text)
	}
	s.placeholder = ""
	return s.held.add(cellCost+len(text), "a slide")
}
