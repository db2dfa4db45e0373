package engine

import (
	"context"
	"strings"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
)

// Aggregate says what Summarize works out besides a count.
type Aggregate struct {
	// Sum is a metadata key, such as a table's column, whose numbers are added up.
	Sum string
	// GroupBy is a metadata key, or else one of year, month, day, document, kind,
	// source, speaker, session and scope.
	GroupBy string
	// ThenBy divides each group further. Empty names are passed over.
	ThenBy [3]string
	// CountRepeats counts a row in every document that has it, as is right for the equal
	// rows of two accounts.
	CountRepeats bool
}

// Grouped returns a with GroupBy and ThenBy set from a list of names.
func (a Aggregate) Grouped(names ...string) (Aggregate, error) {
	if len(names) > 1+len(a.ThenBy) {
		return a, fault.Invalid("memories can be grouped by at most %d things", 1+len(a.ThenBy))
	}
	a.GroupBy = ""
	clear(a.ThenBy[:])
	if len(names) > 0 {
		a.GroupBy = names[0]
		copy(a.ThenBy[:], names[1:])
	}
	return a, nil
}

// Summary is a count and a sum. Table rows that several documents repeat count
// once, unless their metadata has different values under "account". Repeats within
// one document all count.
//
// If a column says which rows are debits and which credits, and their signs do not,
// debits are subtracted. Warnings says so.
type Summary struct {
	Total
	// Currency is that of Sum, if all the amounts name the same one.
	Currency string `json:"currency,omitempty"`
	// Currencies has a sum for each currency, if the amounts differ in it. Sum then
	// adds them all regardless, and is no amount of money.
	Currencies []CurrencyTotal `json:"currencies,omitempty"`
	// Folded is how many rows were left out as repeats from other documents.
	Folded int `json:"folded"`
	// Skipped is how many of the counted memories have no number to sum.
	Skipped int     `json:"skipped,omitempty"`
	Groups  []Group `json:"groups,omitempty"`
	// Warnings name what must be known to trust Sum.
	Warnings []string `json:"warnings,omitempty"`
}

// Total is a number of memories and, if one was asked for, their sum.
type Total struct {
	Count int      `json:"count"`
	Sum   *float64 `json:"sum,omitempty"`
}

// CurrencyTotal is the sum of the amounts in one currency.
type CurrencyTotal struct {
	// Currency is an ISO code, or a sign that several currencies share, such as "$". It
	// is empty for amounts that name none.
	Currency string  `json:"currency"`
	Count    int     `json:"count"`
	Sum      float64 `json:"sum"`
}

// Group is the total of the memories with one value of GroupBy, and of each ThenBy.
type Group struct {
	// Value is Values joined by ", " if there are several.
	Value  string   `json:"group"`
	Values []string `json:"values,omitempty"`
	Total
	// Currencies is set in every group with a sum, if the Summary's is.
	Currencies []CurrencyTotal `json:"currencies,omitempty"`
}

// Summarize counts, and sums, everything that a listing selects. A count alone costs
// about as much as Count, unless several documents hold table rows.
func (s *Scope) Summarize(ctx context.Context, l Listing, a Aggregate) (Summary, error) {
	listing, err := l.request()
	if err != nil {
		return Summary{}, err
	}
	req := wire.SummarizeRequest{Listing: listing, Sum: a.Sum, CountRepeats: a.CountRepeats}
	for _, name := range append([]string{a.GroupBy}, a.ThenBy[:]...) {
		if name != "" {
			req.Groups = append(req.Groups, name)
		}
	}
	reply, err := call(ctx, s, wire.Summarize, req)
	if err != nil {
		return Summary{}, err
	}
	summary := Summary{
		Total: totalOf(reply.Total), Currency: reply.Currency, Currencies: currenciesOf(reply.Total),
		Folded: reply.Folded, Skipped: reply.Skipped, Warnings: reply.Warnings,
	}
	for _, g := range reply.Groups {
		group := Group{Value: strings.Join(g.Values, ", "), Total: totalOf(g.Total), Currencies: currenciesOf(g.Total)}
		if len(g.Values) > 1 {
			group.Values = g.Values
		}
		summary.Groups = append(summary.Groups, group)
	}
	return summary, nil
}

func totalOf(t wire.Total) Total { return Total{Count: t.Count, Sum: t.Sum} }

func currenciesOf(t wire.Total) (all []CurrencyTotal) {
	for _, c := range t.Currencies {
		all = append(all, CurrencyTotal(c))
	}
	return all
}
