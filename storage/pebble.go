package storage

import (
	"errors"
	"fmt"
	"math"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/storage/internal/guard"
	"github.com/memstone/memstone/storage/internal/lsm"
)

// openPebble opens the records. Without a scheduler of compactions it only reads them.
func openPebble(disk vfs.FS, latch *guard.FS, dir string, memory int64, c *compactor) (*pebble.DB, error) {
	o := &pebble.Options{
		FS:                 disk,
		FormatMajorVersion: lsm.Format,
		ReadOnly:           c == nil,
		Logger:             logger{latch},
		// Damage comes back as the error of the read that met it.
		EventListener: &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}},
		Cleaner:       newCleaner(pebble.ArchiveCleaner{}.Clean),
		CacheSize:     memory, // memtables are taken out of it
		MemTableSize:  uint64(min(memory/4, 16<<20)),
		MaxOpenFiles:  500,
		// The manifest is read twice at each opening.
		MaxManifestFileSize: 4 << 20,
		// Pebble would read a table with a damaged footer again and again, without pause.
		DisableTableStats: true,
		// Damage and a full disk stop compactions, and writes must not wait for them.
		L0StopWritesThreshold: math.MaxInt32,
	}
	if c != nil {
		o.Experimental.CompactionScheduler = c
		o.EventListener.CompactionEnd = func(info pebble.CompactionInfo) { c.ended(info.Err) }
	}
	for i := range o.Levels {
		o.Levels[i].FilterPolicy = bloom.FilterPolicy(10)
		o.Levels[i].Compression = func() *sstable.CompressionProfile { return sstable.SnappyCompression }
	}
	// Small tables keep down what a purge rewrites.
	o.TargetFileSizes = [7]int64{4 << 20, 4 << 20, 8 << 20, 16 << 20, 16 << 20, 32 << 20, 32 << 20}
	db, err := pebble.Open(dir, o)
	if frozen := latch.Err(); frozen != nil {
		if err == nil {
			_ = db.Close() // the disk's error is the one to report
		}
		err = frozen
	}
	return db, classify(err)
}

// logger drops Pebble's chatter. Pebble expects Fatalf to end the process; here
// it freezes the disk instead, so nothing that follows can reach the store and
// every later call fails.
type logger struct{ disk *guard.FS }

func (logger) Infof(string, ...any)                {}
func (logger) Errorf(string, ...any)               {}
func (l logger) Fatalf(format string, args ...any) { l.disk.Trip(fmt.Errorf(format, args...)) }

// cleaner deletes obsolete files. By embedding ArchiveCleaner it also stops
// Pebble from recycling logs, which would keep erased text. T is Pebble's
// unexported type of file.
type cleaner[T any] struct{ pebble.ArchiveCleaner }

func newCleaner[T any](func(vfs.FS, T, string) error) cleaner[T] { return cleaner[T]{} }

func (cleaner[T]) Clean(disk vfs.FS, _ T, path string) error { return disk.Remove(path) }

// get calls use with the value of k, if it has one. The value dies with the call.
func (d *db) get(k []byte, use func(value []byte) error) error {
	value, closer, err := d.kv.Get(k)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil
	}
	if err != nil {
		return classify(err)
	}
	defer closer.Close()
	return use(value)
}

// numbers returns the one or two numbers stored under k, or zeros.
func (d *db) numbers(k []byte) (first, second uint32, err error) {
	err = d.get(k, func(value []byte) error {
		if len(value) >= 4 {
			first = be.Uint32(value)
		}
		if len(value) >= 8 {
			second = be.Uint32(value[4:])
		}
		return nil
	})
	return first, second, err
}

// errStop ends a walk early without an error.
var errStop = errors.New("stop")

// walk visits the keys that start with prefix, passing the rest of each key.
func (d *db) walk(prefix key, visit func(rest, value []byte) error) error {
	_, err := d.walkRange(keyRange{start: prefix, end: prefix.end()}, func(k, value []byte) error {
		return visit(k[len(prefix):], value)
	})
	return err
}

// keyRange is the keys from start up to, and not including, end.
type keyRange struct {
	start, end key
	backward   bool
}

// walkRange visits the keys of a range. If it walks forward to the end, it returns about how
// many deleted or replaced entries it has stepped over.
func (d *db) walkRange(r keyRange, visit func(k, value []byte) error) (skipped int, err error) {
	it, err := d.kv.NewIter(&pebble.IterOptions{LowerBound: r.start, UpperBound: r.end})
	if err != nil {
		return 0, classify(err)
	}
	defer it.Close() // or a panic in visit would keep its tables on the disk for good
	first, next := it.First, it.Next
	if r.backward {
		first, next = it.Last, it.Prev
	}
	for ok := first(); ok; ok = next() {
		err := visit(it.Key(), it.Value())
		if errors.Is(err, errStop) {
			return 0, nil
		}
		if err != nil {
			return 0, err
		}
	}
	steps := it.Stats().ForwardStepCount
	return steps[pebble.InternalIterCall] - steps[pebble.InterfaceCall], classify(it.Error())
}

// batch is a Pebble batch without the errors that an unindexed one never returns.
type batch struct{ *pebble.Batch }

func (d *db) newBatch() batch       { return batch{d.kv.NewBatch()} }
func (b batch) set(k, value []byte) { _ = b.Set(k, value, nil) }
func (b batch) unset(k []byte)      { _ = b.Delete(k, nil) }
func (b batch) unsetAll(prefix key) { _ = b.DeleteRange(prefix, prefix.end(), nil) }

// commit makes a batch visible; sync makes it durable. Splitting the two lets a
// writer unlock its scope before it waits, so that writers share one sync.
func (d *db) commit(b batch) error {
	if err := d.refuseWrites(); err != nil {
		return err
	}
	err := b.Commit(pebble.NoSync)
	d.commits.Add(1)
	if err = errors.Join(err, b.Close()); err != nil {
		d.guard.Trip(err)
	}
	return d.failure()
}

func (d *db) sync() error {
	target := d.commits.Load()
	if d.synced.Load() < target {
		d.guard.Trip(d.kv.LogData(nil, pebble.Sync))
		d.guard.Verify() // a write into a log that has been removed is not kept
	}
	if err := d.failure(); err != nil {
		return err
	}
	for done := d.synced.Load(); done < target && !d.synced.CompareAndSwap(done, target); {
		done = d.synced.Load()
	}
	return nil
}

func (d *db) commitAndSync(b batch) error {
	if err := d.commit(b); err != nil {
		return err
	}
	return d.sync()
}
