package rank

import (
	"regexp"

	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/record"
)

// setCells sets the signals of a table row whose values hold some terms. A row has few
// words and no sentence, so its cosine is low, and a value that many rows share weighs
// little as a term. Yet a query that names such a value asks for those rows.
func (k *ranker) setCells(c *candidate, held uint64, terseness float64) {
	q := k.query
	c.signals[cell] = terseness * one(held != 0)
	if q.properNames != 0 {
		c.signals[cellName] = terseness * q.weight(held&q.properNames) / q.weight(q.properNames)
	}
}

// columnName matches the names in a row's text, "Name: value; Name: value".
var columnName = regexp.MustCompile(`(?:^|; )[^:;]*: `)

func valueTerms(row string) []string { return terms.Analyze(columnName.ReplaceAllString(row, " ")) }

// terseness is 1 for a row of names and numbers, and falls to 0 as function words show its
// values to be sentences. Such a row, as in a manual's table, competes like any passage.
func terseness(values []string) float64 {
	const terse, prose = 0.1, 0.25 // shares of function words
	stops := 0
	for _, term := range values {
		if terms.IsStop(term) {
			stops++
		}
	}
	// One is let off, as in "Payment to Bakery".
	share := float64(stops-1) / float64(max(len(values), 1))
	return min(max((prose-share)/(prose-terse), 0), 1)
}

// IsData reports whether a hit is a table row of the kind that one counts or adds up: it
// has a date, or its values are no sentences.
func (h Hit) IsData() bool {
	r := h.Record
	return r.Place.Row > 0 && (!r.Is(record.Undated) || terseness(valueTerms(head(r.Text, readBytes))) == 1)
}
