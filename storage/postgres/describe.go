package postgres

import (
	"math"
	"slices"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Describe asks once for each scope. Neighbours in a thread mostly have consecutive slots,
// which one scan of an index finds for much less than a lookup of each.
func (r *reader) Describe(refs []store.Ref, vector []float32, words store.Keywords) ([]store.Candidate, error) {
	if len(refs) == 0 {
		return []store.Candidate{}, nil
	}
	m, err := r.bm25(words)
	if err != nil {
		return nil, err
	}
	unknown := slices.DeleteFunc(slices.Clone(refs), func(ref store.Ref) bool { return r.entries[ref] != nil })
	cosines := make(map[store.Ref]float32, len(refs))
	err = r.send(func(b *batch) {
		for s, slots := range r.byScope(unknown) {
			r.readEntries(b, s, slots)
		}
		for s, slots := range r.byScope(refs) {
			r.readCosines(b, s, slots, vector, cosines)
		}
	})
	if err != nil {
		return nil, err
	}
	out := make([]store.Candidate, len(refs))
	for i, ref := range refs {
		if known := r.entries[ref]; known != nil {
			out[i] = *known
		}
		cosine, embedded := cosines[ref]
		if !embedded || out[i].Flags&unsearchable != 0 {
			cosine = float32(math.NaN())
		}
		out[i].Cosine = cosine
	}
	m.describe(refs, out)
	return out, nil
}

func (r *reader) byScope(refs []store.Ref) map[*scope][]int64 {
	slots := map[*scope][]int64{}
	for _, ref := range refs {
		slots[r.scopeOf(ref)] = append(slots[r.scopeOf(ref)], slotOf(ref))
	}
	return slots
}

// readEntries brings some slots of s into r.entries.
func (r *reader) readEntries(b *batch, s *scope, slots []int64) {
	var c store.Candidate
	var slot, seq, thread int64
	var source int16
	var flags, runes int32
	b.rows(`SELECT slot, kind, speaker, source, flags, at, confirmed, seq, runes, thread, table_row FROM mem.entries WHERE scope = $1 AND slot = ANY ($2)`,
		[]any{s.number, slots}, []any{&slot, &c.Kind, &c.Speaker, &source, &flags, &c.At, &c.Confirmed, &seq, &runes, &thread, &c.Row}, func() {
			c.Source = record.Trust(source)
			c.Flags = record.Flags(flags)
			c.Seq = uint64(seq)
			c.Length = int(runes)
			if c.Thread = uint64(thread); thread != 0 {
				c.Thread ^= uint64(s.base)
			}
			r.entries[s.base+store.Ref(slot)] = new(c)
		})
}

// readCosines finds that of each slot's best window, if there is a vector to compare with.
func (r *reader) readCosines(b *batch, s *scope, slots []int64, vector []float32, into map[store.Ref]float32) {
	if vector == nil {
		return
	}
	q := r.query()
	sql := `SELECT slot, (-(embedding <#> ` + q.vector(vector) + `))::real FROM mem.vectors
		WHERE scope = ` + q.arg(s.number) + ` AND slot = ANY (` + q.arg(slots) + `) AND generation = ` + q.arg(r.settings.Space.Generation)
	var slot int64
	var cosine float32
	b.rows(sql, q.args, []any{&slot, &cosine}, func() {
		ref := s.base + store.Ref(slot)
		if best, found := into[ref]; !found || cosine > best {
			into[ref] = cosine
		}
	})
}

// maxSkipped bounds how many filtered-out records a neighbour may lie beyond.
const maxSkipped = 63

func (r *reader) Neighbours(refs []store.Ref, n int, f *store.Filter) ([]store.Around, error) {
	around := make([]store.Around, len(refs))
	if len(refs) == 0 || n <= 0 {
		return around, nil
	}
	q, err := r.filtering(f)
	if err != nil {
		return nil, err
	}
	filter, wanted, reach := q.filter(f), q.arg(n), q.arg(n+maxSkipped)
	side := func(beyond, order string) string {
		sorted := ` ORDER BY e.place ` + order + `, e.seq ` + order
		return `ARRAY(SELECT e.slot FROM (
			SELECT * FROM mem.entries e
			WHERE e.scope = s.scope AND e.thread <> 0 AND e.thread = c.thread AND (e.place, e.seq) ` + beyond + ` (c.place, c.seq)` +
			sorted + ` LIMIT ` + reach + `) e WHERE ` + filter + sorted + ` LIMIT ` + wanted + `)`
	}
	sql := `SELECT s.i, ` + side("<", "DESC") + `, ` + side(">", "ASC") + ` FROM ` + q.refs(refs) + `, LATERAL (
		SELECT thread, place, seq FROM mem.entries c WHERE c.scope = s.scope AND c.slot = s.slot OFFSET 0) c WHERE c.thread <> 0`
	var i int
	var before, after []int64
	err = r.send(func(b *batch) {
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
