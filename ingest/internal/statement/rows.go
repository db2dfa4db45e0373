package statement

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/internal/money"
)

type rowKind uint8

const (
	transaction rowKind = iota
	balanceLine         // such as "brought forward"
	totalLine
	otherLine // has an amount, but is not of the table
)

// row is a line with an amount, together with the lines that its text has wrapped onto.
type row struct {
	table   *table
	entries []*entry
	head    *entry // the one with the amount
	kind    rowKind
	section string // the heading above it
	date    *token
	// undated says that its date is that of the row above. If dates are not left out
	// in that way in its table, it is doubtful, and counts only if the balances need it.
	undated, doubtful bool
	pending           bool // it stands under a heading that says that it is not booked
	stray             bool // it fits no table of its page, and is doubtful too

	at        time.Time
	amount    mills // by which it moves the statement's balance
	signed    bool  // the page shows the sign
	unsure    bool  // nothing on the page implies it
	direction money.Direction
}

// value returns the row's token in column i, or nil.
func (r *row) value(i int) *token {
	if i < 0 {
		return nil
	}
	if r.table.columns[i].role.isMoney() {
		return r.head.values[i]
	}
	for _, e := range r.entries {
		if e.values[i] != nil {
			return e.values[i]
		}
	}
	return nil
}

// text returns the row's words in column i.
func (r *row) text(i int) string {
	var parts []string
	for _, e := range r.entries {
		parts = append(parts, e.texts[i])
		if v := e.values[i]; e != r.head && v != nil && v.kind != dateKind {
			parts = append(parts, v.words.Text())
		}
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func (r *row) label() string {
	var parts []string
	for _, e := range r.entries {
		parts = append(parts, e.label())
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

// cursor is what a table inherits from the one before it, as on the next page.
type cursor struct {
	section string
	pending bool
	date    *token
}

// Steps between lines, in sizes of their type.
const (
	halfStep = 0.9 // at most, to a line that is centred on two lines of another cell
	wrapStep = 1.9 // at most, within a row
	rowStep  = 4.0 // at most, between rows
)

// rows groups a table's entries into rows.
func (t *table) rows(entries []*entry, at *cursor) []*row {
	t.settleRoles(entries)
	heads := t.heads(entries)
	amountLast := amountsComeLast(entries, heads)
	var rows []*row
	var last *row
	open := true // nothing but rows has come since the header
	next := 0
	for _, h := range append(heads, len(entries)) {
		cut := len(entries)
		if h < len(entries) {
			cut = t.startOfRow(entries, next, h, amountLast)
		}
		for i := next; i < cut; i++ {
			e := entries[i]
			heading := len(e.line) == 1 && e.dated && t.datesApart && step(entries[max(i-1, 0)].line, e.line) > 1.6
			if last != nil && last.kind == transaction && !heading && wraps(entries[i-1], e) && !t.startsSection(e, entries[i-1]) {
				last.entries = append(last.entries, e)
				continue
			}
			last = nil
			open = at.pass(t, e)
		}
		if h == len(entries) {
			break
		}
		last = &row{table: t, entries: slices.Clone(entries[cut : h+1]), head: entries[h], section: at.section, pending: at.pending}
		near := cut == 0 || step(entries[cut-1].line, entries[cut].line) < rowStep
		last.classify(rows)
		last.doubtful = !open || !near || last.head.outside
		open = last.kind == transaction && (!last.doubtful || last.ownDate() != nil) || last.kind == balanceLine
		if own := last.ownDate(); own != nil {
			at.date = own
		}
		last.date = at.date
		rows = append(rows, last)
		next = h + 1
	}
	settleDates(rows)
	return rows
}

// pass notes a line that belongs to no row, and reports whether rows may go on after it.
func (at *cursor) pass(t *table, e *entry) bool {
	if e.dated {
		at.date = e.values[slices.IndexFunc(e.values, func(v *token) bool { return v != nil && v.kind == dateKind })]
		return true
	}
	if text := e.line.cells()[0].text(); isSection(text) && !totalLabel.MatchString(text) {
		at.section = text
	}
	if e.outside { // a heading of any kind ends the rows that are not booked
		at.pending = pendingHeading.MatchString(e.line.text())
	}
	return !e.outside && t.datesApart && !isSection(e.label())
}

// startsSection tells a heading in the column of descriptions from a wrapped line.
func (t *table) startsSection(e, above *entry) bool {
	return step(above.line, e.line) > 1.5 && isSection(e.label())
}

func wraps(above, e *entry) bool { return !e.outside && step(above.line, e.line) < wrapStep }

// heads returns the entries whose amounts are a row's own. An amount that is set close
// under another in smaller type, or in another currency, only explains it.
func (t *table) heads(entries []*entry) []int {
	var heads []int
	for i, e := range entries {
		if !e.paid {
			continue
		}
		if n := len(heads); n > 0 && wraps(entries[i-1], e) && (t.explains(e, entries[heads[n-1]]) || isSecondLine(entries, i)) {
			continue
		}
		heads = append(heads, i)
	}
	return heads
}

// isSecondLine reports whether entry i has the day of booking and the foreign amount of the
// one above. It lacks that one's time of day, and stands closer to it than rows do.
func isSecondLine(entries []*entry, i int) bool {
	e, above := entries[i], entries[i-1]
	if i < 2 || !above.paid || above.time == "" || !e.dated || e.time != "" {
		return false
	}
	return step(above.line, e.line) < 0.75*step(entries[i-2].line, above.line)
}

func (t *table) explains(e, head *entry) bool {
	own, above := t.firstAmount(e), t.firstAmount(head)
	if own == nil {
		return !slices.ContainsFunc(t.columns, func(c column) bool { return c.role == balanceRole }) || e.values[t.index(balanceRole)] == nil
	}
	if above == nil || totalLabel.MatchString(e.label()) || isBalanceLabel(e.label()) {
		return false
	}
	foreign := own.amount.currency != "" && own.amount.currency != above.amount.currency && own.amount.currency != money.Dollar
	if e.dated {
		return own.amount.currency != above.amount.currency && own.amount.currency != "" && e.filled() < head.filled()
	}
	return foreign || own.size() < 0.9*above.size()
}

func (e *entry) filled() int {
	n := len(slices.DeleteFunc(slices.Clone(e.values), func(v *token) bool { return v == nil }))
	if e.time != "" {
		n++
	}
	return n
}

// firstAmount returns the entry's first amount that moves the balance, or nil.
func (t *table) firstAmount(e *entry) *token {
	for i, c := range t.columns {
		if c.role.isMoney() && c.role < balanceRole && e.values[i] != nil {
			return e.values[i]
		}
	}
	return nil
}

// widestGap looks at the steps from the entry before first down to entry h. It returns the
// entry below the widest of them, and whether that one is clearly the widest.
func widestGap(entries []*entry, first, h int) (below int, clearly bool) {
	var widest, second float64
	below = h
	for i := max(first, 1); i <= h; i++ {
		s := entries[i].line.baseline() - entries[i-1].line.baseline()
		if s > widest {
			second, widest, below = widest, s, i
		} else {
			second = max(second, s)
		}
	}
	return below, widest > 1.1*second
}

// amountsComeLast reports whether the table prints a row's amount on its last line.
func amountsComeLast(entries []*entry, heads []int) bool {
	votes, first := 0, 0
	for _, h := range heads {
		between := entries[first:h]
		if len(between) > 0 && !slices.ContainsFunc(between, func(e *entry) bool { return e.outside || isSection(e.label()) && !e.dated }) {
			below, clearly := widestGap(entries, first, h)
			tight := step(entries[h-1].line, entries[h].line) < 1.45
			switch {
			case !entries[h].dated && slices.ContainsFunc(between, func(e *entry) bool { return e.dated && e.label() != "" }):
				votes++
			case tight && (first == 0 || clearly && below == first):
				votes++
			case clearly && below == h:
				votes--
			}
		}
		first = h + 1
	}
	return votes > 0
}

// startOfRow returns the entry, from first on, with which the row of entry h starts. A row's
// amount may stand on its first line, on its last, or halfway down.
func (t *table) startOfRow(entries []*entry, first, h int, amountLast bool) int {
	head := entries[h]
	top := h
	for top > first && !entries[top-1].outside && step(entries[top-1].line, entries[top].line) < wrapStep {
		top--
	}
	if top == h || isTotal(head.label()) && !head.dated {
		return h
	}
	below, clearly := widestGap(entries, first, h)
	if first == 0 || top > first {
		below, clearly = top, true
	}
	isDated := func(e *entry) bool { return e.dated }
	if !head.dated && t.datesApart && (!clearly || !slices.ContainsFunc(entries[below:h], isDated)) {
		for i := h - 1; i >= top; i-- {
			if entries[i].dated {
				return i
			}
		}
	}
	above := step(entries[h-1].line, head.line)
	halfway := above < halfStep // the amount stands between two lines of another cell
	centred := halfway || h+1 < len(entries) && !entries[h+1].paid && math.Abs(step(head.line, entries[h+1].line)-above) < 0.15
	switch {
	case clearly && (amountLast || centred || head.label() == "" || slices.ContainsFunc(entries[below:h], isDated) && !head.dated):
		return below
	case amountLast:
		return top
	case halfway:
		return h - 1
	}
	return h
}

// ownDate prefers the day of the transaction to the day on which the bank booked it.
func (r *row) ownDate() *token {
	var booked *token
	for i, c := range r.table.columns {
		v := r.value(i)
		if c.role != dateRole || v == nil {
			continue
		}
		inDescription := textName.MatchString(c.name) && !dateName.MatchString(c.name) && !strings.Contains(strings.ToLower(c.name), "transaction")
		if !laterDate.MatchString(c.name) && !inDescription {
			return v
		}
		if booked == nil {
			booked = v
		}
	}
	return booked
}

func (r *row) classify(above []*row) {
	t, label := r.table, r.label()
	own := t.firstAmount(r.head)
	switch dated := r.ownDate() != nil; {
	case own == nil || saysOnlyBalance(r.head.label()) || !dated && isBalanceLabel(r.head.label()):
		r.kind = balanceLine
	case dated && periodTotal.MatchString(label):
		r.kind = totalLine
	case dated:
		r.kind = transaction
	case isTotal(label) || r.head.outside && totalLabel.MatchString(label) || t.addsUp(above, r.head):
		r.kind = totalLine
	case r.head.outside && chargeLabel.MatchString(label) && !yearLabel.MatchString(label) && len(r.head.line) <= 10:
		r.kind = transaction // and doubtful, as it stands outside the columns
	case r.head.outside || label == "" && t.datesApart || own.amount.value == 0 && len(r.head.line) < 2:
		r.kind = otherLine
	}
}

// addsUp reports whether e has the sum of the rows since the last total, in every column
// that it fills.
func (t *table) addsUp(above []*row, e *entry) bool {
	for i, c := range t.columns {
		if !c.role.isMoney() || c.role >= balanceRole || e.values[i] == nil {
			continue
		}
		var sum mills
		n := 0
		for _, r := range slices.Backward(above) {
			if r.kind == totalLine {
				break
			}
			if v := r.value(i); v != nil && r.kind == transaction {
				sum += v.amount.value
				n++
			}
		}
		if n < 2 || sum.abs() != e.values[i].amount.value.abs() {
			return false
		}
	}
	return true
}

// settleDates decides on the transactions without a date, now that they have all their
// lines. A table that repeats a date on the next row does not leave dates out.
func settleDates(rows []*row) {
	repeats := false
	var before *token
	for _, r := range rows {
		own := r.ownDate()
		if own == nil || r.kind != transaction {
			continue
		}
		repeats = repeats || before != nil && before.words.Text() == own.words.Text()
		before = own
	}
	for _, r := range rows {
		if own := r.ownDate(); own != nil {
			r.date = own
			r.doubtful = false
			continue
		}
		r.undated = true
		r.doubtful = r.doubtful || repeats
		if r.kind == transaction && (r.date == nil || !r.table.datesApart || r.table.firstAmount(r.head).amount.value == 0) {
			r.kind = otherLine
		}
	}
}

// settleRoles tells apart the columns of money that no name has, and leaves one amount, or
// debits and credits, to move the balance.
func (t *table) settleRoles(entries []*entry) {
	var amounts []int
	filled := map[int]int{}
	for i, c := range t.columns {
		for _, e := range entries {
			if e.values[i] != nil && e.dated {
				filled[i]++
			}
		}
		if c.role == amountRole {
			amounts = append(amounts, i)
		}
	}
	unnamed := func(i int) bool { return roleByName(t.columns[i].name) == textRole }
	if n := len(amounts); n > 1 && unnamed(amounts[n-1]) && !t.has(balanceRole) && runsAsBalance(entries, amounts) {
		t.columns[amounts[n-1]].role = balanceRole
		amounts = amounts[:n-1]
	}
	if len(amounts) == 2 && unnamed(amounts[0]) && unnamed(amounts[1]) && takeTurns(entries, amounts[0], amounts[1]) {
		t.columns[amounts[0]].role = debitRole
		t.columns[amounts[1]].role = creditRole
		return
	}
	if len(amounts) == 0 && !t.has(debitRole) && !t.has(creditRole) && t.has(extraRole) {
		t.columns[t.index(extraRole)].role = amountRole // a table of fees
	}
	// The amount in the account's currency is always filled, and mostly comes last.
	best := -1
	for _, i := range amounts {
		if best < 0 || unnamed(best) && !unnamed(i) || filled[i] >= filled[best] && unnamed(i) == unnamed(best) {
			best = i
		}
	}
	for _, i := range amounts {
		if i != best || t.has(debitRole) && t.has(creditRole) {
			t.columns[i].role = extraRole
		}
	}
	only := max(t.index(debitRole), t.index(creditRole))
	if only < 0 || !t.has(amountRole) {
		return
	}
	// Beside the amount, a column called "Charges" is the bank's fee, unless the two take turns.
	if filled[only] > 0 && takeTurns(entries, only, best) {
		t.columns[best].role = debitRole + creditRole - t.columns[only].role
	} else {
		t.columns[only].role = extraRole
	}
}

// takeTurns reports whether no row fills both of two columns.
func takeTurns(entries []*entry, a, b int) bool {
	return !slices.ContainsFunc(entries, func(e *entry) bool { return e.dated && e.values[a] != nil && e.values[b] != nil })
}

// runsAsBalance reports whether the last of the columns mostly changes by an amount in another.
func runsAsBalance(entries []*entry, columns []int) bool {
	last := columns[len(columns)-1]
	var before *entry
	steps, matches := 0, 0
	for _, e := range entries {
		if e.values[last] == nil {
			continue
		}
		if before != nil {
			change := (e.values[last].amount.value - before.values[last].amount.value).abs()
			moves := func(v *token) bool { return v != nil && v.kind != dateKind && v.amount.value.abs() == change }
			if steps++; slices.ContainsFunc(e.values[:last], moves) || slices.ContainsFunc(before.values[:last], moves) {
				matches++
			}
		}
		before = e
	}
	return matches > 0 && matches*3 >= steps
}
