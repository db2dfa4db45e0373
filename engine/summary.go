package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/engine/internal/rank"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Aggregate says what Summarize works out besides a count.
type Aggregate struct {
	// Sum is a metadata key, such as a table's column, whose numbers are added up.
	Sum string
	// GroupBy is a metadata key, or else one of year, month, day, document, kind,
	// source, speaker, session and scope.
	GroupBy string
}

// Summary is a count and a sum. Table rows that several documents repeat count
// once; repeats within one document all count.
type Summary struct {
	Total
	// Folded is how many rows were left out as repeats from other documents.
	Folded int `json:"folded"`
	// Skipped is how many of the counted memories have no number to sum.
	Skipped int     `json:"skipped,omitempty"`
	Groups  []Group `json:"groups,omitempty"`
}

// Total is a number of memories and, if one was asked for, their sum.
type Total struct {
	Count int      `json:"count"`
	Sum   *float64 `json:"sum,omitempty"`

	exact big.Rat // decimal, so that 0.1 + 0.2 is 0.3
}

// Group is the total of the memories with one value of GroupBy.
type Group struct {
	Value string `json:"group"`
	Total
}

// Summarize counts, and sums, everything that a listing selects.
func (s *Scope) Summarize(ctx context.Context, l Listing, a Aggregate) (Summary, error) {
	var out Summary
	groups, rows := map[string]*Total{}, rowFolder{}
	groupable := a.GroupBy == ""
	for m, err := range s.Each(ctx, l) {
		if err != nil {
			return Summary{}, err
		}
		if rows.repeats(m) {
			out.Folded++
			continue
		}
		value, _ := column(m, a.Sum)
		if !out.add(value) && a.Sum != "" {
			out.Skipped++
		}
		if a.GroupBy != "" {
			name, known := groupOf(m, a.GroupBy)
			groups[name], groupable = cmp.Or(groups[name], &Total{}), groupable || known
			groups[name].add(value)
		}
	}
	switch {
	case out.Count > 0 && out.Skipped == out.Count:
		return Summary{}, fault.Invalid("none of the %d matching memories has a number under %q", out.Count, a.Sum)
	case out.Count > 0 && !groupable:
		return Summary{}, fault.Invalid("none of the %d matching memories has %q to group by", out.Count, a.GroupBy)
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		out.Groups = append(out.Groups, Group{name, groups[name].finish(a)})
	}
	out.Total = out.finish(a)
	return out, nil
}

// add counts a memory, and reports whether its value was a number.
func (t *Total) add(v Value) bool {
	t.Count++
	_, isNumber := v.Number()
	if n, ok := new(big.Rat).SetString(v.String()); isNumber && ok {
		t.exact.Add(&t.exact, n)
	}
	return isNumber
}

func (t *Total) finish(a Aggregate) Total {
	if sum, _ := t.exact.Float64(); a.Sum != "" {
		return Total{Count: t.Count, Sum: &sum}
	}
	return Total{Count: t.Count}
}

// column finds a metadata key, in any case if not exactly.
func column(m Memory, name string) (Value, bool) {
	if v, ok := m.Meta[name]; ok || name == "" {
		return v, ok
	}
	for _, key := range slices.Sorted(maps.Keys(m.Meta)) {
		if strings.EqualFold(key, name) {
			return m.Meta[key], true
		}
	}
	return Value{}, false
}

func groupOf(m Memory, by string) (string, bool) {
	if v, ok := column(m, by); ok {
		return v.String(), true
	}
	if layout, ok := map[string]string{"year": "2006", "month": "2006-01", "day": time.DateOnly}[by]; ok {
		if m.Undated {
			return "", true
		}
		return m.At.Format(layout), true
	}
	name, ok := map[string]string{
		"document": m.Document, "kind": string(m.Kind), "source": string(m.Source),
		"speaker": m.Speaker, "session": m.Session, "scope": m.Scope,
	}[by]
	return name, ok
}

// rowFolder lets a row count as often as it occurs in the one document that has it
// most. It keeps, for each row, that highest number, and under the row together with
// a document, the number seen there.
type rowFolder map[[sha256.Size]byte]int

func (f rowFolder) repeats(m Memory) bool {
	if m.Place.Row == 0 || m.Document == "" {
		return false
	}
	key := record.RowKey(m.Text, func(name string) (float64, bool) { return m.Meta[name].Number() })
	row, here := sha256.Sum256([]byte(key)), sha256.Sum256([]byte(key+"\x00"+m.Scope+"\x00"+m.Document))
	if f[here]++; f[here] <= f[row] {
		return true
	}
	f[row] = f[here]
	return false
}

// moreRows counts the passages, beyond the hits, that share with the query all the
// words that the best table row among the hits does.
func (v view) moreRows(f store.Filter, query string, hits []rank.Hit) (int, error) {
	best := slices.IndexFunc(hits, func(h rank.Hit) bool { return h.Record.Place.Row > 0 })
	if best < 0 {
		return 0, nil
	}
	row := terms.Analyze(hits[best].Record.Text)
	shared := slices.DeleteFunc(terms.Analyze(query), func(term string) bool { return terms.IsStop(term) || !slices.Contains(row, term) })
	if len(shared) == 0 {
		return 0, nil
	}
	f.Kinds, f.Terms = []string{record.Chunk}, slices.Concat(f.Terms, shared)
	tallies, err := v.Tally(&f)
	more := 0
	for _, t := range tallies {
		more += t.Count
	}
	for _, h := range hits {
		held := terms.Analyze(h.Record.Searchable())
		if h.Record.Kind == record.Chunk && !slices.ContainsFunc(shared, func(term string) bool { return !slices.Contains(held, term) }) {
			more -= 1 + h.Folded
		}
	}
	return max(more, 0), err
}
