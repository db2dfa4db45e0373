package table

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/memstone/memstone/ingest/internal/cell"
)

type kind uint8

const (
	words kind = iota
	year       // a number that could name a column
	number
	date
)

func kindOf(c Cell) kind {
	if n, err := strconv.Atoi(c.Text); err == nil && n >= 1900 && n <= 2100 {
		return year
	}
	if _, ok := cell.ParseNumber(c.Text); ok || c.Exact {
		return number
	}
	if isDate(c) {
		return date
	}
	return words
}

func isDate(c Cell) bool {
	_, ok := cell.ParseDate(c.Text)
	return ok && !c.Code
}

func hasValue(r Row) bool { return slices.ContainsFunc(r.Cells, IsValue) }

// findHeader returns the index of the header among a table's first rows, or -1.
// It is the first row of names that spans the columns in use below it; titles
// and "Account: 123" lines span fewer.
func findHeader(rows []Row) int {
	sparse := -1 // the latest row of names that leaves many columns unnamed
	for i, r := range rows {
		below := rows[i+1:]
		spans := len(r.Cells)*3 >= columnsUsed(below)*2
		switch named := names(r, below); {
		case len(below) > 1 && isLabel(r, below):
		case named && spans && !groups(r, below):
			return i
		case named && len(r.Cells) > 1:
			sparse = i
		case !named && spans && !headerAfterGap(rows[i:]):
			return sparse
		}
	}
	return sparse
}

// columnsUsed counts the columns that more than a stray row fills.
func columnsUsed(rows []Row) int {
	filled, used := map[int]int{}, 0
	for _, r := range rows {
		for _, c := range r.Cells {
			if filled[c.Column]++; filled[c.Column] == 1+len(rows)/8 {
				used++
			}
		}
	}
	return used
}

// names reports whether every cell of r can be a column's name. A year or a date
// can, if the column holds something else.
func names(r Row, below []Row) bool {
	return !slices.ContainsFunc(r.Cells, func(c Cell) bool {
		k := kindOf(c)
		return k == number || k != words && (len(below) == 0 || slices.ContainsFunc(below[:min(3, len(below))], func(b Row) bool {
			return kindOf(b.at(c.Column)) == k
		}))
	})
}

// isLabel reports whether r is a line of export details: "Account:", then a value.
func isLabel(r Row, below []Row) bool {
	first := r.Cells[0].Text
	comment := strings.HasPrefix(first, "# ") || strings.HasPrefix(first, "//")
	return (comment && len(r.Cells) < columnsUsed(below)) ||
		len(r.Cells) == 2 && strings.HasSuffix(first, ":") && !strings.HasSuffix(r.Cells[1].Text, ":")
}

// groups reports whether r stands above the real header: a fuller row of names,
// with data under it.
func groups(r Row, below []Row) bool {
	for i, next := range below[:max(0, len(below)-1)] {
		if hasValue(next) && len(next.Cells) > len(r.Cells) {
			break
		}
		if len(next.Cells) > len(r.Cells) && hasValue(below[i+1]) {
			return true
		}
		if i == 0 && hasValue(next) && !headerAfterGap(below) {
			break
		}
	}
	return false
}

// headerAfterGap reports whether the rows are a block of details, an empty row,
// and then a table that is at least as wide.
func headerAfterGap(rows []Row) bool {
	for i := 1; i+1 < len(rows); i++ {
		wider := len(rows[i].Cells) > len(rows[0].Cells)
		gap := rows[i].Place.Row > rows[i-1].Place.Row+1 && len(rows[i].Cells) == len(rows[0].Cells)
		if (wider || gap) && !hasValue(rows[i]) && hasValue(rows[i+1]) {
			return true
		}
	}
	return false
}

// isText reports whether a sheet holds lines of text rather than a table.
func isText(rows []Row) bool {
	return rows[0].Place.Sheet != "" && len(strings.Fields(rows[0].Cells[0].Text)) > 2 &&
		!slices.ContainsFunc(rows, func(r Row) bool { return len(r.Cells) > 1 || hasValue(r) })
}

// isUnits reports whether r, under a header, only has short words above numbers.
func isUnits(r, next Row) bool {
	return !slices.ContainsFunc(r.Cells, func(c Cell) bool {
		return kindOf(c) != words || utf8.RuneCountInString(c.Text) > 10 || kindOf(next.at(c.Column)) == words
	})
}

// IsValue reports whether a cell holds a number or a date.
func IsValue(c Cell) bool { return kindOf(c) != words }
