// Package money knows how tables spell a currency, and the direction of a payment.
package money

import (
	"strings"
	"unicode"

	"golang.org/x/text/currency"
)

// Dollar is the currency of an amount with a bare dollar sign, which many countries use.
const Dollar = "$"

var signs = index(map[string]string{
	Dollar: "$", "¥": "¥ 円 元", "kr": "kr", "Rs": "rs ₨",
	"USD": "us$", "CAD": "c$ ca$", "AUD": "a$ au$", "NZD": "nz$", "SGD": "s$", "HKD": "hk$", "BRL": "r$", "MXN": "mx$",
	"EUR": "€ euro евро", "GBP": "£", "RUB": "₽ руб р rur рубль рубли рублей", "UAH": "₴ грн", "KZT": "₸ тг тенге",
	"GEL": "₾ лари", "AMD": "֏", "INR": "₹", "KRW": "₩", "TRY": "₺", "ILS": "₪", "PLN": "zł", "CZK": "kč", "RON": "lei",
	"THB": "฿", "VND": "₫", "PHP": "₱", "NGN": "₦", "IDR": "rp", "MYR": "rm",
})

func index[T comparable](spellings map[T]string) map[string]T {
	meanings := map[string]T{}
	for meaning, list := range spellings {
		for spelling := range strings.FieldsSeq(list) {
			meanings[spelling] = meaning
		}
	}
	return meanings
}

// Currency returns the ISO code that text stands for, or "" if it is no currency. A
// sign that several currencies share stands for itself.
func Currency(text string) string {
	if text == "" || len(text) > 16 {
		return ""
	}
	if code, ok := signs[strings.ToLower(strings.TrimSuffix(text, "."))]; ok {
		return code
	}
	if _, err := currency.ParseISO(text); err == nil && text == strings.ToUpper(text) {
		return text
	}
	if runes := []rune(text); len(runes) == 1 && unicode.Is(unicode.Sc, runes[0]) {
		return text
	}
	return ""
}

// CurrencyOf returns the currency that is written before or after an amount, or "".
func CurrencyOf(amount string) string {
	isPartOfNumber := func(r rune) bool { return unicode.IsDigit(r) || strings.ContainsRune(" +-−–(),'", r) }
	for word := range strings.FieldsFuncSeq(amount, isPartOfNumber) {
		if code := Currency(word); code != "" {
			return code
		}
	}
	return ""
}

// Direction says whether money left an account or came into it.
type Direction int8

// The directions. The zero value is unknown.
const (
	Debit  Direction = -1
	Credit Direction = 1
)

func (d Direction) String() string {
	switch d {
	case Debit:
		return "debit"
	case Credit:
		return "credit"
	}
	return ""
}

var directions = index(map[Direction]string{
	Debit: `debit dr db dbit withdrawal expense outflow outgoing out af soll débit débito debet cargo ausgabe
		дебет дт расход списание снятие`,
	Credit: `credit cr crdt deposit income inflow incoming in bij haben crédit crédito kredit abono einnahme
		кредит кт приход доход зачисление пополнение поступление`,
})

// initials are those of debit and credit, and of Soll and Haben.
var initials = index(map[Direction]string{Debit: "D S Д", Credit: "C H К"})

// DirectionOf reads a cell that only says "debit", "CR", "расход" or the like.
func DirectionOf(text string) Direction {
	if len(text) > 32 {
		return 0
	}
	return directions[strings.ToLower(strings.Trim(text, ".() "))]
}

// DirectionOfMark is DirectionOf for a place where nothing else can stand, so that a
// single letter is enough.
func DirectionOfMark(text string) Direction {
	if d, ok := initials[text]; ok {
		return d
	}
	return DirectionOf(text)
}
