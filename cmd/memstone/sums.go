package main

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/memstone/memstone/engine"
)

// sumLine is one line of a summary: a group, or a currency of one.
type sumLine struct {
	label    string
	count    int
	sum      *float64
	currency string
}

func sumLines(label string, t engine.Total, currency string, each []engine.CurrencyTotal) []sumLine {
	if len(each) == 0 {
		return []sumLine{{label, t.Count, t.Sum, currency}}
	}
	var lines []sumLine
	for _, c := range each {
		if c.Currency == "" {
			c.Currency = "(no currency)"
		}
		lines = append(lines, sumLine{label, c.Count, &c.Sum, c.Currency})
	}
	return lines
}

// describeSummary lines up the counts and the sums. It never shows a sum of different currencies.
func describeSummary(s engine.Summary) string {
	var lines []sumLine
	for _, g := range s.Groups {
		lines = append(lines, sumLines(g.Value+": ", g.Total, s.Currency, g.Currencies)...)
	}
	lines = append(lines, sumLines("", s.Total, s.Currency, s.Currencies)...)
	decimals := decimalsOf(lines)
	var labelWidth, countWidth, sumWidth int
	for _, l := range lines {
		labelWidth = max(labelWidth, min(utf8.RuneCountInString(l.label), 60))
		countWidth = max(countWidth, len(strconv.Itoa(l.count)))
		if l.sum != nil {
			sumWidth = max(sumWidth, len(strconv.FormatFloat(*l.sum, 'f', decimals, 64)))
		}
	}
	var text strings.Builder
	for _, l := range lines {
		line := fmt.Sprintf("%-*scount %*d", labelWidth, l.label, countWidth, l.count)
		if l.sum != nil {
			line += fmt.Sprintf(", sum %*.*f %s", sumWidth, decimals, *l.sum, l.currency)
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	if s.Folded > 0 {
		fmt.Fprintf(&text, "%s that other documents repeat counted once; for different accounts, use --count-repeats\n", plural(s.Folded, "row", "rows"))
	}
	if s.Skipped > 0 {
		fmt.Fprintf(&text, "%d had no number to add\n", s.Skipped)
	}
	return text.String()
}

// decimalsOf is as many as any sum needs, and at least two for money or any fraction.
func decimalsOf(lines []sumLine) (decimals int) {
	for _, l := range lines {
		if l.sum == nil {
			continue
		}
		_, fraction, _ := strings.Cut(strconv.FormatFloat(*l.sum, 'f', -1, 64), ".")
		if fraction != "" || l.currency != "" {
			decimals = max(decimals, len(fraction), 2)
		}
	}
	return decimals
}
