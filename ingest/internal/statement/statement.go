// Package statement finds the transactions in the pages of a bank's or a card's statement.
//
// It knows no bank. The words of a line are read as dates, amounts and text (token.go). A
// table's columns come from its header (header.go), or else from how its values line up
// (headerless.go). Lines are sorted into the columns (table.go) and joined into rows
// (rows.go). The rows get their years (dates.go) and signs (signs.go), and are checked
// against the statement's own balances and totals (check.go).
package statement

import (
	"cmp"
	"slices"
	"strings"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/layout"
)

// maxLineWords bounds the work for a line. No table is that wide.
const maxLineWords = 200

// Read returns the transactions of each page as blocks, and takes their words. It offers w
// the date that the document states as its own, statement or not, and warns of rows that
// may be missing or wrong.
func Read(w *doc.Writer, pages [][]layout.Line) map[int][]doc.Block {
	var s statement
	for number, page := range pages {
		s.pages = append(s.pages, nil)
		for _, words := range page {
			if len(words) <= maxLineWords {
				s.pages[number] = append(s.pages[number], tokenize(words))
			}
		}
		s.readPage(number)
	}
	s.readStrays()
	s.dropRepeatedTables()
	var v verdict
	if len(only(s.rows, transaction)) > 0 {
		v = s.reconcile()
	}
	transactions := only(s.rows, transaction)
	if len(transactions) == 0 {
		v = verdict{} // balances alone are a summary
	}
	s.take(transactions)
	dates := calendar{w: w, created: w.FileDate()}
	for number, page := range s.pages {
		dates.stated = append(dates.stated, statedDates(page, number)...)
	}
	if len(transactions) > 0 {
		dates.date(transactions)
	}
	w.Date(dates.own(), doc.Stated)
	s.report(w, len(transactions), v)
	return s.blocks(w, transactions)
}

type statement struct {
	pages   [][]line
	rows    []*row
	headers map[*table]layout.Line

	columns []column // of the latest table, which the next page may continue
	cursor  cursor
}

func (s *statement) readPage(number int) {
	page := s.pages[number]
	headers := findHeaders(page, s.columns)
	top := len(page)
	if len(headers) > 0 {
		top = headers[0].first
	}
	s.readWithoutHeader(page[:top], number)
	for i, h := range headers {
		end := len(page)
		if i+1 < len(headers) {
			end = headers[i+1].first
		}
		heading := cmp.Or(h.heading, headingAbove(page[:h.first]))
		if heading != "" || i > 0 || !sameNames(h.columns, s.columns) {
			s.cursor = cursor{section: heading, date: s.cursor.date}
		}
		s.cursor.pending = s.cursor.pending && !namesAnotherTable(page[:h.first]) || isPending(page[:h.first])
		body := page[h.end:end]
		h.columns = withRoles(h.columns, body)
		if !isDailyBalance(h, page[:h.first]) {
			s.readTable(h, body, number)
		}
	}
}

// readWithoutHeader reads the lines above a page's first header. They may continue the table
// of the page before, or be a table with no header of known words.
func (s *statement) readWithoutHeader(lines []line, number int) {
	for _, columns := range [][]column{s.columns, s.shifted(lines)} {
		if len(columns) > 0 && continues(columns, lines) {
			s.readTable(header{columns: columns}, lines, number)
			return
		}
	}
	fewest := 3
	if len(s.rows) > 0 {
		fewest = 2
	}
	h, ok := columnsByShape(lines, fewest)
	if !ok {
		return
	}
	if heading := headingAbove(lines[:h.first]); heading != "" {
		s.cursor.section = heading
	}
	s.readTable(h, lines[h.end:], number)
}

// shifted returns the latest columns, moved as far as the dates have on this page. Facing
// pages have different margins.
func (s *statement) shifted(lines []line) []column {
	dates := commonest(spansOf(slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !looksLikeRow(l) }), dateKind))
	if dates.count < 2 || len(s.rows) == 0 || s.cursor.date == nil {
		return nil
	}
	columns := slices.Clone(s.columns)
	for i := range columns {
		columns[i].left += dates.left - s.cursor.date.left()
		columns[i].right += dates.left - s.cursor.date.left()
	}
	return columns
}

// readStrays makes doubtful rows of the lines that look like transactions and are in no table,
// such as a lone payment above the purchases. They count if the balances need them.
func (s *statement) readStrays() {
	used := map[*token]bool{}
	for _, r := range s.rows {
		for _, e := range r.entries {
			for _, t := range e.line {
				used[t] = true
			}
		}
	}
	const most = 200
	strays := 0
	for number, page := range s.pages {
		for i, l := range page {
			if strays == most || !looksLikeRow(l) || slices.ContainsFunc(l, func(t *token) bool { return used[t] }) {
				continue
			}
			h, ok := columnsByShape(page[i:i+1], 1)
			if !ok {
				continue
			}
			for _, t := range tablesOf(h.columns, page[i:i+1], number) {
				rows := only(t.rows(t.entries(page[i:i+1]), &cursor{section: headingAbove(page[:i])}), transaction)
				t.studySigns(rows)
				for _, r := range rows {
					r.stray = true
					r.doubtful = true
				}
				s.rows = append(s.rows, rows...)
			}
			strays++
		}
	}
	slices.SortStableFunc(s.rows, func(a, b *row) int { return a.table.page - b.table.page })
}

// continues reports whether most of the lines that look like rows fit the columns.
func continues(columns []column, lines []line) bool {
	rows, fitting := 0, 0
	for _, l := range lines {
		dated := slices.ContainsFunc(l, func(t *token) bool {
			c := columns[nearest(columns, t)]
			return t.kind == dateKind && t.starts && c.role == dateRole && c.overlap(t.left(), t.right()) > -t.size()
		})
		paid := slices.ContainsFunc(l, func(t *token) bool {
			c := columns[columnOfAmount(columns, t)]
			return t.kind == amountKind && t.ends && c.role.isMoney() && c.overlap(t.left(), t.right()) > -6*t.size()
		})
		if looksLikeRow(l) {
			rows++
		}
		if dated && (paid && looksLikeRow(l) || !l.has(amountKind) && len(l) > 1 && l[0].ends) {
			fitting++
		}
	}
	return fitting > 0 && fitting*2 > rows
}

// headingAbove returns the section's heading among the last few lines, if there is one.
func headingAbove(lines []line) string {
	for _, l := range slices.Backward(lines[max(0, len(lines)-4):]) {
		first := l.cells()[0]
		if looksLikeRow(l) || totalLabel.MatchString(first.text()) {
			break
		}
		if isSection(first.text()) && (!l.has(amountKind) || len(l) > 8) {
			return first.text()
		}
	}
	return ""
}

// isPending reports whether the heading just above a table says that its rows are not booked.
func isPending(above []line) bool {
	return len(above) > 0 && pendingHeading.MatchString(above[len(above)-1].cells()[0].text())
}

// namesAnotherTable reports whether the line above a header is a title, and not a page's head.
func namesAnotherTable(above []line) bool {
	return len(above) > 0 && textName.MatchString(above[len(above)-1].text())
}

// isDailyBalance recognises a table of only dates and amounts that lists balances.
func isDailyBalance(h header, above []line) bool {
	if slices.ContainsFunc(h.columns, func(c column) bool { return c.role == textRole || c.role == debitRole || c.role == creditRole }) {
		return false
	}
	return slices.ContainsFunc(above[max(0, len(above)-3):], func(l line) bool { return balanceName.MatchString(l.text()) && !l.has(amountKind) })
}

func (s *statement) readTable(h header, body []line, number int) {
	if len(body) == 0 {
		s.columns = h.columns
		return
	}
	for _, t := range tablesOf(h.columns, body, number) {
		rows := t.rows(t.entries(body), &s.cursor)
		if len(only(rows, transaction)) == 0 {
			continue
		}
		t.studySigns(rows)
		s.rows = append(s.rows, rows...)
		s.columns = h.columns
		if s.headers == nil {
			s.headers = map[*table]layout.Line{}
		}
		s.headers[t] = slices.DeleteFunc(slices.Clone(h.words), func(w *layout.Word) bool { return w.Left < t.left || w.Left >= t.right })
	}
}

// dropRepeatedTables leaves as text a table that only lists again the rows of another, as a
// summary of checks does.
func (s *statement) dropRepeatedTables() {
	type key struct {
		date   string
		amount mills
	}
	keyOf := func(r *row) key {
		a, _ := r.printed()
		t, _ := r.date.date.Time(1)
		return key{t.Format("01-02"), a.value.abs()}
	}
	seen := map[key]*row{}
	repeats := map[*table]bool{}
	for _, r := range only(s.rows, transaction) {
		first := seen[keyOf(r)]
		repeat := first != nil && !sameNames(first.table.columns, r.table.columns) && first.table.has(balanceRole) && !r.table.has(balanceRole)
		if all, begun := repeats[r.table]; all || !begun {
			repeats[r.table] = repeat
		}
		if first == nil {
			seen[keyOf(r)] = r
		}
	}
	s.rows = slices.DeleteFunc(s.rows, func(r *row) bool { return repeats[r.table] })
}

// take marks the words that the rows carry, so that the pages' text does not repeat them.
func (s *statement) take(transactions []*row) {
	for _, r := range transactions {
		s.headers[r.table].Take()
		for _, e := range r.entries {
			e.line.words().Take()
		}
	}
}

func (s *statement) report(w *doc.Writer, transactions int, v verdict) {
	for _, problem := range v.problems[:min(len(v.problems), 3)] {
		w.Warn("%s: a row may be missing or misread", problem)
	}
	if v.agrees != "" && len(v.problems) == 0 {
		w.Note("%s agree with the statement's %s", doc.Count(transactions, "row"), v.agrees)
		if v.agrees == "opening and closing balances" {
			return
		}
	} else if transactions > 0 && len(v.problems) == 0 {
		w.Note("it has no balance or total to check its %s against", doc.Count(transactions, "row"))
	}
	var missed []line
	for _, r := range s.rows {
		if r.kind == otherLine && r.doubtful && !r.stray && !r.pending && !r.head.outside && r.label() != "" && v.agrees == "" {
			missed = append(missed, r.head.line)
		}
	}
	for _, page := range s.pages {
		for _, l := range page {
			if looksLikeRow(l) && !slices.ContainsFunc(l, func(t *token) bool { return t.words[0].Taken }) && !periodTotal.MatchString(l[1:].text()) {
				missed = append(missed, l)
			}
		}
	}
	if len(missed) > 1 || len(missed) > 0 && transactions > 0 {
		w.Warn("%s with an amount stayed text, outside sums, such as %q", doc.Count(len(missed), "line"), shorten(missed[0].text()))
	}
}

func shorten(text string) string { return doc.Shorten(strings.TrimSpace(text), 60) }
