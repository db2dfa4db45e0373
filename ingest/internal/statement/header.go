package statement

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/memstone/memstone/ingest/internal/layout"
)

type role uint8

const (
	textRole role = iota
	dateRole
	amountRole
	debitRole
	creditRole
	balanceRole
	extraRole // a fee, a rate, or the amount in another currency
)

func (r role) isMoney() bool { return r >= amountRole }

// column is where a name stands in a header. Its cells may be wider, or stand beside it.
type column struct {
	name        string // empty if the table has no header
	left, right float64
	role        role
}

func (c column) overlap(left, right float64) float64 {
	return layout.Overlap(c.left, c.right, left, right)
}

// header names the columns of the lines below it.
type header struct {
	columns    []column
	first, end int // its lines
	words      layout.Line
	heading    string // of a section, if it stands so close as to be among those lines
}

const (
	maxNameWords = 8
	maxColumns   = 40
	sampleLines  = 40
	maxReach     = 14 // sizes of type from a name to the amounts of its column
)

// findHeaders returns the headers of a page's tables of transactions, from the top.
func findHeaders(page []line, before []column) []header {
	var headers []header
	for i, floor := 0, 0; i < len(page); i++ {
		if !namesAmounts(page[i]) || isHeading(page, i) {
			continue
		}
		h := stack(page, floor, i)
		if h.namesTransactions() && (h.standsOverRows(page[h.end:]) || sameNames(h.columns, before)) {
			headers = append(headers, h)
			floor = h.end
			i = h.end - 1
		}
	}
	return headers
}

// isHeading tells a title such as "Deposits" from one name that stands on a line of its own,
// halfway between the lines of other names, and from names that are only a space apart.
func isHeading(page []line, i int) bool {
	halfway := i > 0 && step(page[i-1], page[i]) < halfStep || i+1 < len(page) && step(page[i], page[i+1]) < halfStep
	closeSet := len(page[i]) > 2 && dateName.MatchString(page[i].text())
	return len(page[i].cells()) == 1 && !halfway && !closeSet
}

func sameNames(a, b []column) bool {
	return slices.EqualFunc(a, b, func(x, y column) bool { return x.name == y.name })
}

// roleByName is textRole for a name that is not that of a column of money.
func roleByName(name string) role {
	debit, credit := debitName.MatchString(name), creditName.MatchString(name)
	switch {
	case dateName.MatchString(name) && !amountName.MatchString(name) && !balanceName.MatchString(name):
		return textRole
	case balanceName.MatchString(name):
		return balanceRole
	case debit && credit:
		return amountRole
	case credit:
		return creditRole
	case debit || paymentsName.MatchString(name) && !textName.MatchString(name):
		return debitRole
	case extraName.MatchString(name):
		return extraRole
	case amountName.MatchString(name):
		return amountRole
	}
	return textRole
}

// names returns the phrases of a line that could be the names of columns.
func names(l line) []layout.Line {
	var phrases []layout.Line
	for _, c := range l.cells() {
		if !c.has(dateKind) && !c.has(amountKind) && len(c) <= maxNameWords {
			phrases = append(phrases, c.words())
		}
	}
	return phrases
}

// namesAmounts reports whether l names a column of money, and has no value among its known
// names. A sidebar may have one beside them.
func namesAmounts(l line) bool {
	var known []layout.Line
	namesMoney := false
	for _, phrase := range names(l) {
		if text := phrase.Text(); isKnownName(text) {
			known = append(known, phrase)
			namesMoney = namesMoney || amountName.MatchString(text) || roleByName(text).isMoney()
		}
	}
	if !namesMoney || looksLikeRow(l) {
		return false
	}
	if len(known) == 1 && (l.has(amountKind) || l.has(dateKind)) { // a label and its value
		return false
	}
	among := l.between(known[0].Left(), known[len(known)-1].Right())
	return !among.has(dateKind) && !among.has(amountKind)
}

// stack makes a header of line i, and of the lines close above and below it that hold the
// rest of its names.
func stack(page []line, floor, i int) header {
	h := header{first: i, end: i + 1}
	for h.first > max(floor, i-3) && step(page[h.first-1], page[h.first]) < 1.6 && continuesNames(page[h.first-1], page[i]) {
		h.first--
	}
	for h.end < min(len(page), i+5) && step(page[h.end-1], page[h.end]) < 1.6 && continuesNames(page[h.end], page[i]) {
		// A line that is nearer to the next one starts the first row.
		if h.end+1 < len(page) && len(names(page[h.end])) == 1 && page[h.end+1].has(amountKind) && step(page[h.end-1], page[h.end]) > halfStep &&
			step(page[h.end], page[h.end+1]) < step(page[h.end-1], page[h.end])-0.05 {
			break
		}
		h.end++
	}
	rows := datedLines(page[h.end:])
	for _, l := range slices.Backward(page[h.first:h.end]) {
		for _, phrase := range names(l) {
			for _, name := range splitNames(phrase, rows) {
				h.prepend(name)
			}
		}
	}
	slices.SortFunc(h.columns, func(a, b column) int { return cmp.Compare(a.left, b.left) })
	return h
}

// continuesNames tells more of a header's names from a row, a title or a section's heading.
func continuesNames(l, seed line) bool {
	within := l.between(seed[0].left()-12*seed[0].size(), seed[len(seed)-1].right())
	if len(within) == 0 {
		within = l
	}
	if within.has(dateKind) || within.has(amountKind) || within[0].size() > 1.15*seed[0].size() {
		return false
	}
	phrases := names(within)
	if len(phrases) != 1 {
		return len(phrases) > 1
	}
	if math.Abs(step(seed, l)) < halfStep {
		return true
	}
	text := phrases[0].Text()
	atMargin := phrases[0].Left() < seed[0].right()
	return len(phrases[0]) <= 4 && (dateName.MatchString(text) || !atMargin && !isSection(text) || !atMargin && len(phrases[0]) == 1)
}

// between returns the tokens that start from left to before right.
func (l line) between(left, right float64) line {
	return slices.DeleteFunc(slices.Clone(l), func(t *token) bool { return t.left() < left || t.left() >= right })
}

// datedLines returns the first lines that have a date as a cell, each with the lines just
// under it that have an amount.
func datedLines(lines []line) []line {
	var sample []line
	lastDated := math.MinInt / 2
	for i, l := range lines[:min(len(lines), 4*sampleLines)] {
		if slices.ContainsFunc(l, func(t *token) bool { return t.kind == dateKind && t.starts }) {
			lastDated = i
		} else if i > lastDated+3 || !l.has(amountKind) || totalLabel.MatchString(l.text()) {
			continue
		}
		if sample = append(sample, l); len(sample) == sampleLines {
			break
		}
	}
	return sample
}

// splitNames parts names that stand only a space apart, where the cells below start or end.
func splitNames(phrase layout.Line, rows []line) []layout.Line {
	var parts []layout.Line
	start := 0
	for i := 1; i < len(phrase); i++ {
		a, b := phrase[i-1], phrase[i]
		aligned := 0
		for _, row := range rows {
			if slices.ContainsFunc(row, func(t *token) bool {
				if t.kind == amountKind {
					return math.Abs(t.right()-a.Right) < 0.1*a.Size
				}
				return t.starts && math.Abs(t.left()-b.Left) < 0.1*b.Size
			}) {
				aligned++
			}
		}
		if aligned > 0 && aligned*4 >= len(rows) && isKnownName(phrase[start:i].Text()) && isKnownName(phrase[i:].Text()) {
			parts = append(parts, phrase[start:i])
			start = i
		}
	}
	return append(parts, phrase[start:])
}

func isKnownName(name string) bool {
	return dateName.MatchString(name) || laterDate.MatchString(name) || textName.MatchString(name) || roleByName(name).isMoney()
}

// prepend adds a phrase from a line above those added so far. One that spans several
// columns names their group, and stays in the page's text.
func (h *header) prepend(phrase layout.Line) {
	var under []*column
	for i := range h.columns {
		if h.columns[i].overlap(phrase.Left(), phrase.Right()) > 0 {
			under = append(under, &h.columns[i])
		}
	}
	switch len(under) {
	case 0:
		h.columns = append(h.columns, column{name: layout.Plain(phrase.Text()), left: phrase.Left(), right: phrase.Right()})
	case 1:
		c := under[0]
		c.name = layout.Plain(phrase.Text() + " " + c.name)
		c.left = min(c.left, phrase.Left())
		c.right = max(c.right, phrase.Right())
	default:
		if phrase.Left() <= under[0].left+phrase[0].Size && under[0] == h.leftmost() && isSection(phrase.Text()) {
			h.heading = phrase.Text()
		}
		return
	}
	h.words = append(h.words, phrase...)
}

func (h *header) leftmost() *column {
	first := &h.columns[0]
	for i := range h.columns {
		if h.columns[i].left < first.left {
			first = &h.columns[i]
		}
	}
	return first
}

func (h header) namesTransactions() bool {
	hasMoney := slices.ContainsFunc(h.columns, func(c column) bool { return roleByName(c.name).isMoney() })
	hasOther := slices.ContainsFunc(h.columns, func(c column) bool {
		return roleByName(c.name) == textRole && (namesRowDate(c.name) || textName.MatchString(c.name))
	})
	return hasMoney && hasOther && len(h.columns) <= maxColumns
}

func namesRowDate(name string) bool {
	return dateName.MatchString(name) && !notRowDate.MatchString(name)
}

// standsOverRows reports whether dates and amounts soon follow under the names. A wrapped
// description can hold a header's words too, but stands over neither.
func (h header) standsOverRows(below []line) bool {
	namesDates := slices.ContainsFunc(h.columns, func(c column) bool { return namesRowDate(c.name) })
	var dated, paid bool
	for _, l := range below[:min(len(below), 16)] {
		for _, t := range l {
			c := h.columns[nearest(h.columns, t)]
			near := c.overlap(t.left(), t.right()) > -3*t.size()
			dated = dated || t.kind == dateKind && t.starts && (!namesDates || near && (namesRowDate(c.name) || laterDate.MatchString(c.name)))
			paid = paid || t.kind >= amountKind && t.ends && roleByName(h.columns[columnOfAmount(h.columns, t)].name).isMoney()
		}
	}
	return dated && paid
}

func nearest(columns []column, t *token) int {
	best := 0
	for i, c := range columns {
		if c.overlap(t.left(), t.right()) > columns[best].overlap(t.left(), t.right()) {
			best = i
		}
	}
	return best
}

// columnOfAmount returns the column that an amount stands under. Amounts are mostly set
// to the right, so one that stands between two names belongs to the name on its left.
func columnOfAmount(columns []column, t *token) int {
	i := nearest(columns, t)
	if i > 0 && t.right() <= columns[i].left && (columns[i-1].role.isMoney() || roleByName(columns[i-1].name).isMoney()) {
		return i - 1
	}
	return i
}

// withRoles decides what each column holds, by its cells first and then by its name.
func withRoles(columns []column, body []line) []column {
	type census struct{ dates, amounts, texts int }
	counts := make([]census, len(columns))
	for _, l := range datedLines(body) {
		for _, c := range l.cells() {
			t := c[0]
			i := nearest(columns, t)
			reach := -columns[i].overlap(t.left(), c[len(c)-1].right()) / t.size()
			switch {
			case t.kind == dateKind && reach < 3:
				counts[i].dates++
			case t.kind >= amountKind && t.ends && reach < maxReach:
				i = columnOfAmount(columns, t)
				if t.kind == amountKind && t.starts || roleByName(columns[i].name).isMoney() {
					counts[i].amounts++
				} else if t.starts {
					counts[i].texts++ // a reference or a card's number
				}
			case reach < 0 && strings.ContainsFunc(c.text(), isLetter):
				counts[i].texts++
			}
		}
	}
	columns = slices.Clone(columns)
	for i, n := range counts {
		c := &columns[i]
		named := roleByName(c.name)
		switch {
		case n.dates > 0 && (n.dates >= n.texts || namesRowDate(c.name)) && n.dates >= n.amounts:
			c.role = dateRole
		case named.isMoney() && n.amounts*2 >= n.texts:
			c.role = named
		case n.amounts > n.texts && !textName.MatchString(c.name):
			c.role = amountRole
		case n.texts == 0 && namesRowDate(c.name):
			c.role = dateRole
		}
	}
	return columns
}
