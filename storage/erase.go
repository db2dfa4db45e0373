package storage

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

func (d *db) DropScope(ctx context.Context, name string) error {
	return d.open(ctx, func() error {
		if err := d.refuseWrites(); err != nil {
			return err
		}
		return d.withWriter(ctx, name, func(s *scope) error {
			if s.number == 0 {
				return nil
			}
			return d.drop(s)
		})
	})
}

func (d *db) drop(s *scope) error {
	b := d.newBatch()
	for slot := range s.head.Slots {
		// A damaged record leaves its id behind, which leads nowhere.
		r, err := d.readStored(s, slot)
		if err != nil && !errors.Is(err, fault.ErrCorrupt) {
			return err
		}
		for k := range d.links(s.number, slot, r) {
			if k[0] != scopePrefix {
				b.unset([]byte(k))
			}
		}
	}
	d.unsetScope(b, s)
	b.unset(d.nameKey(s.name))
	b.unset(keyOf(retainPrefix).u32(s.number))
	b.set(markKey(s.number), nil)
	old := s.indexes
	var err error
	s.change(func() {
		err = d.commit(b)
		s.committed = d.commits.Load()
		s.number = 0
		s.head = head{}
		s.unswapped = swaps{}
		s.indexes = d.newIndexes()
	})
	old.unmap()
	d.weigh(s)
	d.noteName(s.name, false)
	return err
}

// unsetScope deletes the keys under a scope's prefix. After each deletion of a range,
// Pebble sorts all such ranges in memory again, so small scopes are deleted key by key.
func (d *db) unsetScope(b batch, s *scope) {
	prefix := scopeKey(s.number)
	if s.head.Slots < saveFrom {
		err := d.walk(prefix, func(rest, _ []byte) error {
			b.unset(slices.Concat(prefix, rest))
			return nil
		})
		if err == nil {
			return
		}
	}
	b.unsetAll(prefix) // this reads nothing, so damage cannot stop it
}

func (d *db) LogErasure(ctx context.Context, e store.Erasure) error {
	return d.open(ctx, func() error {
		value, err := json.Marshal(e)
		if err != nil {
			return err
		}
		b := d.newBatch()
		b.set(keyOf(erasePrefix).id(e.ID), value)
		if e.Done {
			b.unset(keyOf(undonePrefix).id(e.ID))
		} else {
			b.set(keyOf(undonePrefix).id(e.ID), nil)
		}
		return d.commitAndSync(b)
	})
}

func (d *db) Erasures(ctx context.Context, pendingOnly bool) (log []store.Erasure, err error) {
	read := func(value []byte) error {
		var e store.Erasure
		if err := json.Unmarshal(value, &e); err != nil {
			return damaged("its erasure log: %w", err)
		}
		log = append(log, e)
		return nil
	}
	err = d.open(ctx, func() error {
		if pendingOnly {
			return d.walk(keyOf(undonePrefix), func(id, _ []byte) error {
				return d.get(keyOf(erasePrefix).id(record.ID(id)), read)
			})
		}
		return d.walk(keyOf(erasePrefix), func(_, value []byte) error { return read(value) })
	})
	return log, err
}
