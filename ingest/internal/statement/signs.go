package statement

import (
	"slices"

	"github.com/memstone/memstone/internal/money"
)

// sign gives each row the amount by which it moves the statement's balance, and its
// direction. So a purchase is negative on an account, and positive on a card, whose balance
// is a debt. Where the page shows no sign, it comes from the running balance, from what the
// marked rows imply of the others, from the section's heading, or from the opening and
// closing balances, in that order.
func sign(rows []*row, figures *balances, card, bySection bool) {
	var marks struct{ minus, plus, debit, credit int }
	transactions := only(rows, transaction)
	for _, r := range transactions {
		a, _ := r.printed()
		switch {
		case a.value < 0:
			marks.minus++
		case a.plus:
			marks.plus++
		case a.mark == money.Debit:
			marks.debit++
		case a.mark == money.Credit:
			marks.credit++
		}
	}
	// Some cards print purchases with a minus, as an account does.
	card = card && marks.minus*3 < len(transactions)*2
	in := mills(1) // the sign of money that comes in
	if card {
		in = -1
	}
	var unmarked money.Direction
	switch {
	case marks.minus > 0:
	case marks.debit == 0 && marks.credit+marks.plus > 0:
		unmarked = money.Debit
	case marks.debit > 0 && marks.credit+marks.plus == 0:
		unmarked = money.Credit
	}
	hasMinus := map[string]bool{}
	for _, r := range transactions {
		a, _ := r.printed()
		hasMinus[r.section] = hasMinus[r.section] || a.value < 0
	}
	known := card || marks.minus > 0
	for _, r := range transactions {
		a, byColumn := r.printed()
		direction := a.mark
		r.signed = a.value < 0 || a.plus || a.mark != 0
		switch {
		case a.value < 0 && !byColumn || a.mark != 0:
		case a.plus && unmarked == money.Debit:
			direction = money.Credit
		case unmarked != 0:
			direction = unmarked
		case bySection && !hasMinus[r.section] && !a.plus:
			direction = directionUnder(r.section, card)
		}
		r.amount = a.value
		r.unsure = direction == 0 && !r.signed && !hasMinus[r.section]
		if direction != 0 {
			r.amount = a.value.abs() * mills(direction) * in
			known = true
		}
	}
	known = signByBalance(rows) || signByTables(transactions, figures) || known
	for _, r := range transactions {
		switch r.direction = 0; {
		case known && r.amount*in < 0:
			r.direction = money.Debit
		case known && r.amount*in > 0:
			r.direction = money.Credit
		}
	}
}

func only(rows []*row, k rowKind) []*row {
	return slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return r.kind != k })
}

// printed returns a transaction's amount as the page has it. A column of debits or of
// credits, or a cell that says which it is, counts as a mark.
func (r *row) printed() (a amount, byColumn bool) {
	t := r.table
	if v := r.value(t.index(amountRole)); v != nil {
		a = v.amount
		for i, c := range t.columns {
			if d := money.DirectionOfMark(r.text(i)); a.mark == 0 && a.value > 0 && c.role == textRole && t.marksIn[i] {
				a.mark = d
			}
		}
		return a, false
	}
	var net mills
	for i, c := range t.columns {
		v := r.value(i)
		if v == nil || c.role != debitRole && c.role != creditRole {
			continue
		}
		value := v.amount.value
		if t.allMinus[i] {
			value = value.abs() // and otherwise a minus is a reversal
		}
		if c.role == debitRole {
			value = -value
		}
		net += value
		a.currency = v.amount.currency
	}
	a.value = net.abs()
	a.mark = money.Credit
	if net < 0 {
		a.mark = money.Debit
	}
	return a, true
}

// studySigns finds the columns of a table that say debit or credit in every row, and those
// whose amounts all have a minus.
func (t *table) studySigns(rows []*row) {
	rows = only(rows, transaction)
	t.marksIn = make([]bool, len(t.columns))
	t.allMinus = make([]bool, len(t.columns))
	for i := range t.columns {
		t.marksIn[i] = !slices.ContainsFunc(rows, func(r *row) bool { return r.text(i) != "" && money.DirectionOfMark(r.text(i)) == 0 })
		t.allMinus[i] = !slices.ContainsFunc(rows, func(r *row) bool { return r.value(i) != nil && r.value(i).amount.value > 0 })
	}
}

// balance returns the running balance that the row shows.
func (r *row) balance() (mills, bool) {
	v := r.value(r.table.index(balanceRole))
	if v == nil {
		return 0, false
	}
	if v.amount.mark == money.Debit {
		return -v.amount.value.abs(), true
	}
	return v.amount.value, true
}

// interval is the transactions between two running balances, and the change that those show.
type interval struct {
	rows   []*row
	change mills
}

func (v interval) sum() (sum mills) {
	for _, r := range v.rows {
		sum += r.amount
	}
	return sum
}

func (v interval) holds() bool { return v.sum().abs() == v.change.abs() }

// intervals reads the rows as oldest first or as newest first, whichever fits better.
func intervals(rows []*row) []interval {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return !r.table.has(balanceRole) || r.kind > balanceLine })
	forward := intervalsInOrder(rows)
	slices.Reverse(rows)
	backward := intervalsInOrder(rows)
	if holding(backward) > holding(forward) {
		return backward
	}
	return forward
}

func holding(intervals []interval) (n int) {
	for _, v := range intervals {
		if v.holds() {
			n++
		}
	}
	return n
}

func intervalsInOrder(rows []*row) []interval {
	var all []interval
	var open []*row
	var before mills
	started := false
	for _, r := range rows {
		if r.kind == transaction {
			open = append(open, r)
		}
		balance, shown := r.balance()
		if !shown {
			continue
		}
		// A balance with no rows before it may open another account.
		if started && len(open) > 0 {
			all = append(all, interval{open, balance - before})
		}
		open, before, started = nil, balance, true
	}
	return all
}

// signByBalance signs the rows that the page leaves unsigned, wherever just one choice of
// signs gives the next running balance. It reports whether it signed any.
func signByBalance(rows []*row) (signed bool) {
	const maxUnsigned = 10 // between two balances; every choice is tried
	for _, v := range intervals(rows) {
		unsigned := slices.DeleteFunc(slices.Clone(v.rows), func(r *row) bool { return r.signed })
		if len(unsigned) == 0 || len(unsigned) > maxUnsigned || v.sum() == v.change {
			continue
		}
		var fits []int
		for flips := range 1 << len(unsigned) {
			sum := v.sum()
			for i, r := range unsigned {
				sum -= 2 * r.amount * mills(flips>>i&1)
			}
			if sum == v.change {
				fits = append(fits, flips)
			}
		}
		for i, r := range unsigned {
			if len(fits) == 1 && fits[0]>>i&1 == 1 {
				r.amount = -r.amount
				signed = true
			}
		}
	}
	return signed
}

// signByTables turns the sign of whole tables whose headings are not understood, if just one
// choice of them leads from the opening to the closing balance. It reports whether it did.
func signByTables(transactions []*row, figures *balances) bool {
	const maxTables = 10 // every choice is tried
	if len(figures.opening) == 0 || len(figures.closing) == 0 {
		return false
	}
	var tables []*table
	sums := map[*table]mills{}
	for _, r := range transactions {
		if !r.unsure || r.table.has(balanceRole) {
			continue
		}
		if _, listed := sums[r.table]; !listed {
			tables = append(tables, r.table)
		}
		sums[r.table] += r.amount
	}
	if len(tables) > maxTables {
		return false
	}
	excess := interval{rows: transactions}.sum() - (figures.lastClosing() - figures.opening[0])
	var fits []int
	for flips := range 1 << len(tables) {
		var turned mills
		for i, t := range tables {
			turned += 2 * sums[t] * mills(flips>>i&1)
		}
		if turned == excess {
			fits = append(fits, flips)
		}
	}
	if len(fits) != 1 || fits[0] == 0 {
		return false
	}
	for _, r := range transactions {
		if i := slices.Index(tables, r.table); r.unsure && i >= 0 && fits[0]>>i&1 == 1 {
			r.amount = -r.amount
		}
	}
	return true
}
