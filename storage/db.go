package storage

import (
	"cmp"
	"container/list"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage/internal/guard"
)

// db is an open store.
//
// Locks are taken in this order: gate, a scope's writer, scopes' views by name, mu.
type db struct {
	Options
	dir    string
	disk   vfs.FS
	guard  *guard.FS // the disk as Pebble sees it
	kv     *pebble.DB
	unlock func() error
	warn   func(string)

	// gate is shared by every call, and taken alone to close or to change settings.
	gate     sync.RWMutex
	closed   bool
	settings *store.Settings

	commits, synced atomic.Uint64
	spaceCheckedAt  atomic.Int64
	purging         sync.Mutex

	mu     sync.Mutex
	scopes map[string]*scope
	recent list.List // of *scope, the last used first
	loaded int64     // the sum of their bytes

	naming sync.Mutex // guards the last scope number and names
	names  []string   // of all scopes, sorted; nil until first needed
}

// Open implements store.Opener.
func (f folder) Open(ctx context.Context, o store.OpenOptions) (store.Backend, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	d := &db{Options: f.Options, disk: o.FS, warn: o.Warn, scopes: map[string]*scope{}}
	if d.disk == nil {
		d.disk = vfs.Default
	}
	var err error
	if d.dir, d.unlock, err = claimFolder(d.disk, f.dir, o.Initial != nil); err != nil {
		return nil, err
	}
	if o.Locked != nil {
		o.Locked(d.dir)
	}
	records := d.disk.PathJoin(d.dir, recordsDir)
	d.guard = guard.New(d.disk, records)
	d.guard.Tripped = o.Failed
	if d.kv, err = openPebble(d.guard, records, d.forPebble()); err != nil {
		return nil, errors.Join(err, d.unlock())
	}
	if err := d.loadSettings(o.Initial); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *db) loadSettings(initial *store.Settings) error {
	err := d.get([]byte(settingsKey), func(value []byte) error {
		if err := json.Unmarshal(value, &d.settings); err != nil {
			return damaged("its settings: %w", err)
		}
		return nil
	})
	switch {
	case err != nil || d.settings != nil:
		return err
	case initial == nil:
		return fault.New(fault.ErrNoStore, "the store at %s was never finished; writing a memory creates it", d.dir)
	}
	return d.saveSettings(initial)
}

func (d *db) saveSettings(s *store.Settings) error {
	value, err := json.Marshal(s)
	if err != nil {
		return err
	}
	b := d.newBatch()
	b.set([]byte(settingsKey), value)
	if err := d.commitAndSync(b); err != nil {
		return err
	}
	d.settings = s
	return nil
}

// open runs a call while the store is open and sound.
func (d *db) open(ctx context.Context, call func() error) error {
	d.gate.RLock()
	defer d.gate.RUnlock()
	if err := d.usable(ctx); err != nil {
		return err
	}
	if err := call(); err != nil {
		return err
	}
	// What was read may include a commit that the disk did not take.
	return d.failure()
}

func (d *db) usable(ctx context.Context) error {
	if d.closed {
		return cmp.Or(d.failure(), fault.ErrClosed)
	}
	return cmp.Or(ctx.Err(), d.failure())
}

func (d *db) Sync(ctx context.Context) error { return d.open(ctx, d.sync) }

func (d *db) Settings(ctx context.Context) (s *store.Settings, err error) {
	err = d.open(ctx, func() error { s = d.settings; return nil })
	return s, err
}

func (d *db) UpdateSettings(ctx context.Context, change func(*store.Settings) error) error {
	d.gate.Lock()
	defer d.gate.Unlock()
	if err := d.usable(ctx); err != nil {
		return err
	}
	old, next := d.settings, d.settings.Clone()
	if err := change(next); err != nil {
		return err
	}
	if err := d.saveSettings(next); err != nil {
		return err
	}
	if next.Space.Generation != old.Space.Generation {
		d.unloadAll()
	}
	if old.Next == nil || next.Next != nil {
		return nil
	}
	// A crash here only wastes space: reads ignore other generations, and
	// deleting a record deletes its vectors of both.
	b := d.newBatch()
	err := d.walk(keyOf(namePrefix), func(_, number []byte) error {
		b.unsetAll(vectorsKey(be.Uint32(number), next.Space.Generation+1))
		return nil
	})
	return errors.Join(err, d.commitAndSync(b))
}

// checkSpace refuses a write while the disk is nearly full, which keeps the store
// readable and leaves room to erase.
func (d *db) checkSpace() error {
	now := time.Now().UnixMilli()
	if since := now - d.spaceCheckedAt.Load(); since >= 0 && since < 50 {
		return nil
	}
	usage, err := d.disk.GetDiskUsage(d.dir)
	if floor := min(64<<20, usage.TotalBytes/20); err == nil && usage.AvailBytes < floor {
		return fault.New(fault.ErrDisk, "the disk of %s is nearly full (%d KiB left), so nothing was written; free some space", d.dir, usage.AvailBytes>>10)
	}
	d.spaceCheckedAt.Store(now)
	return nil
}

func (d *db) Size(ctx context.Context) (size int64, err error) {
	err = d.open(ctx, func() error {
		for _, sub := range []string{recordsDir, indexesDir} {
			names, err := d.disk.List(d.disk.PathJoin(d.dir, sub))
			if err != nil {
				return classify(err)
			}
			for _, name := range names {
				// Files come and go meanwhile.
				if info, err := d.disk.Stat(d.disk.PathJoin(d.dir, sub, name)); err == nil {
					size += info.Size()
				}
			}
		}
		return nil
	})
	return size, err
}

func (d *db) Close() error {
	d.gate.Lock()
	defer d.gate.Unlock()
	if d.closed {
		return nil
	}
	d.closed = true
	sound := d.failure() == nil
	for _, s := range d.scopes {
		d.saveIfBehind(s, unsavedAtRest)
	}
	d.unloadAll()
	// The next Open would otherwise replay a long log before its first answer.
	if sound && d.commits.Load() > 0 && d.kv.Metrics().WAL.Size > 1<<20 {
		d.guard.Trip(d.kv.Flush())
	}
	err := d.kv.Close()
	if sound {
		return errors.Join(classify(err), d.failure(), d.unlock())
	}
	return d.unlock() // the failure has been reported already
}

func (d *db) warnf(format string, args ...any) {
	if d.warn != nil {
		d.warn(fmt.Sprintf(format, args...))
	}
}
