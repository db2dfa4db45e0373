package table

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/memstone/memstone/ingest/internal/cell"
)

// totalWord only adds weight to a row's arithmetic, which needs no language.
var totalWord = regexp.MustCompile(`(?i)total|\bsum|gesamt|totaal|итог|всего|razem|celkem|toplam|合計|合计`)

// running is a column's sum so far, under each decimal mark.
type running struct {
	point, comma float64
	terms        int // that are not zero
}

func (s *running) add(n running) {
	s.point += n.point
	s.comma += n.comma
	s.terms += n.terms
}

// equals allows for terms that are shown rounded to cents.
func (s running) equals(n running) bool {
	tolerance := 0.005 * math.Sqrt(float64(s.terms))
	return math.Abs(s.point-n.point) < tolerance || math.Abs(s.comma-n.comma) < tolerance
}

// sums are the running sums of a table's columns.
type sums struct{ all, sinceTotal map[int]running }

// termOf returns a cell's number as a sum of one term. Zero is no term.
func termOf(c Cell) (running, bool) {
	n, ok := cell.ParseNumber(c.Text)
	term := running{n.Value('.'), n.Value(','), 1}
	if c.Exact {
		v, err := strconv.ParseFloat(c.Text, 64)
		term, ok = running{v, v, 1}, err == nil
	}
	return term, ok && term.point != 0
}

func (s *sums) add(r Row) {
	if s.all == nil {
		s.all, s.sinceTotal = map[int]running{}, map[int]running{}
	}
	for _, c := range r.Cells {
		if term, ok := termOf(c); ok {
			for _, columns := range []map[int]running{s.all, s.sinceTotal} {
				sum := columns[c.Column]
				sum.add(term)
				columns[c.Column] = sum
			}
		}
	}
}

// match is how well a row's numbers equal the sums of those above.
type match struct {
	columns int // that do
	others  int // that do not
	terms   int // the most that one of them sums
	largest float64
	rare    bool // one of them has too many digits to match by chance
}

func (s *sums) match(r Row) match {
	var m match
	for _, c := range r.Cells {
		term, ok := termOf(c)
		if !ok {
			continue
		}
		sum := s.sinceTotal[c.Column]
		if !sum.equals(term) {
			sum = s.all[c.Column]
		}
		if !sum.equals(term) {
			m.others++
			continue
		}
		m.columns++
		m.largest = max(m.largest, math.Abs(term.point))
		m.terms = max(m.terms, sum.terms)
		digits := strings.Trim(strings.ReplaceAll(strconv.FormatFloat(term.point, 'f', 2, 64), ".", ""), "-0")
		m.rare = m.rare || len(digits) >= 4
	}
	return m
}

func filledCells(r Row) int {
	return len(slices.DeleteFunc(slices.Clone(r.Cells), func(c Cell) bool { return isBlank(c.Text) }))
}

// isBlank also knows the dash, which is how people write an empty cell.
func isBlank(text string) bool { return strings.Trim(text, "-–—") == "" }

// addsUp decides whether r totals the rows above it. Any row can equal their sum by chance,
// so something else must set it apart too. doubt says that too little does.
func (g *grid) addsUp(r Row, dated, last bool) (total, doubt bool) {
	m := g.sums.match(r)
	if m.columns == 0 {
		return false, false
	}
	worded := slices.ContainsFunc(r.Cells, func(c Cell) bool { return totalWord.MatchString(c.Text) })
	sparse := filledCells(r) < filledCells(g.last)
	if m.terms < 2 {
		return worded && !dated && (g.dated || sparse), false
	}
	switch {
	case dated:
		return worded && (last || sparse), false
	case g.dated || worded:
		return true, false
	case m.others > m.columns:
		return false, false
	case m.rare && (last || sparse), last && sparse, last && m.columns > 1 && m.terms > 2:
		return true, false
	}
	return false, last && (m.terms > 2 || m.largest >= 20)
}
