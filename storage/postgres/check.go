package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

func (d *db) Check(ctx context.Context, repair bool) (problems []store.Problem, err error) {
	scopes, err := d.Scopes(ctx, "")
	if err != nil {
		return nil, err
	}
	for _, s := range scopes {
		a := audit{}
		if err := d.reading(ctx, []string{s.Name}, a.run); err != nil {
			return problems, err
		}
		mend := repair && len(a.mendable) > 0
		if mend {
			if err := d.writing(ctx, s.Name, (*reader).repair); err != nil {
				return problems, err
			}
		}
		for _, what := range a.lost {
			problems = append(problems, store.Problem{Scope: s.Name, What: what})
		}
		for _, what := range a.mendable {
			problems = append(problems, store.Problem{Scope: s.Name, What: what, Repaired: mend})
		}
	}
	missing, err := d.checkGraphs(ctx, repair)
	return append(problems, missing...), err
}

// checkGraphs takes the lock because a reembed may be replacing the indexes.
func (d *db) checkGraphs(ctx context.Context, repair bool) (problems []store.Problem, err error) {
	err = d.alone(ctx, func(t *session, settings *store.Settings) error {
		err := t.send(func(b *batch) {
			for _, g := range graphs(settings) {
				b.rows(`SELECT WHERE NOT EXISTS (SELECT FROM pg_indexes WHERE schemaname = $1 AND indexname = $2)`, []any{d.Schema, g.name()}, nil, func() {
					problems = append(problems, store.Problem{What: "the index " + g.name() + " is missing", Repaired: repair})
				})
			}
		})
		if err != nil || !repair || len(problems) == 0 {
			return err
		}
		return t.commit(func(b *batch) { b.createGraphs(settings) })
	})
	if err != nil {
		return nil, err
	}
	return problems, nil
}

// row is a row of the table records. Its record is nil if err says why.
type row struct {
	slot   int64
	id     record.ID
	record *record.Record
	err    error
}

// pages calls visit with all of a scope's records, a few at a time.
func (t *session) pages(s *scope, visit func([]row) error) error {
	const size = 256
	for after := int64(-1); ; {
		var page []row
		var id uuid
		var body []byte
		err := t.send(func(b *batch) {
			b.rows(`SELECT slot, id, body FROM mem.records WHERE scope = $1 AND slot > $2 ORDER BY slot LIMIT $3`,
				[]any{s.number, after, size}, []any{&after, &id, &body}, func() {
					r, err := record.Decode(body)
					if err == nil && r.ID != id {
						r, err = nil, fmt.Errorf("it holds record %s", r.ID)
					}
					page = append(page, row{after, id, r, err})
				})
		})
		if err == nil {
			err = visit(page)
		}
		if err != nil || len(page) < size {
			return err
		}
	}
}

// digest sums the hashes of rows, so that their order does not matter.
type digest uint64

func (d *digest) add(values ...any) { *d += digest(xxhash.Sum64(fmt.Appendln(nil, values...))) }

// digests sum up a scope's rows in each derived table.
type digests struct{ entries, labels, postings digest }

// audit is what is wrong with a scope.
type audit struct{ lost, mendable []string }

func (a *audit) run(r *reader) error {
	if len(r.scopes) == 0 {
		return nil
	}
	s := r.scopes[0]
	want, counted, err := a.expect(r, s)
	if err != nil {
		return err
	}
	var have digests
	var strays int
	err = r.send(func(b *batch) {
		b.digest(s, "entries", entryColumns, &have.entries)
		b.digest(s, "labels", labelColumns, &have.labels)
		b.digestPostings(s, &have.postings)
		q := r.query()
		sql := `SELECT count(*)` + q.strayVectors(s)
		b.row(sql, q.args, &strays)
	})
	for _, test := range []struct {
		failed bool
		what   string
	}{
		{have.entries != want.entries, "the table entries disagrees with the records"},
		{have.labels != want.labels, "the table labels disagrees with the records"},
		{have.postings != want.postings, "the table postings disagrees with the records"},
		{s.counts != counted, "the scope's counts disagree with its records"},
		{strays > 0, fmt.Sprintf("%d vectors fit no record or no model", strays)},
	} {
		if test.failed {
			a.mendable = append(a.mendable, test.what)
		}
	}
	return err
}

// expect works out from a scope's records what should be derived from them.
func (a *audit) expect(r *reader, s *scope) (want digests, counted counts, err error) {
	err = r.pages(s, func(page []row) error {
		for _, at := range page {
			if at.err != nil {
				a.lost = append(a.lost, fmt.Sprintf("%s cannot be read: %v", at.id, at.err))
				continue
			}
			counted.records++
			want.entries.add(r.entry(at.slot, at.record)...)
			for _, label := range r.labels(at.record) {
				want.labels.add(label, at.record.At, at.record.Seq, at.slot)
			}
			freqs, length := r.terms(at.record)
			for term, freq := range freqs {
				want.postings.add(term, at.slot, freq, length)
			}
			if freqs != nil {
				counted.texts++
				counted.terms += int64(length)
			}
		}
		return nil
	})
	return want, counted, err
}

func (b *batch) digest(s *scope, table, columns string, into *digest) {
	values := make([]any, strings.Count(columns, ",")+1)
	dest := make([]any, len(values))
	for i := range values {
		dest[i] = &values[i]
	}
	b.rows(`SELECT `+columns+` FROM mem.`+table+` WHERE scope = $1`, []any{s.number}, dest, func() { into.add(values...) })
}

// digestPostings also spoils the digest if a list is out of order, miscounted or malformed,
// or strays from its row's stretch.
func (b *batch) digestPostings(s *scope, into *digest) {
	var term, upto, lastTerm int64
	var texts int
	var list []byte
	taken := int64(-1) // the last slot that a posting or a stretch of lastTerm has had
	b.rows(`SELECT term, upto, texts, list FROM mem.postings WHERE scope = $1 ORDER BY term, upto`, []any{s.number}, []any{&term, &upto, &texts, &list}, func() {
		if term != lastTerm {
			lastTerm = term
			taken = -1
		}
		postings := slices.Collect(postingList(list).all())
		sound := len(postings) == texts && len(packed(postings)) == len(list)
		for _, p := range postings {
			slot := blockStart(upto) + int64(p.offset)
			into.add(term, slot, p.freq, p.length)
			sound = sound && taken < slot && slot <= upto
			taken = slot
		}
		taken = upto
		if !sound {
			into.add("malformed")
		}
	})
}

// strayVectors is the FROM and WHERE of a scope's vectors that have no record, or
// not the generation and width of one of the store's models.
func (q *query) strayVectors(s *scope) string {
	fits := "false"
	for _, space := range spaces(q.settings) {
		fits += ` OR generation = ` + q.arg(space.Generation) + ` AND ` + q.arg(space.Model.Width) + `::integer IN (0, ext.vector_dims(embedding))`
	}
	return ` FROM mem.vectors v WHERE scope = ` + q.arg(s.number) + `
		AND (NOT (` + fits + `) OR (SELECT slot FROM mem.records r WHERE r.scope = v.scope AND r.slot = v.slot) IS NULL)`
}

func (r *reader) repair() error {
	if len(r.scopes) == 0 {
		return nil
	}
	if err := r.rederive(r.settings, r.scopes[0]); err != nil {
		return err
	}
	q := r.query()
	sql := `DELETE` + q.strayVectors(r.scopes[0])
	return r.commit(func(b *batch) { b.exec(sql, q.args...) })
}

// rederive replaces all that is derived from a scope's records. One that cannot be
// read is left out, and so out of every result.
func (t *session) rederive(settings *store.Settings, s *scope) error {
	if err := t.send(func(b *batch) { b.clear(s, []string{"entries", "labels"}) }); err != nil {
		return err
	}
	s.records = 0
	err := t.pages(s, func(page []row) error {
		return t.send(func(b *batch) {
			derive := deriver{batch: b, hasher: hasher{settings}, scope: s}
			for _, at := range page {
				derive.replace(at.slot, nil, at.record)
			}
			derive.flush()
		})
	})
	if err != nil {
		return err
	}
	return t.derivePostings(settings, s)
}

// derivePostings replaces a scope's keyword index.
func (t *session) derivePostings(settings *store.Settings, s *scope) error {
	if err := t.send(func(b *batch) { b.clear(s, []string{"postings"}) }); err != nil {
		return err
	}
	s.texts = 0
	s.terms = 0
	return t.pages(s, func(page []row) error {
		edits := newPostingEdits(hasher{settings}, s)
		for _, at := range page {
			edits.replace(at.slot, nil, at.record)
		}
		if err := edits.read(t); err != nil {
			return err
		}
		return t.send(func(b *batch) {
			edits.queue(b)
			b.saveScope(s)
		})
	})
}
