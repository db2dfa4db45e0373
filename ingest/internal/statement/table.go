package statement

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/memstone/memstone/internal/money"
)

// table is one header's columns, on one page.
type table struct {
	columns []column
	page    int
	// left and right part it from a sidebar, or from the table beside it.
	left, right float64
	// datesApart says that dates have a column to themselves. Otherwise a row's date is
	// a line of its description.
	datesApart bool
	starts     map[int]int // for a left edge of text, the column that such text was seen under

	marksIn  []bool // by column: its cells only say debit or credit
	allMinus []bool // by column: none of its amounts is positive
}

// tablesOf returns the table that the columns make, or several if they repeat across the page.
func tablesOf(columns []column, body []line, page int) []*table {
	var tables []*table
	left := math.Inf(-1)
	for len(columns) > 0 {
		n := firstTable(columns)
		t := &table{columns: slices.Clone(columns[:n]), page: page, left: left, right: math.Inf(1)}
		if n < len(columns) {
			t.right = max(columns[n].left-3*body[0][0].size(), columns[n-1].right)
			left = t.right
		}
		t.datesApart = t.has(dateRole) && (t.has(textRole) || slices.ContainsFunc(t.columns, func(c column) bool { return namesRowDate(c.name) }))
		if !t.datesApart {
			t.freeDates()
		}
		t.leaveOutSidebars(body)
		t.nameColumns()
		tables = append(tables, t)
		columns = columns[n:]
	}
	return tables
}

// firstTable counts the columns before the one that starts the same table again.
func firstTable(columns []column) int {
	isMoney := func(c column) bool { return c.role.isMoney() }
	isDate := func(c column) bool { return c.role == dateRole }
	for i := 2; i < len(columns); i++ {
		again := columns[i].name == columns[0].name && columns[i].role == columns[0].role
		if again && slices.ContainsFunc(columns[:i], isMoney) && slices.ContainsFunc(columns[i:], isMoney) && slices.ContainsFunc(columns[i:], isDate) {
			return i
		}
	}
	return len(columns)
}

func (t *table) has(r role) bool { return t.index(r) >= 0 }

func (t *table) index(r role) int {
	return slices.IndexFunc(t.columns, func(c column) bool { return c.role == r })
}

// freeDates gives the dates a column that stands nowhere on the page.
func (t *table) freeDates() {
	for i := range t.columns {
		if t.columns[i].role == dateRole {
			t.columns[i].role = textRole
		}
	}
	t.columns = slices.Insert(t.columns, 0, column{role: dateRole, left: -1e9, right: -1e9})
}

// leaveOutSidebars drops outer names that only happen to stand on the header's line, and
// bounds the table where its outermost column holds values.
func (t *table) leaveOutSidebars(body []line) {
	rows := datedLines(body)
	if len(rows) == 0 {
		return
	}
	size := rows[0][0].size()
	belongs := func(c column) bool {
		if c.role == dateRole || isPlainName(c.name) || textName.MatchString(c.name) && !extraName.MatchString(c.name) && len(strings.Fields(c.name)) <= 3 {
			return true
		}
		level := 0
		for _, l := range rows {
			at := max(0, slices.IndexFunc(l, func(x *token) bool { return x.kind == dateKind }))
			if slices.ContainsFunc(l, func(x *token) bool {
				return c.overlap(x.left(), x.right()) > -2*size && math.Abs(x.words[0].Baseline-l[at].words[0].Baseline) < 0.1*size
			}) {
				level++
			}
		}
		return level*3 > len(rows)*2 || c.role.isMoney() && c.role != extraRole && (c.name == "" || roleByName(c.name).isMoney()) && level > 0
	}
	for n := len(t.columns); n > 2 && t.holdsMoney(t.columns[:n-1]); n-- {
		last := t.columns[n-1]
		if last.role == textRole {
			last.left = min(last.left, t.columns[n-2].right+3*size) // its name may be centred far from its text
		}
		if belongs(last) {
			break
		}
		t.right = min(t.right, t.columns[n-1].left-size/2)
		t.columns = t.columns[:n-1]
	}
	for len(t.columns) > 2 && !belongs(t.columns[0]) {
		t.columns = t.columns[1:]
	}
	if first := t.columns[0]; first.role == dateRole && t.datesApart {
		t.left = max(t.left, min(first.left, t.edge(rows, 0, math.Min))-3*size)
	}
	if last := len(t.columns) - 1; t.columns[last].role.isMoney() {
		t.right = min(t.right, t.edge(rows, last, math.Max)+size/4)
	}
}

// isPlainName reports whether a name is mostly words that columns are called by.
func isPlainName(name string) bool {
	words := slices.DeleteFunc(strings.Fields(name), func(word string) bool { return len(word) < 3 })
	known := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !isKnownName(word) || extraName.MatchString(word) })
	return len(known)*2 > len(words) || len(words) <= 3 && roleByName(name).isMoney() && !extraName.MatchString(name)
}

func (t *table) holdsMoney(columns []column) bool {
	return slices.ContainsFunc(columns, func(c column) bool { return c.role.isMoney() })
}

// edge returns the outer edge of column i with its values: the left one under math.Min, and
// the right one under math.Max.
func (t *table) edge(rows []line, i int, outer func(a, b float64) float64) float64 {
	c := t.columns[i]
	edge := outer(c.left, c.right)
	for _, l := range rows {
		for _, x := range l {
			if c.role.isMoney() && x.kind == textKind && x.left() > c.right && strings.ContainsFunc(x.words[0].Text, isLetter) && money.Currency(x.words[0].Text) == "" {
				break // a sidebar starts
			}
			fits := c.role == dateRole && x.kind == dateKind || c.role.isMoney() && x.kind >= amountKind && x.ends
			if fits && columnOfAmount(t.columns, x) == i && c.overlap(x.left(), x.right()) > -maxReach*x.size() && x.left() < t.right {
				edge = outer(edge, outer(x.left(), x.right()))
				break // the next one is the sidebar's
			}
		}
	}
	return edge
}

var defaultNames = map[role]string{
	textRole: "Description", dateRole: "Date", amountRole: "Amount", debitRole: "Debit", creditRole: "Credit",
	balanceRole: "Balance", extraRole: "Other amount",
}

func (t *table) nameColumns() {
	if !t.has(textRole) {
		t.columns = append(t.columns, column{left: 1e9, right: 1e9})
	}
	// Beside a column of debits, "Payments" are those made to a card.
	for i, c := range t.columns {
		if c.role == debitRole && !debitName.MatchString(c.name) && !t.has(creditRole) &&
			slices.ContainsFunc(t.columns, func(other column) bool { return other.role == debitRole && debitName.MatchString(other.name) }) {
			t.columns[i].role = creditRole
		}
	}
}

// names returns a distinct name for each column.
func (t *table) names() []string {
	var names []string
	taken := map[string]int{}
	for _, c := range t.columns {
		name := strings.TrimSpace(strings.TrimPrefix(c.name, "$ "))
		if name == "" {
			name = defaultNames[c.role]
		}
		if taken[name]++; taken[name] > 1 {
			name += " " + strconv.Itoa(taken[name])
		}
		names = append(names, name)
	}
	return names
}

// entry is a line of a table, sorted into its columns.
type entry struct {
	line    line
	values  []*token // by column; nil where it has none
	texts   []string // by column
	time    string
	year    int // of a date that has wrapped
	dated   bool
	paid    bool // has a value in a column of money
	outside bool // its words stand where a row's cannot, as a heading's or a paragraph's do
}

// label is all of the entry's text.
func (e *entry) label() string { return strings.Join(strings.Fields(strings.Join(e.texts, " ")), " ") }

// entries sorts the body's lines into the table's columns.
func (t *table) entries(body []line) []*entry {
	var lines []line
	for _, l := range body {
		if l = l.between(t.left, t.right); len(l) > 0 {
			lines = append(lines, l)
		}
	}
	t.starts = map[int]int{}
	for _, l := range datedLines(lines) {
		for _, c := range l.cells() {
			if i := t.textUnder(c); i >= 0 && !c[0].isValue() {
				t.starts[int(c[0].left())] = i
			}
		}
	}
	entries := make([]*entry, len(lines))
	for i, l := range lines {
		entries[i] = t.entry(l)
	}
	return entries
}

func (t *table) entry(l line) *entry {
	e := &entry{line: l, values: make([]*token, len(t.columns)), texts: make([]string, len(t.columns))}
	cells := l.cells()
	for n, c := range cells {
		i := t.columnOfValue(c[0], e)
		if i < 0 && e.dated && !e.paid {
			i = t.columnOfStray(cells[n:])
		}
		if i >= 0 {
			e.values[i] = c[0]
			e.dated = e.dated || t.columns[i].role == dateRole
			e.paid = e.paid || t.columns[i].role.isMoney()
			c = c[1:]
		}
		if len(c) > 0 {
			t.addText(e, c)
		}
	}
	return e
}

// columnOfValue returns the free column of dates or of money that x belongs in, or -1.
func (t *table) columnOfValue(x *token, e *entry) int {
	i := nearest(t.columns, x)
	switch {
	case x.kind == dateKind && !t.datesApart:
		i = 0
	case x.kind == dateKind:
		if t.columns[i].role != dateRole || t.columns[i].overlap(x.left(), x.right()) < -3*x.size() {
			return -1
		}
	case x.kind == textKind || !x.ends || !x.starts && !e.dated:
		return -1
	default:
		i = columnOfAmount(t.columns, x)
		c := t.columns[i]
		// Left of its name, or after other words, it may only end a description.
		before := x.right() < c.left-2*x.size() || !x.starts && c.overlap(x.left(), x.right()) <= 0
		if !c.role.isMoney() || before || x.kind == numberKind && (!e.dated || !x.starts || c.name == "") {
			return -1
		}
	}
	if e.values[i] != nil {
		return -1
	}
	return i
}

// columnOfStray places an amount that ends a dated line but stands under no name, if the
// table has only one column for it. rest is the line from that amount on.
func (t *table) columnOfStray(rest []line) int {
	x := rest[0][0]
	amounts := slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return !c.role.isMoney() })
	if len(rest) > 1 || x.kind != amountKind || !x.starts || len(amounts) != 1 || !t.datesApart || t.columns[len(t.columns)-1].role == textRole && t.columns[len(t.columns)-1].name != "" {
		return -1
	}
	return t.index(amounts[0].role)
}

func (t *table) addText(e *entry, c line) {
	text := c.text()
	under := t.columns[nearest(t.columns, c[0])]
	switch {
	case isSign(text) || text == "—" || money.Currency(text) != "" && under.role != textRole:
		return // an empty cell, or a currency sign set far from its digits
	case timeOfDay.MatchString(text) && under.role == dateRole:
		e.time = cmp.Or(e.time, text)
		return
	case under.role == dateRole && c[0].kind == numberKind && len(c) == 1 && len(text) == 4 && !e.dated:
		e.year, _ = strconv.Atoi(text)
		return
	}
	if first := t.columns[0]; first.role == dateRole && t.datesApart && !e.dated && c[0].left() < first.right && strings.ContainsFunc(text, isLetter) {
		e.outside = true
	}
	if len(c) > 12 && !e.dated && slices.ContainsFunc(t.columns, func(col column) bool {
		return col.role.isMoney() && col.overlap(c[0].left(), c[len(c)-1].right()) > 0
	}) {
		e.outside = true
	}
	i := t.columnOfText(c)
	e.texts[i] = strings.TrimSpace(e.texts[i] + " " + text)
}

// textUnder returns the first column of text whose name stands over c, or -1.
func (t *table) textUnder(c line) int {
	return slices.IndexFunc(t.columns, func(col column) bool {
		return col.role == textRole && col.overlap(c[0].left(), c[len(c)-1].right()) > 0
	})
}

// columnOfText places text that stands under no name with longer text that starts where it
// does, or else with the name on its left.
func (t *table) columnOfText(c line) int {
	if i := t.textUnder(c); i >= 0 {
		return i
	}
	if i, ok := t.starts[int(c[0].left())]; ok {
		return i
	}
	after := slices.IndexFunc(t.columns, func(col column) bool { return col.left > c[0].left() })
	if after > 0 && t.columns[after-1].role == textRole {
		return after - 1
	}
	best, bestOverlap := 0, math.Inf(-1)
	for i, col := range t.columns {
		if overlap := col.overlap(c[0].left(), c[0].right()); col.role == textRole && overlap > bestOverlap {
			best, bestOverlap = i, overlap
		}
	}
	return best
}
