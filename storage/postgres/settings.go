package postgres

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
)

// header is the store's one row. Every transaction reads it, so a process notices
// at once that another has changed the settings or upgraded the schema.
type header struct {
	version  int
	settings []byte
}

func (h *header) ask(b *batch) {
	b.row(`SELECT version, settings FROM mem.store`, nil, &h.version, &h.settings)
}

func (h *header) decode() (*store.Settings, error) {
	if h.version > schemaVersion {
		return nil, fault.New(fault.ErrVersion, "the store has schema version %d, and this memstone reads up to %d; upgrade memstone", h.version, schemaVersion)
	}
	var s store.Settings
	if err := json.Unmarshal(h.settings, &s); err != nil {
		return nil, damaged("its settings: %w", err)
	}
	return &s, nil
}

func (d *db) Settings(ctx context.Context) (*store.Settings, error) {
	var h header
	if err := d.send(ctx, h.ask); err != nil {
		return nil, err
	}
	return h.decode()
}

// alone calls change in a transaction, with no other writer in the store.
func (d *db) alone(ctx context.Context, change func(*session, *store.Settings) error) error {
	var h header
	return d.transact(ctx, func(b *batch) {
		b.beginWriting()
		b.exec(`SELECT pg_advisory_xact_lock($1)`, lockKey(d.Schema, ""))
		h.ask(b)
	}, func(t *session) error {
		settings, err := h.decode()
		if err != nil {
			return err
		}
		return change(t, settings)
	})
}

func (d *db) UpdateSettings(ctx context.Context, change func(*store.Settings) error) error {
	return d.alone(ctx, func(t *session, old *store.Settings) error {
		next := old.Clone()
		if err := change(next); err != nil {
			return err
		}
		return t.saveSettings(old, next)
	})
}

// saveSettings commits next, with the vectors and HNSW indexes that it calls for.
func (t *session) saveSettings(old, next *store.Settings) error {
	value, err := json.Marshal(next)
	if err != nil {
		return err
	}
	return t.commit(func(b *batch) {
		b.exec(`UPDATE mem.store SET settings = $1`, value)
		for _, space := range spaces(old) {
			if _, kept := spaceOf(next, space.Generation); !kept {
				b.exec(`DELETE FROM mem.vectors WHERE generation = $1`, space.Generation)
			}
		}
		before, after := graphs(old), graphs(next)
		if !slices.Equal(before, after) {
			b.createGraphs(next)
		}
		for _, g := range before {
			if !slices.Contains(after, g) { // last, since it keeps readers out until the commit
				b.exec(`DROP INDEX IF EXISTS mem.` + g.name())
			}
		}
	})
}

// spaces lists the models whose vectors are kept.
func spaces(s *store.Settings) []store.Space {
	if s.Next == nil {
		return []store.Space{s.Space}
	}
	return []store.Space{s.Space, *s.Next}
}

func spaceOf(s *store.Settings, generation uint32) (store.Space, bool) {
	for _, space := range spaces(s) {
		if space.Generation == generation {
			return space, true
		}
	}
	return store.Space{}, false
}
