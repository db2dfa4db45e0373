package owner

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/memstone/memstone/internal/money"
	"github.com/memstone/memstone/internal/record"
)

// ledger reads what stands beside an amount: its currency, and whether it is a debit or a
// credit. A sum that passed over either would be wrong without anyone seeing it.
type ledger struct {
	column  string // that is summed
	isMoney bool   // it is not a count of things
	roles   map[string]columnRole

	// An amount is contrary if it is a positive debit or a negative credit. That is how a
	// card prints them, and how a table with a column of directions prints its debits.
	contrary, natural int
	direction         string          // the column that said so
	contraryIn        map[string]bool // documents
	negativeIn        map[string]bool // documents with a negative amount of no direction
	// doubtful has the directions that were seen in a column which may mean something
	// else, such as the kind of card.
	doubtful       map[money.Direction]bool
	doubtfulColumn string
}

// columnRole is what a column's name says of it.
type columnRole struct {
	currency  int // how well it fits the summed column as its currency; 0 if it is none
	direction bool
}

var (
	currencyName  = regexp.MustCompile(`(?i)currency|\bccy\b|\bcurr?\b|валют|währung|waehrung|devise|moneda|moeda|měna|waluta|valuta`)
	otherCurrency = regexp.MustCompile(`(?i)original|foreign|local`)
	directionName = regexp.MustCompile(`(?i)type|direction|indicator|debit|credit|\b[dc]r\b|\b[dc] ?/ ?[dc]\b|drcr|crdr|in ?/ ?out|income|af.?bij|soll|\bs/h\b|тип|вид|направлен|д/к|приход|доход`)
	meansOfPaying = regexp.MustCompile(`(?i)card|method|mode|account|payment|карт|сч[её]т|способ`)
	amountName    = regexp.MustCompile(`(?i)amount|amt|sum|value|total|betrag|umsatz|bedrag|montant|importe|monto|valor|kwota|сумм`)
	quantityName  = regexp.MustCompile(`(?i)quantity|qty|\bcount\b|units|shares|hours|кол-?во|количество`)
)

func newLedger(column string) *ledger {
	return &ledger{
		column: column, isMoney: !quantityName.MatchString(column), roles: map[string]columnRole{},
		contraryIn: map[string]bool{}, negativeIn: map[string]bool{}, doubtful: map[money.Direction]bool{},
	}
}

func nameWords(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
}

func (l *ledger) roleOf(name string) columnRole {
	role, known := l.roles[name]
	if known {
		return role
	}
	role.direction = directionName.MatchString(name) && !meansOfPaying.MatchString(name) && amountName.MatchString(l.column)
	if currencyName.MatchString(name) && otherCurrency.MatchString(name) == otherCurrency.MatchString(l.column) {
		// "Валюта платежа" goes with "Сумма платежа", and a bare "Currency" with anything.
		role.currency = 100
		for _, word := range nameWords(name) {
			role.currency--
			if slices.Contains(nameWords(l.column), word) {
				role.currency += 10
			}
		}
	}
	l.roles[name] = role
	return role
}

// currency returns that of a record's amount, or "": the sign in its cell, or else what a
// column of currencies or the column's own name says.
func (l *ledger) currency(r *record.Record, amount record.Field) string {
	if !l.isMoney {
		return ""
	}
	var written, named string
	if _, rest, ok := strings.Cut("; "+r.Text, "; "+amount.Key+": "); ok && r.Place.Row > 0 {
		cell, _, _ := strings.Cut(rest, "; ")
		written = money.CurrencyOf(cell)
	}
	best := 0
	for _, f := range r.Meta {
		if fit := l.roleOf(f.Key).currency; fit > best && f.Type == record.TextField && len(f.Text) <= 40 && !strings.ContainsFunc(f.Text, unicode.IsDigit) {
			best = fit
			if named = money.Currency(strings.ToUpper(f.Text)); named == "" {
				named = strings.Trim(f.Text, "-–— ")
			}
		}
	}
	switch {
	case written != "" && (written != money.Dollar || named == ""):
		return written
	case named != "":
		return named
	}
	return money.CurrencyOf(amount.Key)
}

// isContrary notes a row's direction, and reports whether its amount's sign goes against it.
func (l *ledger) isContrary(r *record.Record, amount float64) bool {
	if r.Place.Row == 0 || amount == 0 || !l.isMoney {
		return false
	}
	for _, f := range r.Meta {
		direction := money.DirectionOfMark(f.Text)
		switch {
		case direction == 0:
		case !l.roleOf(f.Key).direction:
			if amount > 0 && len(f.Text) > 4 {
				l.doubtful[direction] = true
				l.doubtfulColumn = f.Key
			}
		case amount*float64(direction) > 0:
			l.natural++
			return false
		default:
			l.contrary++
			l.direction = f.Key
			l.contraryIn[r.Document] = true
			return true
		}
	}
	if amount < 0 {
		l.negativeIn[r.Document] = true
	}
	return false
}

// nets reports whether the contrary amounts must change sign, since others follow the usual
// one. If all go one way, such as a list of debits alone, the sum stands as it is written.
func (l *ledger) nets() bool {
	for document := range l.negativeIn {
		if !l.contraryIn[document] {
			return l.contrary > 0
		}
	}
	return l.contrary > 0 && l.natural > 0
}

func (l *ledger) warnings() (warnings []string) {
	if l.nets() {
		warnings = append(warnings, fmt.Sprintf("debits count as negative and credits as positive, by column %q, which turns the sign of %d of the amounts", l.direction, l.contrary))
	}
	if len(l.doubtful) > 1 {
		warnings = append(warnings, fmt.Sprintf("column %q says debit in some rows and credit in others, and both were added; group by it to see each", l.doubtfulColumn))
	}
	return warnings
}
