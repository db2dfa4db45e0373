package postgres

import (
	"context"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/store"
)

// scope is a row of the table scopes.
type scope struct {
	number                int64
	name                  string
	seq, clock, retention int64
	slots                 int64
	counts

	base store.Ref // of its slot 0, in the reader that holds it
}

// counts are what a scope's row says of its records.
type counts struct{ records, texts, terms int64 }

// scopes reads the scopes that meet a condition, sorted bytewise by name.
func (b *batch) scopes(into *[]*scope, where string, args ...any) {
	var s scope
	*into = nil
	b.rows(`SELECT scope, name, seq, clock, retention, slots, records, texts, terms FROM mem.scopes WHERE `+where+` ORDER BY name`,
		args, []any{&s.number, &s.name, &s.seq, &s.clock, &s.retention, &s.slots, &s.records, &s.texts, &s.terms},
		func() { *into = append(*into, new(s)) })
}

func (b *batch) saveScope(s *scope) {
	b.exec(`UPDATE mem.scopes SET seq = $2, clock = $3, retention = $4, slots = $5, records = $6, texts = $7, terms = $8 WHERE scope = $1`,
		s.number, s.seq, s.clock, s.retention, s.slots, s.records, s.texts, s.terms)
}

func (d *db) Scopes(ctx context.Context, root string) (infos []store.ScopeInfo, err error) {
	var scopes []*scope
	err = d.send(ctx, func(b *batch) {
		if root == "" {
			b.scopes(&scopes, `true`)
		} else { // '0' follows '/'
			b.scopes(&scopes, `name = $1 OR name > $2 AND name < $3`, root, root+"/", root+"0")
		}
	})
	for _, s := range scopes {
		infos = append(infos, store.ScopeInfo{Name: s.name, Records: int(s.records), Retention: s.retention})
	}
	return infos, err
}

// enter calls use with a reader of the named scopes, in the transaction that begin starts.
func (d *db) enter(ctx context.Context, names []string, begin func(*batch), use func(*reader) error) error {
	var h header
	var scopes []*scope
	return d.connect(ctx, func(b *batch) {
		begin(b)
		h.ask(b)
		b.scopes(&scopes, `name = ANY ($1)`, names)
	}, func(t *session) error {
		settings, err := h.decode()
		if err != nil {
			return err
		}
		if settings.Analyzer != terms.Version {
			return fault.New(fault.ErrVersion, "another release of memstone has moved the store to text analyser %s, and this one has %s; run one release everywhere",
				settings.Analyzer, terms.Version)
		}
		for i, s := range scopes {
			s.base = store.Ref(i) << slotBits
		}
		return use(&reader{
			session: t, hasher: hasher{settings}, scopes: scopes,
			postings: map[string]*termPostings{}, entries: map[store.Ref]store.Candidate{},
		})
	})
}

func (d *db) reading(ctx context.Context, names []string, read func(*reader) error) error {
	return d.open(ctx, func() error { return d.enter(ctx, names, (*batch).beginReading, read) })
}

// writing calls write as the only writer of a scope in any process, while the
// settings cannot change. Unless it commits, it has no effect.
func (d *db) writing(ctx context.Context, name string, write func(*reader) error) error {
	return d.open(ctx, func() error {
		key := lockKey(d.Schema, name)
		turn := d.turns[uint8(key)]
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
		case <-ctx.Done():
			return ctx.Err()
		}
		return d.enter(ctx, []string{name}, func(b *batch) {
			b.beginWriting()
			b.exec(`SELECT pg_advisory_xact_lock_shared($1)`, lockKey(d.Schema, ""))
			b.exec(`SELECT pg_advisory_xact_lock($1)`, key)
		}, write)
	})
}

func (d *db) View(ctx context.Context, names []string, read func(store.Reader) error) error {
	return d.reading(ctx, names, func(r *reader) error { return read(r) })
}
