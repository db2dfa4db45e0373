package postgres

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// reader implements store.Reader in one transaction. A Ref is a scope's place in
// scopes, then a slot, so refs sort by scope name and then by age.
type reader struct {
	*session
	hasher
	scopes []*scope // those that exist, sorted by name

	// What has been read is kept for the rest of the transaction.
	postings map[string]*termPostings
	entries  map[store.Ref]store.Candidate // without scores

	// Callers ask for the vectors of the records that they have just read, one at a
	// time, so Vectors reads ahead among those.
	recent []record.ID
	ahead  map[vectorsKey][][]float32
}

const slotBits = 40

func slotOf(ref store.Ref) int64 { return int64(ref & (1<<slotBits - 1)) }

func (r *reader) scopeOf(ref store.Ref) *scope { return r.scopes[ref>>slotBits] }

func (r *reader) Settings() *store.Settings { return r.settings }

func (r *reader) Head() (h store.Head) {
	for _, s := range r.scopes {
		h.Seq += uint64(s.seq)
		h.Records += int(s.records)
		h.Clock = max(h.Clock, s.clock)
	}
	return h
}

// Receipt finds none: every process reaches the database itself, so no request is
// retried through another.
func (r *reader) Receipt(string) ([]byte, error) { return nil, nil }

// stored is a record with its ref.
type stored struct {
	*record.Record
	ref store.Ref
}

// fetch runs a query for refs and bodies.
func (r *reader) fetch(q *query, sql string) ([]stored, error) {
	var ref store.Ref
	var body []byte
	var found []stored
	var damage error
	err := r.send(func(b *batch) {
		b.rows(sql, q.args, []any{&ref, &body}, func() {
			s := r.scopeOf(ref)
			rec, err := record.Decode(body)
			if err != nil {
				damage = damaged("slot %d of scope %d: %w", slotOf(ref), s.number, err)
				return
			}
			rec.Scope, rec.Retention = s.name, s.retention
			found = append(found, stored{rec, ref})
		})
	})
	if err != nil {
		return nil, err
	}
	return found, damage
}

// records is fetch for records that the caller may next want the vectors of.
func (r *reader) records(q *query, sql string) ([]*record.Record, error) {
	found, err := r.fetch(q, sql)
	if err != nil {
		return nil, err
	}
	records := make([]*record.Record, len(found))
	r.recent = r.recent[:0]
	for i, f := range found {
		records[i], r.recent = f.Record, append(r.recent, f.ID)
	}
	return records, nil
}

// bodyOf is the body in the slot of a row of s.
const bodyOf = `(SELECT body FROM mem.records r WHERE r.scope = s.scope AND r.slot = s.slot)`

// lengthOf is the length of that body, which PostgreSQL knows without reading it.
const lengthOf = `(SELECT octet_length(body) FROM mem.records r WHERE r.scope = s.scope AND r.slot = s.slot)`

// withIDs returns the tables r, of the scopes' records with any of ids, and s.
func (r *reader) withIDs(q *query, ids []record.ID) string {
	return `(SELECT * FROM mem.records WHERE id = ANY (` + q.arg(uuids(ids)) + `) OFFSET 0) r JOIN ` + q.scopes(r.scopes...) + ` ON s.scope = r.scope`
}

func (r *reader) byID(ids []record.ID) ([]stored, error) {
	if len(ids) == 0 || len(r.scopes) == 0 {
		return nil, nil
	}
	q := r.query()
	return r.fetch(q, `SELECT s.base + r.slot, r.body FROM `+r.withIDs(q, ids))
}

func (r *reader) Get(ids ...record.ID) ([]*record.Record, error) {
	found, err := r.byID(ids)
	if err != nil {
		return nil, err
	}
	byID := make(map[record.ID]*record.Record, len(found))
	for _, f := range found {
		byID[f.ID] = f.Record
	}
	records := make([]*record.Record, len(ids))
	for i, id := range ids {
		records[i] = byID[id]
	}
	return records, nil
}

func (r *reader) Load(refs []store.Ref) ([]*record.Record, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	q := r.query()
	return r.records(q, `SELECT s.base + s.slot, `+bodyOf+` FROM `+q.refs(refs)+` ORDER BY s.i`)
}

func (r *reader) Lookup(label record.Label, visit func(*record.Record) bool) error {
	return r.LookupFrom(label, record.Never, false, visit)
}

// LookupFrom reads in growing pages, since most callers stop at the first record.
func (r *reader) LookupFrom(label record.Label, at int64, later bool, visit func(*record.Record) bool) error {
	side, order := "<=", "at DESC, seq DESC"
	if later {
		side, order = ">", "at, seq"
	}
	for seen, size := 0, 4; len(r.scopes) > 0; seen, size = seen+size, 8*size {
		q := r.query()
		found, err := r.fetch(q, `SELECT s.base + s.slot, `+bodyOf+` FROM (
				SELECT s.*, l.* FROM `+q.scopes(r.scopes...)+`, LATERAL (
					SELECT slot, at, seq FROM mem.labels l WHERE l.scope = s.scope AND l.label = `+q.arg(r.label(label))+`
						AND l.at `+side+` `+q.arg(at)+`
					ORDER BY `+order+` LIMIT `+q.arg(seen+size)+`) l
				ORDER BY base, `+order+` OFFSET `+q.arg(seen)+` LIMIT `+q.arg(size)+`) s
			ORDER BY base, `+order)
		if err != nil {
			return err
		}
		for _, f := range found {
			if !visit(f.Record) {
				return nil
			}
		}
		if len(found) < size {
			break
		}
	}
	return nil
}

// Scan takes the scopes in growing groups, so that a page neither reads a page of
// every scope nor makes a round trip for each.
func (r *reader) Scan(f *store.Filter, p store.Page) ([]*record.Record, error) {
	var page []sized
	rest := slices.DeleteFunc(slices.Clone(r.scopes), func(s *scope) bool {
		return p.Scope != "" && s.name != p.Scope && (s.name < p.Scope) != p.Reverse
	})
	if p.Reverse {
		slices.Reverse(rest)
	}
	for size := 1; len(rest) > 0 && len(page) < p.Limit; size *= 4 {
		group := rest[:min(size, len(rest))]
		rest = rest[len(group):]
		var after int64
		if group[0].name == p.Scope { // the first group is that scope alone
			after = int64(p.Seq)
		}
		more, err := r.scanGroup(group, f, after, p.Limit-len(page), p.Reverse)
		if err != nil {
			return nil, err
		}
		page = append(page, more...)
	}
	return r.loadPage(page, p)
}

// sized is a record's ref with the length of its stored body.
type sized struct {
	ref   store.Ref
	bytes int
}

// loadPage reads records until the page is full. The stored lengths say how many to ask
// for, which for all but long records is all of them at once.
func (r *reader) loadPage(rest []sized, p store.Page) ([]*record.Record, error) {
	var page []*record.Record
	bytes := 0
	for len(rest) > 0 && !p.Full(len(page), bytes) {
		var refs []store.Ref
		for expected := bytes; len(rest) > 0 && !p.Full(len(page)+len(refs), expected); rest = rest[1:] {
			refs = append(refs, rest[0].ref)
			expected += rest[0].bytes
		}
		loaded, err := r.Load(refs)
		if err != nil {
			return nil, err
		}
		for _, one := range loaded {
			if !p.Full(len(page), bytes) {
				page = append(page, one)
				bytes += one.Size()
			}
		}
	}
	return page, nil
}

func (r *reader) scanGroup(group []*scope, f *store.Filter, after int64, limit int, reverse bool) ([]sized, error) {
	beyond, order := ">", ""
	if reverse {
		if beyond, order = "<", " DESC"; after == 0 {
			after = math.MaxInt64
		}
	}
	q, err := r.filtering(f)
	if err != nil {
		return nil, err
	}
	n, sorted := q.arg(limit), ` ORDER BY base`+order+`, seq`+order
	sql := `SELECT s.base + s.slot, coalesce(` + lengthOf + `, 0) FROM (
		SELECT s.*, e.* FROM ` + q.scopes(group...) + `, LATERAL (
			SELECT slot, seq FROM mem.entries e
			WHERE e.scope = s.scope AND e.seq >= 0 AND e.seq ` + beyond + ` ` + q.arg(after) + ` AND ` + q.filter(f) + `
			ORDER BY seq` + order + ` LIMIT ` + n + `) e` + sorted + ` LIMIT ` + n + `) s` + sorted
	var found []sized
	var row sized
	err = r.send(func(b *batch) {
		b.rows(sql, q.args, []any{&row.ref, &row.bytes}, func() { found = append(found, row) })
	})
	return found, err
}

func (r *reader) Tally(f *store.Filter) (tallies []store.Tally, err error) {
	q, err := r.filtering(f)
	if err != nil {
		return nil, err
	}
	sql := `SELECT kind, status, count(*) FROM ` + q.scopes(r.scopes...) + `, LATERAL (
		SELECT kind, ` + q.status(f.Moment) + ` AS status FROM mem.entries e WHERE e.scope = s.scope AND ` + q.filter(f) + ` OFFSET 0) e
		GROUP BY 1, 2`
	var t store.Tally
	err = r.send(func(b *batch) {
		b.rows(sql, q.args, []any{&t.Kind, &t.Status, &t.Count}, func() { tallies = append(tallies, t) })
	})
	return tallies, err
}

func (r *reader) Find(id record.ID, f *store.Filter) (ref store.Ref, found, passes bool, err error) {
	q, err := r.filtering(f)
	if err != nil {
		return 0, false, false, err
	}
	sql := `SELECT s.base + r.slot, true, (SELECT ` + q.filter(f) + ` FROM mem.entries e WHERE e.scope = r.scope AND e.slot = r.slot) IS TRUE
		FROM ` + r.withIDs(q, []record.ID{id})
	err = r.send(func(b *batch) { b.row(sql, q.args, &ref, &found, &passes) })
	return ref, found, passes, err
}

type vectorsKey struct {
	id         record.ID
	generation uint32
}

// readAhead is how many records' vectors are read at a time.
const readAhead = 128

func (r *reader) Vectors(id record.ID, generation uint32) ([][]float32, error) {
	key := vectorsKey{id, generation}
	if _, ok := r.ahead[key]; !ok {
		ids := []record.ID{id}
		if i := slices.Index(r.recent, id); i >= 0 {
			ids = r.recent[i:min(i+readAhead, len(r.recent))]
		}
		if err := r.readVectors(ids, generation); err != nil {
			return nil, err
		}
	}
	defer delete(r.ahead, key) // they are now the caller's
	return r.ahead[key], nil
}

func (r *reader) readVectors(ids []record.ID, generation uint32) error {
	read := make(map[vectorsKey][][]float32, len(ids))
	for _, id := range ids {
		read[vectorsKey{id, generation}] = nil
	}
	q := r.query()
	sql := `SELECT r.id, ext.vector_send(v.embedding) FROM ` + r.withIDs(q, ids) + `, LATERAL (
		SELECT part, embedding FROM mem.vectors v WHERE v.scope = r.scope AND v.slot = r.slot AND v.generation = ` + q.arg(generation) + ` OFFSET 0) v
		ORDER BY v.part`
	var id uuid
	var sent []byte
	err := r.send(func(b *batch) {
		b.plannedOnce(func() {
			b.rows(sql, q.args, []any{&id, &sent}, func() {
				key := vectorsKey{id, generation}
				read[key] = append(read[key], decodeVector(sent))
			})
		})
	})
	if err == nil {
		r.ahead = read
	}
	return err
}

// decodeVector reads pgvector's binary form: four bytes of header, then big-endian floats.
func decodeVector(sent []byte) []float32 {
	vector := make([]float32, len(sent)/4-1)
	for i := range vector {
		vector[i] = math.Float32frombits(binary.BigEndian.Uint32(sent[4+4*i:]))
	}
	return vector
}
