package format

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/table"
	"github.com/memstone/memstone/internal/record"
)

// Markdown is stored as it was written, so only its headings, fences and tables
// need finding. That takes one line of lookahead, where a full parser would hold
// the file and its tree in memory. A test compares the two.

var (
	atxHeading = regexp.MustCompile(`^ {0,3}(#{1,6})(?:[ \t]+(.*?))??(?:[ \t]+#+)?[ \t]*$`)
	underline  = regexp.MustCompile(`^ {0,3}(?:=+|-+)[ \t]*$`)
	fenceStart = regexp.MustCompile("^[ \t]*(?:[-*+] +|\\d+[.)] +)?(?:(`{3,})[^`]*|(~{3,}).*)$")
	container  = regexp.MustCompile(`(?m)^(?: {0,3}(?:[-*+] |\d+[.)] |>|<|(?:[-*_] *){3,}$)|\A(?: {4}|\t))`)
	tableRule  = regexp.MustCompile(`^[ \t]*\|?(?:[ \t]*:?-+:?[ \t]*\|)*[ \t]*:?-+:?[ \t]*\|?[ \t]*$`)
	link       = regexp.MustCompile(`!?\[([^\]]*)\]\([^)]*\)`)
	markup     = regexp.MustCompile("\\*\\*|`|\\s*\\{#[^}]*\\}$|</?(?:a|img|span|br)\\b[^>]*>")
)

type markdown struct {
	*lines
	paragraph
}

func (in *Input) markdown() error {
	var tags []string
	err := in.decoded(func(r io.Reader) (err error) {
		tags, err = inlineTags(r)
		return err
	})
	if err != nil {
		return err
	}
	return in.decoded(func(r io.Reader) error {
		ls := newLines(r)
		if err := frontMatter(ls, in.w); err != nil {
			return err
		}
		addTags(in.w, tags)
		return writeMarkdown(in.w, ls)
	})
}

func writeMarkdown(w *doc.Writer, ls *lines) error {
	m := markdown{ls, paragraph{w: w}}
	for l, ok := m.next(); ok; l, ok = m.next() {
		if err := m.take(l); err != nil {
			return err
		}
	}
	return errors.Join(m.scanner.Err(), m.end())
}

func (m *markdown) take(l line) error {
	if l.blank() {
		return m.end()
	}
	if !strings.ContainsAny(l.text[:min(len(l.text), 16)], "#=-`~") && !strings.Contains(l.text, "|") {
		return m.add(l)
	}
	if h := atxHeading.FindStringSubmatch(l.text); h != nil {
		if err := m.end(); err != nil {
			return err
		}
		return m.heading(len(h[1]), h[2], l)
	}
	if len(m.text) > 0 && underline.MatchString(l.text) && !container.Match(m.text) {
		return m.heading(2-strings.Count(strings.TrimSpace(l.text)[:1], "="), string(m.text), l)
	}
	if f := fenceStart.FindStringSubmatch(l.text); f != nil {
		return m.fenced(l, f[1]+f[2])
	}
	if rule, _ := m.peek(0); strings.Contains(rule.text, "|") && tableRule.MatchString(rule.text) && len(cellsOf(l)) == len(cellsOf(rule)) {
		return m.table(l)
	}
	return m.add(l)
}

// heading ends with line l. An underlined one began in the open paragraph.
func (m *markdown) heading(level int, title string, l line) error {
	m.w.Enter(level, markup.ReplaceAllString(link.ReplaceAllString(title, "$1"), ""))
	return m.as(doc.Heading, func() error { return m.add(l) })
}

// as makes a block of the given shape of the open paragraph and what fill adds.
func (m *markdown) as(shape doc.Shape, fill func() error) error {
	m.shape = shape
	defer func() { m.shape = doc.Prose }()
	if err := fill(); err != nil {
		return err
	}
	return m.end()
}

func (m *markdown) fenced(start line, fence string) error {
	if err := m.end(); err != nil {
		return err
	}
	return m.as(doc.Code, func() error {
		err := m.add(start)
		for l, ok := m.next(); ok && err == nil; l, ok = m.next() {
			err = m.add(l)
			if text := strings.TrimSpace(l.text); strings.HasPrefix(text, fence) && strings.Trim(text, fence[:1]) == "" {
				break
			}
		}
		return err
	})
}

func (m *markdown) table(header line) error {
	if err := m.end(); err != nil {
		return err
	}
	m.next() // the rule
	var held holding
	rows := []table.Row{markdownRow(header, 1)}
	for l, ok := m.peek(0); ok && strings.Contains(l.text, "|") && !atxHeading.MatchString(l.text); l, ok = m.peek(0) {
		m.next()
		rows = append(rows, markdownRow(l, len(rows)+1))
		if err := held.add(cellCost+len(l.text)+len(rows[len(rows)-1].Cells)*cellCost/2, "a table"); err != nil {
			return err
		}
	}
	return writeTable(m.w, rows, true)
}

func markdownRow(l line, number int) table.Row {
	r := table.Row{Place: record.Place{Row: number, FirstLine: l.number, LastLine: l.number}}
	for i, text := range cellsOf(l) {
		if inner := strings.TrimSpace(text); len(inner) > 4 && strings.HasPrefix(inner, "**") && strings.Index(inner[2:], "**") == len(inner)-4 {
			text = inner[2 : len(inner)-2]
		}
		r.Cells = append(r.Cells, table.Cell{Column: i, Text: text})
	}
	return r
}

func cellsOf(l line) []string {
	const escaped = "\x00"
	text := strings.ReplaceAll(doc.OneLine(l.text), `\|`, escaped)
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(text, "|"), "|"), "|")
	for i, c := range cells {
		cells[i] = strings.ReplaceAll(c, escaped, "|")
	}
	return cells
}
