package postgres

import (
	"math"
	"slices"
	"strings"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

func (r *reader) Describe(refs []store.Ref, vector []float32, words store.Keywords) ([]store.Candidate, error) {
	m, err := r.bm25(words)
	if err != nil {
		return nil, err
	}
	cosines, err := r.Cosines(refs, vector)
	if err != nil {
		return nil, err
	}
	out := make([]store.Candidate, len(refs))
	for i, ref := range refs {
		out[i] = r.entries[ref]
		out[i].Cosine = cosines[0][i]
	}
	m.describe(refs, out)
	return out, nil
}

// Cosines also brings the refs into r.entries. It asks once for each scope: neighbours in a
// thread mostly have consecutive slots, which one scan of an index finds for much less than
// a lookup of each.
func (r *reader) Cosines(refs []store.Ref, vectors ...[]float32) ([][]float32, error) {
	unknown := slices.DeleteFunc(slices.Clone(refs), func(ref store.Ref) bool {
		_, known := r.entries[ref]
		return known
	})
	best := make(map[store.Ref][]float32, len(refs))
	err := r.send(func(b *batch) {
		for s, slots := range r.byScope(unknown) {
			r.readEntries(b, s, slots)
		}
		if len(vectors) == 1 && vectors[0] == nil {
			return
		}
		for s, slots := range r.byScope(refs) {
			r.readCosines(b, s, slots, vectors, best)
		}
	})
	if err != nil {
		return nil, err
	}
	out := make([][]float32, len(vectors))
	for v := range out {
		out[v] = slices.Repeat([]float32{float32(math.NaN())}, len(refs))
	}
	for i, ref := range refs {
		if r.entries[ref].Flags&unsearchable != 0 {
			continue
		}
		for v, cosine := range best[ref] {
			out[v][i] = cosine
		}
	}
	return out, nil
}

func (r *reader) byScope(refs []store.Ref) map[*scope][]int64 {
	slots := map[*scope][]int64{}
	for _, ref := range refs {
		slots[r.scopeOf(ref)] = append(slots[r.scopeOf(ref)], slotOf(ref))
	}
	return slots
}

// entryRow receives the candidateColumns of a row of the table entries.
type entryRow struct {
	store.Candidate
	slot, seq, thread int64
	flags, runes      int32
	source            int16
}

const candidateColumns = `e.slot, e.kind, e.speaker, e.source, e.flags, e.at, e.confirmed, e.seq, e.runes, e.thread, e.table_row`

// after returns where to scan a row in which some other columns come first.
func (e *entryRow) after(first ...any) []any {
	return append(first, &e.slot, &e.Kind, &e.Speaker, &e.source, &e.flags, &e.At, &e.Confirmed, &e.seq, &e.runes, &e.thread, &e.Row)
}

// keep puts a row of s into r.entries.
func (r *reader) keep(s *scope, e *entryRow) store.Ref {
	c := e.Candidate
	c.Source = record.Trust(e.source)
	c.Flags = record.Flags(e.flags)
	c.Seq = uint64(e.seq)
	c.Length = int(e.runes)
	if e.thread != 0 {
		c.Thread = uint64(e.thread) ^ uint64(s.base)
	}
	ref := s.base + store.Ref(e.slot)
	r.entries[ref] = c
	return ref
}

// readEntries brings some slots of s into r.entries.
func (r *reader) readEntries(b *batch, s *scope, slots []int64) {
	var e entryRow
	b.rows(`SELECT `+candidateColumns+` FROM mem.entries e WHERE scope = $1 AND slot = ANY ($2)`,
		[]any{s.number, slots}, e.after(), func() { r.keep(s, &e) })
}

// readCosines finds, for each slot, that of its best window with each of the vectors.
func (r *reader) readCosines(b *batch, s *scope, slots []int64, vectors [][]float32, into map[store.Ref][]float32) {
	q := r.query()
	var slot int64
	cosines := make([]float32, len(vectors))
	columns := []string{"slot"}
	dest := []any{&slot}
	for v, vector := range vectors {
		columns = append(columns, `(-(embedding <#> `+q.vector(vector)+`))::real`)
		dest = append(dest, &cosines[v])
	}
	sql := `SELECT ` + strings.Join(columns, ", ") + ` FROM mem.vectors
		WHERE scope = ` + q.arg(s.number) + ` AND slot = ANY (` + q.arg(slots) + `) AND generation = ` + q.arg(r.settings.Space.Generation)
	b.rows(sql, q.args, dest, func() {
		ref := s.base + store.Ref(slot)
		if into[ref] == nil {
			into[ref] = slices.Clone(cosines)
		}
		for v, best := range into[ref] {
			into[ref][v] = max(best, cosines[v])
		}
	})
}

func (r *reader) Windows(refs []store.Ref) ([][][]float32, error) {
	out := make([][][]float32, len(refs))
	q := r.query()
	sql := `SELECT s.i, ext.vector_send(v.embedding) FROM ` + q.refs(refs) + `, LATERAL (
		SELECT part, embedding FROM mem.vectors v WHERE v.scope = s.scope AND v.slot = s.slot AND v.generation = ` + q.arg(r.settings.Space.Generation) + ` OFFSET 0) v
		ORDER BY v.part`
	var i int64
	var sent []byte
	err := r.send(func(b *batch) {
		b.plannedOnce(func() {
			b.rows(sql, q.args, []any{&i, &sent}, func() { out[i-1] = append(out[i-1], decodeVector(sent)) })
		})
	})
	return out, err
}

// maxSkipped bounds how many filtered-out records a neighbour may lie beyond.
const maxSkipped = 63

// Neighbours also brings those that it finds into r.entries, as it has their rows in hand.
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
	side := func(later, beyond, order string) string {
		sorted := ` ORDER BY e.place ` + order + `, e.seq ` + order
		return `(SELECT e.place, ` + later + ` AS later, ` + candidateColumns + ` FROM (
			SELECT * FROM mem.entries e
			WHERE e.scope = s.scope AND e.thread <> 0 AND e.thread = c.thread AND (e.place, e.seq) ` + beyond + ` (c.place, c.seq)` +
			sorted + ` LIMIT ` + reach + `) e WHERE ` + filter + sorted + ` LIMIT ` + wanted + `)`
	}
	sql := `SELECT s.i, e.later, ` + candidateColumns + ` FROM ` + q.refs(refs) + `, LATERAL (
		SELECT thread, place, seq FROM mem.entries c WHERE c.scope = s.scope AND c.slot = s.slot AND c.thread <> 0 OFFSET 0) c,
		LATERAL (` + side("false", "<", "DESC") + ` UNION ALL ` + side("true", ">", "ASC") + `) e
		ORDER BY s.i, e.place, e.seq`
	var i int64
	var later bool
	var e entryRow
	err = r.send(func(b *batch) {
		b.rows(sql, q.args, e.after(&i, &later), func() {
			ref := r.keep(r.scopeOf(refs[i-1]), &e)
			a := &around[i-1]
			if later {
				a.After = append(a.After, ref)
			} else {
				a.Before = slices.Insert(a.Before, 0, ref)
			}
		})
	})
	return around, err
}
