package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage/internal/guard"
)

func (d *db) DropScope(ctx context.Context, name string) error {
	return d.open(ctx, func() error {
		return d.withWriter(ctx, name, func(s *scope) error {
			if s.number == 0 {
				return nil
			}
			b := d.newBatch()
			for slot := range s.head.Slots {
				// A damaged record leaves its id behind, which leads nowhere.
				r, err := d.readRecord(s, slot)
				if err != nil && !errors.Is(err, fault.ErrCorrupt) {
					return err
				}
				for k := range d.links(s.number, slot, r) {
					if k[0] != scopePrefix {
						b.unset([]byte(k))
					}
				}
			}
			b.unsetAll(scopeKey(s.number))
			b.unset(d.nameKey(name))
			b.unset(keyOf(retainPrefix).u32(s.number))
			b.set(keyOf(purgePrefix).u32(s.number), nil)
			s.view.Lock()
			err := d.commit(b)
			old := s.indexes
			s.number, s.head, s.indexes = 0, head{}, d.newIndexes()
			s.view.Unlock()
			old.unmap()
			d.weigh(s)
			d.noteName(name, false)
			return err
		})
	})
}

func (d *db) Purge(ctx context.Context) error {
	d.purging.Lock()
	defer d.purging.Unlock()
	return d.open(ctx, func() error {
		// Each mark holds the scope's sequence number at its last erasure.
		marks := map[uint32]string{}
		err := d.walk(keyOf(purgePrefix), func(number, seq []byte) error {
			marks[be.Uint32(number)] = string(seq)
			return nil
		})
		if err != nil || len(marks) == 0 {
			return err
		}
		if err := d.sync(); err != nil {
			return err
		}
		for number := range marks {
			if err := d.purgeIndexes(ctx, number); err != nil {
				return err
			}
		}
		if err := d.purgeTables(ctx, marks); err != nil {
			return err
		}
		for number, seq := range marks {
			if err := d.unmark(ctx, number, seq); err != nil {
				return err
			}
		}
		return d.sync()
	})
}

// withNumbered runs change as the writer of a scope, or with nil if it is gone.
func (d *db) withNumbered(ctx context.Context, number uint32, change func(*scope) error) error {
	h, err := d.readHead(number)
	if err != nil {
		return err
	}
	if h.Name == "" {
		return change(nil)
	}
	return d.withWriter(ctx, h.Name, func(s *scope) error {
		if s.number != number {
			s = nil
		}
		return change(s)
	})
}

func (d *db) purgeIndexes(ctx context.Context, number uint32) error {
	return d.withNumbered(ctx, number, func(s *scope) error {
		if s != nil {
			if s.head.Records >= saveFrom && d.save(s) == nil {
				return nil
			}
			// The scope is small or there is no room for a new file. The old one
			// has to go, and on Windows it cannot while it is mapped.
			mapped := s.head.Saved != 0
			if err := d.adopt(s, 0); err != nil {
				return err
			}
			if mapped {
				if err := d.rebuild(ctx, s); err != nil {
					return err
				}
			}
			return d.removeIndexFiles(number, s.head.Saved)
		}
		return d.removeIndexFiles(number, 0)
	})
}

// unmark clears a scope's mark, unless it has erased more since.
func (d *db) unmark(ctx context.Context, number uint32, seq string) error {
	return d.withNumbered(ctx, number, func(*scope) error {
		k := keyOf(purgePrefix).u32(number)
		return d.get(k, func(now []byte) error {
			if string(now) != seq {
				return nil
			}
			b := d.newBatch()
			b.unset(k)
			return d.commit(b)
		})
	})
}

// purgeTables rewrites the tables that hold the scopes, and waits until the old
// tables and logs have left the disk. Nothing here takes snapshots, which would
// keep deleted values alive through a compaction.
func (d *db) purgeTables(ctx context.Context, marks map[uint32]string) error {
	logs, err := d.pebbleFiles(".log")
	if err != nil {
		return err
	}
	if err := d.kv.Flush(); err != nil {
		return classify(err)
	}
	// The second pass catches a table that a background compaction moved below
	// the first, and costs nothing otherwise.
	for range 2 {
		for number := range marks {
			if err := d.kv.Compact(ctx, scopeKey(number), scopeKey(number).end(), false); err != nil {
				return classify(err)
			}
		}
	}
	tables, err := d.pebbleFiles(".sst")
	if err != nil {
		return err
	}
	dir := d.disk.PathJoin(d.dir, recordsDir)
	patience := time.After(time.Minute)
	for doubtful := append(logs, tables...); ; {
		if doubtful, err = d.obsolete(dir, doubtful); err != nil {
			return err
		}
		if len(doubtful) == 0 {
			return classify(guard.SyncDir(d.disk, dir))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-patience:
			return fault.New(fault.ErrDisk, "%s could not be removed from %s; erasing will finish when the store is next opened", doubtful[0], dir)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func (d *db) pebbleFiles(suffix string) ([]string, error) {
	names, err := d.disk.List(d.disk.PathJoin(d.dir, recordsDir))
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, suffix) }), classify(err)
}

// obsolete returns those of the files that are still on disk and not live tables.
func (d *db) obsolete(dir string, names []string) ([]string, error) {
	levels, err := d.kv.SSTables()
	if err != nil {
		return nil, classify(err)
	}
	live := map[string]bool{}
	for _, table := range slices.Concat(levels...) {
		live[fmt.Sprintf("%s.sst", table.BackingSSTNum)] = true
	}
	return slices.DeleteFunc(names, func(name string) bool {
		if live[name] {
			return true
		}
		_, err := d.disk.Stat(d.disk.PathJoin(dir, name))
		return errors.Is(err, fs.ErrNotExist)
	}), d.failure()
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
