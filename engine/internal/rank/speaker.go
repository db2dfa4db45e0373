package rank

import (
	"strings"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/lang/terms"
)

// findSpeakers notes which of the pool's speakers the query names. The first
// named is usually the one asked about, so later ones count half.
func (k *ranker) findSpeakers() {
	k.named = map[string]float64{}
	place := map[string]int{}
	first := maxTerms
	for _, c := range k.pool {
		if _, seen := place[c.Speaker]; !seen && c.Speaker != "" {
			place[c.Speaker] = k.query.naming(c.Speaker)
			first = min(first, place[c.Speaker])
		}
	}
	for name, i := range place {
		if i == maxTerms {
			k.named[name] = 0
			continue
		}
		k.speakerTerms |= 1 << i
		k.named[name] = 0.5
		if i == first {
			k.named[name] = 1
		}
	}
}

// naming returns the first term of the query that is a word of name, or else a
// short or long form of one ("Mel", "Melanie"), or else maxTerms.
func (q *query) naming(name string) int {
	parts := terms.Analyze(name)
	found := maxTerms
	for i, term := range q.keywords.Terms {
		for _, part := range parts {
			if term.Text == part {
				return i
			}
			if found == maxTerms && (shortFor(term.Text, part) || shortFor(part, term.Text)) && q.capitalises(term.Text) {
				found = i
			}
		}
	}
	return found
}

func shortFor(short, long string) bool {
	return utf8.RuneCountInString(short) >= 3 && strings.HasPrefix(long, short)
}

// capitalises reports whether the query writes term as a name, which tells Sam
// from "same".
func (q *query) capitalises(term string) bool {
	_, size := utf8.DecodeRuneInString(term)
	return strings.Contains(q.text, strings.ToUpper(term[:size])+term[size:])
}

// speakerSignal is a boost and never a filter. A memory with no speaker earns it
// by holding the name.
func (k *ranker) speakerSignal(c *candidate) float64 {
	if c.Speaker == "" && c.Matched&k.speakerTerms != 0 {
		return 1
	}
	return k.named[c.Speaker]
}
