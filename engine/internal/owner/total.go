package owner

import (
	"maps"
	"math/big"
	"slices"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/money"
)

// term is one record's amount. The sums are decimal, so that 0.1 + 0.2 is 0.3.
type term struct {
	value    *big.Rat // nil if the record has no number
	currency string
	contrary bool // see ledger
}

// total is a count, and a sum for each currency.
type total struct {
	count      int
	currencies map[string]*subtotal
}

type subtotal struct {
	count           int
	plain, contrary big.Rat
}

func (t *total) add(x term) {
	t.count++
	if x.value == nil {
		return
	}
	s := t.in(x.currency)
	s.count++
	if x.contrary {
		s.contrary.Add(&s.contrary, x.value)
	} else {
		s.plain.Add(&s.plain, x.value)
	}
}

func (t *total) in(currency string) *subtotal {
	if t.currencies == nil {
		t.currencies = map[string]*subtotal{}
	}
	if t.currencies[currency] == nil {
		t.currencies[currency] = &subtotal{}
	}
	return t.currencies[currency]
}

// dollars are the currencies that a bare dollar sign can stand for.
var dollars = []string{"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "TWD"}

// onlyDollar returns the one dollar that the total has by its code, or "".
func (t *total) onlyDollar() string {
	named := slices.DeleteFunc(slices.Clone(dollars), func(code string) bool { return t.currencies[code] == nil })
	if len(named) != 1 {
		return ""
	}
	return named[0]
}

// sums returns the whole sum and that of each currency. If net is set, contrary amounts
// change sign. A bare dollar sign counts as dollar, unless that is empty.
func (t *total) sums(net bool, dollar string) (float64, []wire.CurrencyTotal) {
	var whole big.Rat
	merged := &total{}
	for currency, s := range t.currencies {
		if currency == money.Dollar && dollar != "" {
			currency = dollar
		}
		sum := new(big.Rat).Add(&s.plain, &s.contrary)
		if net {
			sum.Sub(&s.plain, &s.contrary)
		}
		into := merged.in(currency)
		into.count += s.count
		into.plain.Add(&into.plain, sum)
		whole.Add(&whole, sum)
	}
	var each []wire.CurrencyTotal
	for _, currency := range slices.Sorted(maps.Keys(merged.currencies)) {
		s := merged.currencies[currency]
		sum, _ := s.plain.Float64()
		each = append(each, wire.CurrencyTotal{Currency: currency, Count: s.count, Sum: sum})
	}
	sum, _ := whole.Float64()
	return sum, each
}
