package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/storage/internal/guard"
	"github.com/memstone/memstone/storage/internal/lsm"
)

// purgeMark says that a scope has deleted text which is still in the files.
type purgeMark struct {
	seq   uint64 // the scope's sequence number at its last erasure; 0 if it was dropped
	since int64  // the earliest deadline, if all of that text has expired; 0 otherwise
}

func (m purgeMark) encode() []byte { return key{}.u64(m.seq).u64(uint64(m.since)) }

// decodeMark takes the fields that are missing as 0. Format 1 has no since.
func decodeMark(value []byte) purgeMark {
	var whole [16]byte
	copy(whole[:], value)
	return purgeMark{seq: be.Uint64(whole[:]), since: int64(be.Uint64(whole[8:]))}
}

func (d *db) readMarks() (map[uint32]purgeMark, error) {
	marks := map[uint32]purgeMark{}
	err := d.walk(keyOf(purgePrefix), func(number, value []byte) error {
		marks[be.Uint32(number)] = decodeMark(value)
		return nil
	})
	return marks, err
}

func (d *db) Purge(ctx context.Context) error {
	d.purging.Lock()
	defer d.purging.Unlock()
	return d.openForLong(ctx, func() error {
		marks, err := d.readMarks()
		if err != nil || len(marks) == 0 {
			return err
		}
		if err := d.refuseWrites(); err != nil {
			return err
		}
		if err := d.sync(); err != nil {
			return err
		}
		numbers := slices.Sorted(maps.Keys(marks))
		if err := d.purgeIndexes(ctx, numbers); err != nil {
			return d.unreached(numbers, err)
		}
		if err := d.purgeTables(ctx, numbers); err != nil {
			return d.unreached(numbers, err)
		}
		for number, mark := range marks {
			if err := d.unmark(ctx, number, mark); err != nil {
				return err
			}
		}
		return d.sync()
	})
}

// unreached adds to an error of damage the tables in which erased text may remain.
func (d *db) unreached(numbers []uint32, cause error) error {
	if !errors.Is(cause, fault.ErrCorrupt) {
		return cause
	}
	tables, err := d.liveTables(scopeKey(numbers[0]), scopeKey(numbers[len(numbers)-1]).end())
	if err != nil {
		return cause
	}
	const most = 5
	if len(tables) > most {
		tables = append(tables[:most], fmt.Sprintf("%d more", len(tables)-most))
	}
	return fmt.Errorf("erased text may remain in %s, in %s, which cannot be rewritten: %w", strings.Join(tables, ", "), d.recordsPath(""), cause)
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

// purgeIndexes replaces or removes the index files of scopes.
func (d *db) purgeIndexes(ctx context.Context, numbers []uint32) error {
	// Scopes with no file of their own are cleared in one pass over the folder. The list
	// is made first, so that it holds no file which a scope saves from now on.
	listed, err := d.disk.List(d.disk.PathJoin(d.dir, indexesDir))
	if err != nil {
		return classify(err)
	}
	fileless := map[string]bool{}
	for _, number := range numbers {
		err := d.withNumbered(ctx, number, func(s *scope) error {
			if s != nil && (s.head.Saved != 0 || s.head.Records >= saveFrom) {
				return d.replaceIndexFile(ctx, s)
			}
			fileless[indexFilePrefix(number)] = true
			if s == nil {
				return nil
			}
			return d.refreshOldest(s)
		})
		if err != nil {
			return err
		}
	}
	slices.Sort(listed)
	return d.removeIndexFilesIf(func(name string) bool {
		_, old := slices.BinarySearch(listed, name)
		return old && isIndexFile(name) && fileless[name[:len(indexFilePrefix(0))]]
	})
}

func (d *db) replaceIndexFile(ctx context.Context, s *scope) error {
	if s.head.Records >= saveFrom && d.save(s) == nil {
		return nil
	}
	// The scope has become small, or there is no room for a new file. The old one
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
	return d.removeIndexFiles(s.number, s.head.Saved)
}

// refreshOldest stops the head of s from counting the records that have gone.
func (d *db) refreshOldest(s *scope) error {
	h := s.head
	h.Oldest = s.catalog.Oldest()
	if h == s.head {
		return nil
	}
	b := d.newBatch()
	b.setHead(s.number, h)
	s.change(func() { s.head = h })
	return d.commit(b)
}

// unmark clears a scope's mark, unless it has erased more since.
func (d *db) unmark(ctx context.Context, number uint32, mark purgeMark) error {
	return d.withNumbered(ctx, number, func(*scope) error {
		return d.get(markKey(number), func(now []byte) error {
			if decodeMark(now) != mark {
				return nil
			}
			b := d.newBatch()
			b.unset(markKey(number))
			return d.commit(b)
		})
	})
}

// purgeTables rewrites the tables that hold the scopes, and waits until the old
// tables and logs have left the disk. Nothing here takes snapshots, which would
// keep deleted values alive through a compaction.
func (d *db) purgeTables(ctx context.Context, numbers []uint32) error {
	logs, err := d.pebbleFiles(".log")
	if err != nil {
		return err
	}
	if err := d.kv.Flush(); err != nil {
		return classify(err)
	}
	ranges := d.rangesOf(numbers)
	err = d.compactor.require(ctx, func(ctx context.Context) error {
		// The second pass catches a table that a background compaction moved below
		// the first, and costs nothing otherwise.
		for _, r := range slices.Repeat(ranges, 2) {
			if err := d.kv.Compact(ctx, r.Start, r.End, false); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	tables, err := d.pebbleFiles(".sst")
	if err != nil {
		return err
	}
	return d.awaitRemoval(ctx, append(logs, tables...))
}

// rangesOf returns ranges of keys that cover scopes, whose numbers are in order. Scopes
// that lie within a table's length of each other share a range, so that no table is
// rewritten once for each of them.
func (d *db) rangesOf(numbers []uint32) []pebble.KeyRange {
	const near = 4 << 20
	var ranges []pebble.KeyRange
	for _, number := range numbers {
		next := pebble.KeyRange{Start: scopeKey(number), End: scopeKey(number).end()}
		if len(ranges) > 0 {
			last := &ranges[len(ranges)-1]
			if between, err := d.kv.EstimateDiskUsage(last.End, next.Start); err == nil && between < near {
				last.End = next.End
				continue
			}
		}
		ranges = append(ranges, next)
	}
	return ranges
}

// awaitRemoval returns once each of Pebble's files is a live table or has left the disk.
func (d *db) awaitRemoval(ctx context.Context, names []string) error {
	// A backup keeps old files for as long as it copies. A program that scans files on
	// Windows keeps them for a moment.
	const forPebble, forSystem = time.Minute, 5 * time.Second
	for start := time.Now(); ; {
		refused := d.guard.RemoveAgain()
		var err error
		if names, err = d.obsolete(names); err != nil {
			return err
		}
		if len(names) == 0 {
			return classify(guard.SyncDir(d.disk, d.recordsPath("")))
		}
		if waited := time.Since(start); waited > forPebble || refused != nil && waited > forSystem {
			return errors.Join(fault.New(fault.ErrDisk, "%s could not be removed; erasing will finish when the store is next opened", d.recordsPath(names[0])), refused)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func (d *db) pebbleFiles(suffix string) ([]string, error) {
	names, err := d.disk.List(d.recordsPath(""))
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, suffix) }), classify(err)
}

// liveTables names, in order, the tables that hold a range of keys, or all if it is nil.
func (d *db) liveTables(start, end key) ([]string, error) {
	levels, err := d.kv.SSTables(pebble.WithKeyRangeFilter(start, end))
	if err != nil {
		return nil, classify(err)
	}
	var names []string
	for _, table := range slices.Concat(levels...) {
		names = append(names, lsm.TableName(uint64(table.BackingSSTNum)))
	}
	slices.Sort(names)
	return names, nil
}

// obsolete returns those of the files that are still on disk and not live tables.
func (d *db) obsolete(names []string) ([]string, error) {
	live, err := d.liveTables(nil, nil)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(names, func(name string) bool {
		if _, isLive := slices.BinarySearch(live, name); isLive {
			return true
		}
		_, err := d.disk.Stat(d.recordsPath(name))
		return errors.Is(err, fs.ErrNotExist)
	}), d.failure()
}
