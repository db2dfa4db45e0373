package statement

import (
	"fmt"
	"slices"
	"strconv"
)

func (m mills) String() string {
	if m%10 != 0 {
		return strconv.FormatFloat(float64(m)/1000, 'f', 3, 64)
	}
	return strconv.FormatFloat(float64(m)/1000, 'f', 2, 64)
}

// balances are the figures that a document gives as opening and closing its periods.
type balances struct {
	opening, closing []mills
}

const maxBalances = 300

// read adds a page's figures. Each follows its label on the line, or stands under it.
func (b *balances) read(page []line) {
	for n, l := range page {
		cells := l.cells()
		for i, c := range cells {
			label := c.text()
			if n > 0 && !isBalanceLabel(label) && balanceName.MatchString(label) {
				label = cellAbove(c, page[n-1]) + " " + label // "Beginning" over "balance"
			}
			if len(c) > 12 || !isBalanceLabel(label) || len(b.opening)+len(b.closing) > maxBalances {
				continue
			}
			figure := figureAfter(slices.Concat(cells[i:]...))
			if figure == nil {
				figure = figureUnder(c, page[n+1:])
			}
			if figure == nil {
				continue
			}
			opens, closes := openingLabel.MatchString(label), closingLabel.MatchString(label)
			if opens || !closes {
				b.opening = append(b.opening, figure.amount.value)
			}
			if closes || !opens {
				b.closing = append(b.closing, figure.amount.value)
			}
		}
	}
}

// cellAbove returns the text that stands close over a cell, or "".
func cellAbove(c, above line) string {
	for _, over := range above.cells() {
		if step(above, c) < 1.5 && over[0].left() < c[len(c)-1].right() && over[len(over)-1].right() > c[0].left() {
			return over.text()
		}
	}
	return ""
}

// figureAfter returns the first amount of l, unless another label comes before it.
func figureAfter(l line) *token {
	for i, t := range l {
		if t.kind == amountKind {
			return t
		}
		if i > 0 && t.starts && t.kind == textKind && len(t.words[0].Text) > 3 {
			break
		}
	}
	return nil
}

func figureUnder(label line, below []line) *token {
	for _, l := range below[:min(len(below), 2)] {
		for _, t := range l {
			if t.kind == amountKind && t.starts && t.left() < label[len(label)-1].right() && t.right() > label[0].left() {
				return t
			}
		}
	}
	return nil
}

// changes returns every amount that could lead from an opening to a closing balance. A
// balance in credit is often printed with no minus.
func (b *balances) changes() map[mills]bool {
	changes := map[mills]bool{}
	for _, opening := range b.opening {
		for _, closing := range b.closing {
			changes[(closing - opening).abs()] = true
			changes[(closing + opening).abs()] = true
		}
	}
	return changes
}

// verdict is what checking the rows against the statement's own figures found.
type verdict struct {
	agrees   string   // with what, if the rows were checked and passed
	problems []string // how they differ
}

// check compares the rows with the running balance and with the opening and closing
// balances. Only without those does it go by the totals, which may cover anything.
func check(rows []*row, b *balances) verdict {
	var v verdict
	running := intervals(rows)
	if broken := slices.DeleteFunc(slices.Clone(running), interval.holds); len(broken) > 0 {
		r := broken[0].rows[0]
		v.problems = append(v.problems, fmt.Sprintf("the running balance does not follow from the rows in %d of %d places, first at %q on page %d",
			len(broken), len(running), shorten(r.label()), r.table.page+1))
	} else if len(running) > 0 {
		v.agrees = "running balance"
	}
	transactions := only(rows, transaction)
	sum := interval{rows: transactions}.sum()
	if len(b.opening) > 0 && len(b.closing) > 0 && len(slices.Compact(slices.Concat(b.opening, b.closing))) > 1 {
		if changes := b.changes(); changes[sum.abs()] || addsUpInParts(transactions, changes) {
			v.agrees = "opening and closing balances"
		} else {
			v.problems = append(v.problems, fmt.Sprintf("the rows add up to %v, but the balance goes from %v to %v", sum, b.opening[0], b.lastClosing()))
		}
	}
	if v.agrees == "" && len(v.problems) == 0 {
		v = checkTotals(rows, b.opening)
	}
	return v
}

func (b *balances) lastClosing() mills {
	for _, closing := range slices.Backward(b.closing) {
		if closing != b.opening[0] {
			return closing
		}
	}
	return b.closing[0]
}

// addsUpInParts serves a file with several accounts or months, each ending with a table.
func addsUpInParts(rows []*row, changes map[mills]bool) bool {
	var sum mills
	for i, r := range rows {
		sum += r.amount
		if (i+1 == len(rows) || rows[i+1].table != r.table) && changes[sum.abs()] {
			sum = 0
		}
	}
	return sum == 0
}

// tally is the sums that a total may stand for.
type tally struct{ up, down mills }

func (t *tally) add(m mills) {
	t.up += max(m, 0)
	t.down -= min(m, 0)
}

func (t tally) gives(total mills) bool {
	return total == t.up || total == t.down || total == (t.up-t.down).abs()
}

// endsWith reports whether the last few rows add up to total, as those of a section do whose
// heading was taken for a part of the row above.
func endsWith(rows []*row, total mills) bool {
	const most = 10
	var sum mills
	for _, r := range slices.Backward(rows[max(0, len(rows)-most):]) {
		if r.kind != transaction {
			break
		}
		if sum += r.amount; sum.abs() == total {
			return true
		}
	}
	return false
}

// checkTotals allows for a total that is a card's new balance, and so includes an opening one.
func checkTotals(rows []*row, openings []mills) verdict {
	var v verdict
	var all, sinceTotal, inSection, inTable tally
	for i, r := range rows {
		if i > 0 && r.section != rows[i-1].section {
			inSection = tally{}
		}
		if i > 0 && r.table != rows[i-1].table {
			inTable = tally{}
		}
		tallies := []*tally{&all, &sinceTotal, &inSection, &inTable}
		if r.kind == transaction {
			for _, t := range tallies {
				t.add(r.amount)
			}
		}
		if r.kind != totalLine || i == 0 || rows[i-1].kind != transaction || yearLabel.MatchString(r.label()) {
			continue
		}
		for column, c := range r.table.columns {
			figure := r.value(column)
			if figure == nil || !c.role.isMoney() || c.role >= balanceRole || figure.amount.value == 0 {
				continue
			}
			total := figure.amount.value.abs()
			follows := func(opening mills) bool { return (opening + all.up - all.down).abs() == total }
			if slices.ContainsFunc(tallies, func(t *tally) bool { return t.gives(total) }) || slices.ContainsFunc(openings, follows) || isSection(r.label()) && endsWith(rows[:i], total) {
				v.agrees = "totals"
			} else {
				v.problems = append(v.problems, fmt.Sprintf("the rows above %q on page %d do not add up to its %v", shorten(r.label()), r.table.page+1, total))
			}
		}
		sinceTotal = tally{}
	}
	return v
}
