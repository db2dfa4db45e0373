package postgres

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// query gathers the arguments of a statement while its text is put together. No
// value of a user's ever enters the text.
//
// In every statement s is a scope and e one of its entries. Subqueries end in
// OFFSET 0 to keep the planner from reordering them on stale statistics.
type query struct {
	hasher
	reader *reader
	args   []any
}

func (r *reader) query() *query { return &query{hasher: r.hasher, reader: r} }

// filtering is query for one that is to apply f, which needs the postings of f's terms.
func (r *reader) filtering(f *store.Filter) (*query, error) {
	return r.query(), r.readPostings(f.Terms)
}

// arg returns the placeholder of a new argument.
func (q *query) arg(value any) string {
	q.args = append(q.args, value)
	return "$" + strconv.Itoa(len(q.args))
}

// vector is arg for a vector. The subquery converts it once, not for every row.
func (q *query) vector(v []float32) string { return "(SELECT " + q.arg(v) + "::real[]::ext.vector)" }

// scopes returns the table s, with a row for each scope.
func (q *query) scopes(scopes ...*scope) string {
	numbers, retentions, bases := make([]int64, len(scopes)), make([]int64, len(scopes)), make([]int64, len(scopes))
	for i, s := range scopes {
		numbers[i], retentions[i], bases[i] = s.number, s.retention, int64(s.base)
	}
	return fmt.Sprintf("unnest(%s::bigint[], %s::bigint[], %s::bigint[]) s (scope, retention, base)", q.arg(numbers), q.arg(retentions), q.arg(bases))
}

// refs returns the table s, with a row for each ref: its scope's columns, its slot, and
// its index i, from 1.
func (q *query) refs(refs []store.Ref) string {
	var numbers, retentions, bases, slots []int64
	for _, ref := range refs {
		s := q.reader.scopeOf(ref)
		numbers = append(numbers, s.number)
		retentions = append(retentions, s.retention)
		bases = append(bases, int64(s.base))
		slots = append(slots, slotOf(ref))
	}
	return fmt.Sprintf("unnest(%s::bigint[], %s::bigint[], %s::bigint[], %s::bigint[]) WITH ORDINALITY s (scope, retention, base, slot, i)",
		q.arg(numbers), q.arg(retentions), q.arg(bases), q.arg(slots))
}

func hasFlag(f record.Flags) string { return fmt.Sprintf("e.flags & %d <> 0", f) }

// unsearchable are the flags of a record that is not record.Record.Indexed.
const unsearchable = record.Unindexed | record.Wording

var searchable = "NOT " + hasFlag(unsearchable)

// status is record.Moment.Status.
func (q *query) status(m record.Moment) string {
	return fmt.Sprintf(`CASE
		WHEN e.expires <= %[1]s OR s.retention > 0 AND e.recorded + s.retention <= %[1]s THEN '%[5]s'
		WHEN %[3]s THEN '%[6]s' WHEN %[4]s THEN '%[7]s'
		WHEN e.at > %[2]s THEN '%[8]s' WHEN e.until <= %[2]s THEN '%[7]s' ELSE '%[9]s' END`,
		q.arg(m.Clock), q.arg(m.Valid), hasFlag(record.Forgotten), hasFlag(record.Wording),
		record.IsExpired, record.IsForgotten, record.IsSuperseded, record.IsFuture, record.IsCurrent)
}

// passes is the condition that a slot of s is searchable and passes f.
func (q *query) passes(slot string, f *store.Filter) string {
	return `(SELECT ` + searchable + ` AND ` + q.filter(f) + ` FROM mem.entries e WHERE e.scope = s.scope AND e.slot = ` + slot + `)`
}

// entryIfPassing is the table e, with the candidateColumns of a slot of s if it is
// searchable and passes f.
func (q *query) entryIfPassing(slot string, f *store.Filter) string {
	return `LATERAL (SELECT ` + candidateColumns + ` FROM mem.entries e
		WHERE e.scope = s.scope AND e.slot = ` + slot + ` AND (` + searchable + ` AND ` + q.filter(f) + `) IS TRUE OFFSET 0) e`
}

// filter is the condition that e passes f. It may be null in place of false. The postings
// of f's terms must have been read.
func (q *query) filter(f *store.Filter) string {
	all := []string{"true"}
	if f.Validity != store.Any {
		var admitted []string
		for _, s := range []record.Status{record.IsCurrent, record.IsFuture, record.IsSuperseded, record.IsForgotten} {
			if f.Validity.Admits(s) {
				admitted = append(admitted, "'"+string(s)+"'")
			}
		}
		all = append(all, q.status(f.Moment)+" IN ("+strings.Join(admitted, ", ")+")")
	}
	if f.Require != 0 || f.Forbid != 0 {
		all = append(all, fmt.Sprintf("e.flags & %d = %[1]d AND e.flags & %d = 0", f.Require, f.Forbid))
	}
	if f.Conflicted {
		all = append(all, "e.conflicted")
	}
	if f.Rows {
		all = append(all, "e.table_row")
	}
	if len(f.Kinds) > 0 {
		all = append(all, "e.kind = ANY ("+q.arg(f.Kinds)+")")
	}
	if len(f.Sources) > 0 {
		mask := 0
		for _, source := range f.Sources {
			mask |= 1 << source
		}
		all = append(all, fmt.Sprintf("(1 << e.source) & %d <> 0", mask))
	}
	if f.From != nil {
		all = append(all, "e.at >= "+q.bound(*f.From, f.FromOffset))
	}
	if f.To != nil {
		all = append(all, "e.at < "+q.bound(*f.To, f.ToOffset))
	}
	if facets := q.facets(f.Tags, f.Speaker, f.Session, f.Document); len(facets) > 0 {
		all = append(all, q.has(facets...))
	}
	for _, c := range f.Where {
		var either []string
		for _, c := range append([]store.Comparison{c}, c.Or...) {
			either = append(either, q.compareText(c), q.compareNumber(c))
		}
		all = append(all, "("+strings.Join(either, " OR ")+")")
	}
	if len(f.AnyOf) > 0 {
		var either []string
		for _, m := range f.AnyOf {
			either = append(either, q.compareText(store.Comparison{Key: m.Key, Op: store.Equal, Text: m.Text}))
		}
		all = append(all, "("+strings.Join(either, " OR ")+")")
	}
	if len(f.Terms) > 0 {
		bits, starts := q.reader.holders(f.Terms)
		all = append(all, fmt.Sprintf("get_bit(%s::bytea, (%s::bigint[])[(s.base >> %d) + 1] + e.slot) = 1", q.arg(bits), q.arg(starts), slotBits))
	}
	return "(" + strings.Join(all, " AND ") + ")"
}

// bound is an end of a period, moved by an offset where record.Record.HasWrittenDate.
func (q *query) bound(at, offset int64) string {
	if offset == 0 {
		return q.arg(at)
	}
	return fmt.Sprintf("CASE WHEN e.kind = '%s' AND e.thread <> 0 AND NOT %s THEN %s::bigint ELSE %s::bigint END",
		record.Chunk, hasFlag(record.Undated), q.arg(at+offset), q.arg(at))
}

// narrow reports whether f asks for more than a status, so that few may pass.
func narrow(f *store.Filter) bool {
	return f.Require != 0 || f.Conflicted || f.Rows || f.From != nil || f.To != nil || f.Speaker+f.Session+f.Document != "" ||
		len(f.Kinds)+len(f.Sources)+len(f.Tags)+len(f.Where)+len(f.AnyOf)+len(f.Terms) > 0
}

func (q *query) has(facets ...int64) string { return "e.facets @> " + q.arg(facets) + "::bigint[]" }

func (q *query) compareText(c store.Comparison) string {
	switch c.Op {
	case store.Equal:
		return q.has(q.value(c.Key, c.Text))
	case store.NotEqual:
		return q.has(q.hash(ofKey, c.Key)) + " AND NOT " + q.has(q.value(c.Key, c.Text))
	}
	return "false"
}

var operators = map[store.Operator]string{
	store.Equal: "=", store.NotEqual: "<>", store.Less: "<", store.AtMost: "<=", store.Greater: ">", store.AtLeast: ">=",
}

func (q *query) compareNumber(c store.Comparison) string {
	if operators[c.Op] == "" || !c.IsNumber && c.Op != store.NotEqual {
		return "false"
	}
	number := "e.numbers[array_position(e.number_keys, " + q.arg(q.hash(ofKey, c.Key)) + "::bigint)]"
	if !c.IsNumber {
		return number + " IS NOT NULL"
	}
	return number + " " + operators[c.Op] + " " + q.arg(c.Number)
}
