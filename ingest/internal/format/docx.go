package format

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/table"
	"github.com/memstone/memstone/internal/record"
)

func (in *Input) docx() error {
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
	levels, err := o.headingStyles("word/styles.xml")
	if err != nil {
		return err
	}
	body := wordPart{w: in.w, levels: levels, said: map[string]bool{}}
	if err := o.scan(main, body.handler()); err != nil {
		return err
	}
	for _, kind := range []string{"footnotes", "endnotes", "comments", "header", "footer"} {
		in.w.Enter(0, strings.ToUpper(kind[:1])+kind[1:])
		parts := []string{"word/" + kind + ".xml"}
		for _, l := range links {
			if l.kind == kind && !slices.Contains(parts, l.target) {
				parts = append(parts, l.target)
			}
		}
		for _, part := range parts {
			margin := wordPart{w: in.w, said: body.said, margin: kind == "header" || kind == "footer"}
			if err := o.scan(part, margin.handler()); err != nil {
				return err
			}
		}
	}
	return nil
}

var headingStyle = regexp.MustCompile(`(?i)^heading ?([1-9])$`)

// headingStyles maps the ids of styles to heading levels. The ids are translated,
// but the names of Word's own styles are not.
func (o *office) headingStyles(part string) (map[string]int, error) {
	levels, bases := map[string]int{}, map[string]string{}
	for i := 1; i <= 9; i++ {
		levels["Heading"+strconv.Itoa(i)] = i + 1
	}
	var id string
	err := o.scan(part, handler{start: func(e element) error {
		switch value := e.get("val"); e.Name.Local {
		case "style":
			id = e.get("styleId")
		case "basedOn":
			bases[id] = value
		case "outlineLvl":
			levels[id] = outlineLevel(value)
		case "name":
			if m := headingStyle.FindStringSubmatch(value); m != nil {
				levels[id] = int(m[1][0]-'0') + 1
			} else if strings.EqualFold(value, "title") {
				levels[id] = 1
			}
		}
		return nil
	}})
	inherited := map[string]int{}
	for id, base := range bases {
		if _, own := levels[id]; !own {
			inherited[id] = levels[base]
		}
	}
	maps.Copy(levels, inherited)
	return levels, err
}

// outlineLevel counts from 2, under the title. Word's level 9 is body text.
func outlineLevel(value string) int {
	if n, err := strconv.Atoi(value); err == nil && n >= 0 && n < 9 {
		return n + 2
	}
	return 0
}

// wordPart reads the body, the notes or a margin of a document.
type wordPart struct {
	w      *doc.Writer
	levels map[string]int
	margin bool
	said   map[string]bool // the margins' lines, which sections repeat

	open   []*wordParagraph // a text box has paragraphs inside a paragraph
	tables []*wordTable
	held   holding // for the open paragraphs and tables
	label  string  // of the note that is starting
}

type wordParagraph struct {
	text  strings.Builder
	level int
	item  bool
}

type wordTable struct {
	rows   []table.Row
	headed bool
	column int // of the next cell
}

func (p *wordPart) handler() handler {
	return handler{start: p.start, end: p.end, text: func(in, text string) {
		if in == "t" {
			p.write(text)
		}
	}}
}

func (p *wordPart) write(text string) {
	if n := len(p.open); n > 0 {
		p.open[n-1].text.WriteString(text)
		p.held.bytes += 2 * len(text)
	}
}

func (p *wordPart) start(e element) error {
	switch name := e.Name.Local; name {
	case "del", "moveFrom", "Fallback", "tabs", "pPrChange", "rt":
		return errSkipElement // deleted text, second copies, and properties that look like content
	case "p":
		p.open = append(p.open, &wordParagraph{})
	case "tab", "ptab":
		p.write("\t")
	case "br", "cr":
		p.write("\n")
	case "noBreakHyphen":
		p.write("-")
	case "footnoteReference", "endnoteReference":
		p.write("[" + e.get("id") + "]")
	case "footnote", "endnote":
		p.label = "[" + e.get("id") + "] "
	case "tbl":
		p.tables = append(p.tables, &wordTable{})
	default:
		if n := len(p.open); n > 0 {
			p.open[n-1].property(e, p.levels)
		}
		if n := len(p.tables); n > 0 {
			p.tables[n-1].start(e)
		}
		if name == "tr" || name == "tc" {
			p.held.bytes += cellCost
		}
	}
	if len(p.tables) == 0 && len(p.open) == 1 && e.Name.Local == "p" {
		p.held = holding{}
	}
	return p.held.add(0, "a table or a paragraph")
}

func (p *wordParagraph) property(e element, levels map[string]int) {
	switch e.Name.Local {
	case "pStyle":
		p.level = levels[e.get("val")]
	case "outlineLvl":
		p.level = outlineLevel(e.get("val"))
	case "numId":
		p.item = e.get("val") != "0"
	}
}

func (t *wordTable) start(e element) {
	if e.Name.Local == "tr" {
		t.rows, t.column = append(t.rows, table.Row{Place: record.Place{Row: len(t.rows) + 1}}), 0
	}
	if len(t.rows) == 0 {
		return
	}
	columns, _ := strconv.Atoi(e.get("val"))
	switch row := &t.rows[len(t.rows)-1]; e.Name.Local {
	case "tblHeader":
		t.headed = t.headed || len(t.rows) == 1
	case "tc":
		row.Cells = append(row.Cells, table.Cell{Column: t.column})
		t.column++
	case "gridSpan":
		t.column += min(max(columns, 1), 64) - 1
	case "gridBefore":
		t.column += min(max(columns, 0), 64)
	}
}

// intoCell adds text to the open cell, if there is one.
func (p *wordPart) intoCell(text string) bool {
	if len(p.tables) == 0 {
		return false
	}
	rows := p.tables[len(p.tables)-1].rows
	if len(rows) == 0 || len(rows[len(rows)-1].Cells) == 0 {
		return false
	}
	cells := rows[len(rows)-1].Cells
	c := &cells[len(cells)-1]
	if len(c.Text) > maxBlock {
		return false // a table that only frames the document
	}
	c.Text = strings.TrimSpace(c.Text + "\n" + text)
	return true
}

func (p *wordPart) end(name string) error {
	switch name {
	case "p":
		last := p.open[len(p.open)-1]
		p.open = p.open[:len(p.open)-1]
		return p.paragraph(last)
	case "tbl":
		last := p.tables[len(p.tables)-1]
		if p.tables = p.tables[:len(p.tables)-1]; len(p.tables) == 0 {
			return writeTable(p.w, last.rows, last.headed)
		}
		for _, r := range last.rows {
			inner := &wordParagraph{}
			inner.text.WriteString(table.Join(r.Cells))
			if err := p.paragraph(inner); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *wordPart) paragraph(para *wordParagraph) error {
	text := strings.TrimSpace(para.text.String())
	if p.margin {
		if p.said[text] || !strings.ContainsFunc(text, unicode.IsLetter) { // a page number
			return nil
		}
		p.said[text] = true
	}
	switch {
	case text == "" || p.intoCell(text):
		return nil
	case para.level > 0 && len(text) < 500:
		return p.w.Heading(para.level, text)
	case para.item:
		text = "- " + text
	}
	text, p.label = p.label+text, ""
	return p.w.Add(doc.Block{Text: text})
}
