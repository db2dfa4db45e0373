package postgres

import (
	"math"

	"github.com/memstone/memstone/internal/store"
)

func (r *reader) Describe(refs []store.Ref, vector []float32, words store.Keywords) ([]store.Candidate, error) {
	out := make([]store.Candidate, len(refs))
	if len(refs) == 0 {
		return out, nil
	}
	matches := map[store.Ref]*keywordMatch{}
	err := r.send(func(b *batch) {
		r.describeEntries(b, refs, vector, out)
		if len(words.Terms) > 0 {
			r.matchKeywords(b, refs, r.bm25(words), matches)
		}
	})
	for i, ref := range refs {
		if m := matches[ref]; m != nil {
			out[i].BM25, out[i].Matched = float32(m.score), m.terms
		}
	}
	return out, err
}

func (r *reader) describeEntries(b *batch, refs []store.Ref, vector []float32, out []store.Candidate) {
	q, cosine := r.query(), "NULL::real"
	if vector != nil {
		cosine = q.cosine(vector)
	}
	sql := `SELECT s.i, (` + cosine + `)::real, e.kind, e.speaker, e.source, e.flags, e.at, e.confirmed, e.seq, e.runes, e.thread, e.table_row
		FROM ` + q.refs(r, refs) + `, LATERAL (SELECT * FROM mem.entries e WHERE e.scope = s.scope AND e.slot = s.slot OFFSET 0) e`
	var c store.Candidate
	var i, thread int64
	var score *float32
	dest := []any{&i, &score, &c.Kind, &c.Speaker, &c.Source, &c.Flags, &c.At, &c.Confirmed, &c.Seq, &c.Length, &thread, &c.Row}
	b.rows(sql, q.args, dest, func() {
		if c.Cosine = float32(math.NaN()); score != nil {
			c.Cosine = *score
		}
		if c.Thread = uint64(thread); thread != 0 {
			c.Thread ^= uint64(r.scopeOf(refs[i-1]).base)
		}
		out[i-1] = c
	})
}

type keywordMatch struct {
	score float64
	terms uint64
}

// matchKeywords asks once for each scope, which reads each term's rows in one pass.
func (r *reader) matchKeywords(b *batch, refs []store.Ref, m bm25, into map[store.Ref]*keywordMatch) {
	slots := map[*scope][]int64{}
	for _, ref := range refs {
		slots[r.scopeOf(ref)], into[ref] = append(slots[r.scopeOf(ref)], slotOf(ref)), &keywordMatch{}
	}
	var term, slot int64
	var freq, length int32
	for s, wanted := range slots {
		b.rows(`SELECT `+termColumns+` FROM mem.terms WHERE scope = $1 AND term = ANY ($2) AND slot = ANY ($3)`,
			[]any{s.number, m.terms, wanted}, []any{&term, &slot, &freq, &length}, func() {
				found := into[s.base+store.Ref(slot)]
				for j := range m.terms {
					if m.terms[j] == term {
						found.score += m.share(j, freq, length)
						found.terms |= 1 << j
					}
				}
			})
	}
}

// maxSkipped bounds how many filtered-out records a neighbour may lie beyond.
const maxSkipped = 63

func (r *reader) Neighbours(refs []store.Ref, n int, f *store.Filter) ([]store.Around, error) {
	around := make([]store.Around, len(refs))
	if len(refs) == 0 || n <= 0 {
		return around, nil
	}
	q := r.query()
	filter, wanted, reach := q.filter(f), q.arg(n), q.arg(n+maxSkipped)
	side := func(beyond, order string) string {
		sorted := ` ORDER BY e.place ` + order + `, e.seq ` + order
		return `ARRAY(SELECT e.slot FROM (
			SELECT * FROM mem.entries e
			WHERE e.scope = s.scope AND e.thread <> 0 AND e.thread = c.thread AND (e.place, e.seq) ` + beyond + ` (c.place, c.seq)` +
			sorted + ` LIMIT ` + reach + `) e WHERE ` + filter + sorted + ` LIMIT ` + wanted + `)`
	}
	sql := `SELECT s.i, ` + side("<", "DESC") + `, ` + side(">", "ASC") + ` FROM ` + q.refs(r, refs) + `, LATERAL (
		SELECT thread, place, seq FROM mem.entries c WHERE c.scope = s.scope AND c.slot = s.slot OFFSET 0) c WHERE c.thread <> 0`
	var i int
	var before, after []int64
	err := r.send(func(b *batch) {
		b.rows(sql, q.args, []any{&i, &before, &after}, func() {
			s := r.scopeOf(refs[i-1])
			around[i-1] = store.Around{Before: s.refs(before), After: s.refs(after)}
		})
	})
	return around, err
}

func (s *scope) refs(slots []int64) []store.Ref {
	refs := make([]store.Ref, len(slots))
	for i, slot := range slots {
		refs[i] = s.base + store.Ref(slot)
	}
	return refs
}
