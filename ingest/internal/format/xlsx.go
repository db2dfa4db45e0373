package format

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/table"
	"github.com/memstone/memstone/internal/record"
)

// Excelize's streaming reader gives a cell's display text or its bare value, but
// not its type, so it cannot tell a date from a number, and it spills large sheets
// to temporary files. It writes this reader's test files instead.

type workbook struct {
	*office
	sheets  []sheet
	strings []string
	styles  []numberStyle
	held    holding
	epoch   float64 // days to add to a serial date
}

type sheet struct{ name, link string }

var unnamedSheet = regexp.MustCompile(`^(?:Sheet|Лист|Tabelle|Feuil|Hoja|Foglio) ?\d*$`)

func (in *Input) xlsx() error {
	o, err := in.office()
	if err != nil {
		return err
	}
	o.date()
	b, main := workbook{office: o}, o.mainPart()
	links, err := o.links(main)
	if err != nil {
		return err
	}
	target := func(match func(relationship) bool, otherwise string) string {
		if i := slices.IndexFunc(links, match); i >= 0 {
			return links[i].target
		}
		return otherwise
	}
	err = errors.Join(b.readSheets(main),
		b.readStrings(target(func(l relationship) bool { return l.kind == "sharedStrings" }, "xl/sharedstrings.xml")),
		b.readStyles(target(func(l relationship) bool { return l.kind == "styles" }, "xl/styles.xml")))
	read := map[string]bool{}
	for i := 0; err == nil && i < len(b.sheets); i++ {
		s := b.sheets[i]
		part := target(func(l relationship) bool { return l.id == s.link }, fmt.Sprintf("xl/worksheets/sheet%d.xml", i+1))
		if o.parts[part] == nil || read[part] {
			return damaged("ZIP", fmt.Errorf("sheet %q is missing", s.name))
		}
		read[part] = true
		in.w.Enter(1, unnamedSheet.ReplaceAllString(s.name, ""))
		err = table.Grid(in.w, func(yield func(table.Row) error) error { return b.readRows(s.name, part, yield) }, table.Options{})
	}
	return err
}

func (b *workbook) readSheets(part string) error {
	return b.scan(part, handler{start: func(e element) error {
		switch e.Name.Local {
		case "sheet":
			b.sheets = append(b.sheets, sheet{doc.Shorten(doc.OneLine(e.get("name")), 100), e.get("id")})
			return b.held.add(4*cellCost+len(e.get("id")), "the list of sheets")
		case "workbookPr":
			if on, _ := strconv.ParseBool(e.get("date1904")); on {
				b.epoch = 1462
			}
		}
		return nil
	}})
}

func (b *workbook) readStrings(part string) error {
	var item strings.Builder
	return b.scan(part, handler{
		start: func(e element) error {
			if e.Name.Local == "rPh" { // how to pronounce it
				return errSkipElement
			}
			return nil
		},
		text: func(in, text string) {
			if in == "t" {
				item.WriteString(text[:min(len(text), max(0, maxLine-item.Len()))])
			}
		},
		end: func(name string) error {
			if name == "si" {
				b.strings = append(b.strings, unescapeCell(item.String()))
				size := item.Len()
				item.Reset()
				return b.held.add(cellCost/4+size, "the workbook's strings")
			}
			return nil
		},
	})
}

var cellEscape = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func unescapeCell(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return cellEscape.ReplaceAllStringFunc(text, func(escape string) string {
		r, _ := strconv.ParseInt(escape[2:6], 16, 32)
		return string(rune(r))
	})
}

// numberStyle is what a cell's format says that its number is.
type numberStyle struct {
	date, clock, percent bool
	digits               int // to pad a code to
}

var (
	builtInFormats = map[string]string{
		"9": "0%", "10": "0%", "14": "d", "15": "d", "16": "d", "17": "y", "18": "h", "19": "h", "20": "h", "21": "h", "22": "d h",
		"27": "d", "28": "d", "29": "d", "30": "d", "31": "d", "36": "d", "45": "s", "46": "h", "47": "s", "57": "d", "58": "d",
	}
	formatLiteral = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`)
)

func styleOf(format string) numberStyle {
	format, _, _ = strings.Cut(formatLiteral.ReplaceAllString(strings.ToLower(format), ""), ";")
	s := numberStyle{clock: strings.ContainsAny(format, "hs:"), percent: strings.Contains(format, "%")}
	s.date = strings.ContainsAny(format, "dy") || strings.Contains(format, "m") && !s.clock
	if strings.Trim(format, "0") == "" {
		s.digits = min(len(format), 30)
	}
	return s
}

func (b *workbook) readStyles(part string) error {
	formats := maps.Clone(builtInFormats)
	return b.scan(part, handler{start: func(e element) error {
		switch e.Name.Local {
		case "cellStyleXfs", "dxfs":
			return errSkipElement
		case "numFmt":
			formats[e.get("numFmtId")] = e.get("formatCode")
		case "xf":
			b.styles = append(b.styles, styleOf(formats[e.get("numFmtId")]))
		}
		return b.held.add(cellCost/4+len(e.get("formatCode")), "the workbook's styles")
	}})
}

// rawCell is a cell as the sheet has it.
type rawCell struct {
	kind, style, value string
	uncomputed         bool // has a formula, and no result so far
}

func (b *workbook) readRows(name, part string, yield func(table.Row) error) error {
	var row table.Row
	var c rawCell
	var column, shared int64
	var rowBytes int
	start := func(e element) error {
		switch e.Name.Local {
		case "row":
			number, _ := strconv.Atoi(e.get("r"))
			row, column = table.Row{Place: record.Place{Sheet: name, Row: max(number, row.Place.Row+1)}}, -1
		case "c":
			c, column = rawCell{kind: e.get("t"), style: e.get("s")}, max(columnOf(e.get("r")), column+1)
			if column >= maxColumns {
				return fmt.Errorf("sheet %q is past the limit of %d columns", name, maxColumns)
			}
		case "f":
			c.uncomputed = true
		case "v":
			c.uncomputed = c.uncomputed && c.kind != "str" // text may be empty
		case "rPh", "extLst":
			return errSkipElement
		}
		return nil
	}
	end := func(element string) error {
		switch element {
		case "row":
			rowBytes = 0
			return yield(row)
		case "c":
			value, err := b.value(c)
			if value.Column = int(column); value.Text != "" {
				row.Cells = append(row.Cells, value)
			} else if c.uncomputed {
				b.w.Warn("sheet %q has formulas with no saved result, which are left out; open and save it in a spreadsheet program", name)
			}
			if rowBytes += len(value.Text); rowBytes > maxLine {
				return tooLarge("a row", maxLine)
			}
			// One shared string can be used any number of times.
			if shared += int64(len(value.Text)); shared > b.opts.MaxUnpacked {
				return unpackedTooLarge(b.opts.MaxUnpacked)
			}
			return err
		}
		return nil
	}
	return b.scan(part, handler{start: start, end: end, text: func(in, text string) {
		if (in == "v" || in == "t") && len(c.value) < maxBlock*2 { // a cell holds 32,767 letters
			c.value += text
		}
	}})
}

// columnOf returns 0 for "A7", or -1 if there is no column in the reference.
func columnOf(reference string) int64 {
	var n int64
	for i := 0; i < min(len(reference), 4) && reference[i] >= 'A' && reference[i] <= 'Z'; i++ {
		n = n*26 + int64(reference[i]-'A') + 1
	}
	return n - 1
}

func (b *workbook) value(c rawCell) (table.Cell, error) {
	switch {
	case c.value == "":
		return table.Cell{}, nil
	case c.kind == "s":
		i, err := strconv.Atoi(c.value)
		if err != nil || i < 0 || i >= len(b.strings) {
			return table.Cell{}, damaged("XML", errors.New("a cell refers to text that the workbook lacks"))
		}
		return table.Cell{Text: b.strings[i]}, nil
	case c.kind == "b":
		return table.Cell{Text: strconv.FormatBool(c.value == "1")}, nil
	}
	n, err := strconv.ParseFloat(c.value, 64)
	if c.kind != "" && c.kind != "n" || err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return table.Cell{Text: unescapeCell(c.value)}, nil
	}
	var style numberStyle
	if i, _ := strconv.Atoi(c.style); i >= 0 && i < len(b.styles) {
		style = b.styles[i]
	}
	return b.number(n, style), nil
}

func (b *workbook) number(n float64, style numberStyle) table.Cell {
	const lastDay = 2958465 // of the year 9999
	switch {
	case style.date && n >= 1 && n <= lastDay:
		return table.Cell{Text: cell.FormatTime(cell.Serial(n + b.epoch))}
	case style.clock && n >= 0 && n <= lastDay:
		seconds := int64(math.Round(n * 86400))
		return table.Cell{Text: fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)}
	case style.percent:
		return table.Cell{Text: shown(n*100) + "%", Exact: true}
	}
	text := shown(n)
	if len(text) < style.digits && n >= 0 && n == math.Trunc(n) {
		return table.Cell{Text: strings.Repeat("0", style.digits-len(text)) + text}
	}
	return table.Cell{Text: text, Exact: true}
}

// shown rounds to the 15 digits that a spreadsheet shows: 0.1+0.2 is 0.3.
func shown(n float64) string {
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'g', 15, 64), 64)
	if size := math.Abs(n); size >= 1e21 || size < 1e-9 {
		return strconv.FormatFloat(n, 'g', -1, 64)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}
