package format

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/table"
	"github.com/memstone/memstone/internal/record"
)

var blockTags = strings.Fields(`address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure
	footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol p pre section summary table td th tr ul`)

func isBlock(n *html.Node) bool {
	return n.Type == html.ElementNode && slices.Contains(blockTags, n.Data)
}

// textOf returns the text under n on one line.
func textOf(n *html.Node) string { return doc.OneLine(rawText(n, " ")) }

func rawText(n *html.Node, lineBreak string) string {
	var text strings.Builder
	var gather func(*html.Node)
	gather = func(n *html.Node) {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
		for c := range n.ChildNodes() {
			if isBlock(c) && lineBreak == " " {
				text.WriteString(lineBreak)
			}
			if gather(c); isBlock(c) || is(c, atom.Br) {
				text.WriteString(lineBreak)
			}
		}
	}
	gather(n)
	return text.String()
}

// page writes HTML as blocks. After an error it writes no more.
type page struct {
	w    *doc.Writer
	text strings.Builder // of the open paragraph, with "\n" for <br> alone
	item bool            // the next paragraph starts a list item
	err  error
}

func (p *page) end(shape doc.Shape) {
	text := p.text.String()
	p.text.Reset()
	if shape == doc.Prose {
		lines := strings.Split(text, "\n")
		for i, l := range lines {
			lines[i] = doc.OneLine(l)
		}
		text = strings.TrimSpace(strings.Join(lines, "\n"))
	}
	if p.item && text != "" {
		text, p.item = "- "+text, false
	}
	if p.err == nil {
		p.err = p.w.Add(doc.Block{Text: text, Shape: shape})
	}
}

func (p *page) walk(n *html.Node) {
	switch {
	case p.err != nil:
	case n.Type == html.TextNode:
		p.text.WriteString(strings.ReplaceAll(n.Data, "\n", " "))
	case is(n, atom.Br):
		p.text.WriteByte('\n')
	case isBlock(n):
		if p.end(doc.Prose); p.err == nil {
			p.block(n)
		}
	default:
		for c := range n.ChildNodes() {
			p.walk(c)
		}
	}
}

func (p *page) block(n *html.Node) {
	if level, err := strconv.Atoi(strings.TrimPrefix(n.Data, "h")); err == nil {
		p.err = p.w.Heading(level, strings.TrimRight(textOf(n), " ¶"))
		return
	}
	switch {
	case is(n, atom.Pre):
		p.text.WriteString(rawText(n, "\n"))
		p.end(doc.Code)
	case is(n, atom.Table) && !isLayout(n):
		p.table(n)
	default:
		p.item = p.item || is(n, atom.Li)
		for c := range n.ChildNodes() {
			p.walk(c)
		}
		p.end(doc.Prose)
		p.item = p.item && !is(n, atom.Li)
	}
}

// isLayout reports whether a table arranges the page rather than holds data.
func isLayout(t *html.Node) bool {
	for n := range t.Descendants() {
		if is(n, atom.Table) || is(n, atom.H1) || is(n, atom.H2) || is(n, atom.H3) || is(n, atom.Pre) {
			return true
		}
	}
	return attribute(t, "role") == "presentation"
}

func (p *page) table(t *html.Node) {
	var rows []table.Row
	headed := false
	spanning := map[int]int{} // column: the last row that a cell from above covers
	for n := range t.Descendants() {
		if is(n, atom.Caption) {
			p.walk(n)
		}
		if !is(n, atom.Tr) {
			continue
		}
		row, column, headers := table.Row{Place: record.Place{Row: len(rows) + 1}}, 0, 0
		for c := range n.ChildNodes() {
			if c.Type != html.ElementNode {
				continue
			}
			for spanning[column] >= row.Place.Row {
				column++
			}
			if is(c, atom.Th) || is(n.Parent, atom.Thead) {
				headers++
			}
			row.Cells = append(row.Cells, table.Cell{Column: column, Text: textOf(c)})
			for range span(c, "colspan") {
				if column < maxSpan {
					spanning[column] = len(rows) + span(c, "rowspan")
				}
				column++
			}
		}
		if len(rows) == 0 {
			headed = headers > 1 && headers == len(row.Cells)
		}
		rows = append(rows, row)
	}
	if p.err == nil {
		p.err = writeTable(p.w, rows, headed)
	}
}

const maxSpan = 100

func span(n *html.Node, key string) int {
	v, _ := strconv.Atoi(attribute(n, key))
	return min(max(v, 1), maxSpan)
}
