package statement

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/memstone/memstone/ingest/internal/layout"
)

func isLetter(r rune) bool { return unicode.IsLetter(r) }

// looksLikeRow reports whether a line has a date as a cell, then words, then an amount
// that ends a cell.
func looksLikeRow(l line) bool {
	at := slices.IndexFunc(l, func(t *token) bool { return t.kind == dateKind && t.starts })
	if at < 0 || at > 3 || saysOnlyBalance(l.text()) {
		return false
	}
	worded := false
	for _, t := range l[at+1:] {
		if t.kind == amountKind && t.ends && worded {
			return true
		}
		worded = worded || t.kind == textKind && strings.ContainsFunc(t.words[0].Text, isLetter)
	}
	return false
}

// columnsByShape finds the columns of rows that have no header, or one in a language that
// is not known here. It wants at least fewest rows whose dates and amounts line up.
func columnsByShape(lines []line, fewest int) (header, bool) {
	var rows []line
	first := -1
	dates := commonest(spansOf(slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !looksLikeRow(l) }), dateKind))
	for i, l := range lines {
		underDates := func(t *token) bool { return t.kind == dateKind && dates.overlap(t.left(), t.right()) > 0 }
		if !looksLikeRow(l) || !slices.ContainsFunc(l, underDates) {
			continue
		}
		if rows = append(rows, l); first < 0 {
			first = i
		}
	}
	amounts := spansOf(rows, amountKind)
	if len(rows) < fewest || commonest(amounts).count*2 < len(rows) || commonest(amounts).count < min(fewest, 2) {
		return header{}, false
	}
	if h, ok := namesAbove(lines, first, rows); ok {
		return h, true
	}
	if first > 0 && isBalanceLabel(lines[first-1].text()) {
		first--
	}
	h := header{first: first, end: first}
	for _, s := range spansOf(rows, dateKind) {
		if s.count*2 >= len(rows) || s.count > 2 {
			h.columns = append(h.columns, s.column)
		}
	}
	for _, s := range amounts {
		if s.count*2 >= len(rows) || !crossedByText(s.column, rows) {
			h.columns = append(h.columns, s.column)
		}
	}
	slices.SortFunc(h.columns, func(a, b column) int { return cmp.Compare(a.left, b.left) })
	// What stands between a date and the next amount describes the transaction.
	for i := len(h.columns) - 1; i > 0; i-- {
		if a, b := h.columns[i-1], h.columns[i]; a.role == dateRole && b.role == amountRole {
			margin := (b.left - a.right) / 8
			h.columns = slices.Insert(h.columns, i, column{left: a.right + margin, right: b.left - margin})
		}
	}
	return h, len(h.columns) <= maxColumns
}

// namesAbove takes the line above the first row as a header, if it has a name over every
// value of the rows.
func namesAbove(lines []line, first int, rows []line) (header, bool) {
	for i := first - 1; i >= max(0, first-3); i-- {
		h := header{first: i, end: i + 1}
		if lines[i].has(dateKind) || lines[i].has(amountKind) {
			continue
		}
		for _, phrase := range names(lines[i]) {
			h.prepend(phrase)
		}
		if len(h.columns) < 3 || len(h.columns) > maxColumns {
			continue
		}
		h.columns = withRoles(h.columns, rows)
		named := func(r role) bool { return slices.ContainsFunc(h.columns, func(c column) bool { return c.role == r }) }
		if named(dateRole) && named(textRole) && slices.ContainsFunc(h.columns, func(c column) bool { return c.role.isMoney() }) {
			return h, true
		}
	}
	return header{}, false
}

// span is the width that a column's values cover.
type span struct {
	column
	count int
}

// spansOf merges the dates, or the amounts, that stand under one another as cells.
func spansOf(rows []line, k kind) []span {
	var tokens []*token
	for _, l := range rows {
		for i, t := range l {
			if t.kind == k && (t.starts && (t.ends || k == dateKind) || k == amountKind && i == len(l)-1) {
				tokens = append(tokens, t)
			}
		}
	}
	slices.SortFunc(tokens, func(a, b *token) int { return cmp.Compare(a.left(), b.left()) })
	var spans []span
	for _, t := range tokens {
		if len(spans) == 0 || t.left() > spans[len(spans)-1].right {
			s := span{column: column{left: t.left(), right: t.right(), role: amountRole}}
			if k == dateKind {
				s.role = dateRole
			}
			spans = append(spans, s)
		}
		last := &spans[len(spans)-1]
		last.right = max(last.right, t.right())
		last.count++
	}
	return spans
}

func commonest(spans []span) span {
	if len(spans) == 0 {
		return span{}
	}
	return slices.MaxFunc(spans, func(a, b span) int { return a.count - b.count })
}

func crossedByText(c column, rows []line) bool {
	return slices.ContainsFunc(rows, func(l line) bool {
		return slices.ContainsFunc(l, func(t *token) bool {
			return t.kind == textKind && layout.Overlap(c.left, c.right, t.left(), t.right()) > 0
		})
	})
}
