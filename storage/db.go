package storage

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage/internal/guard"
	"github.com/memstone/memstone/storage/internal/lsm"
)

// db is an open store.
//
// Locks are taken in this order: configuring or purging, longCalls, gate, a scope's
// writer, updating, scopes' views by name, mu.
type db struct {
	Options
	named     string // the folder as the caller named it
	dir       string // and with its symbolic links followed
	format    int
	disk      vfs.FS
	guard     *guard.FS // the disk as Pebble sees it
	kv        *pebble.DB
	compactor *compactor // nil if the store is only read
	unlock    func() error
	warn      func(string)
	failed    atomic.Pointer[func()] // called at most once; see letGo

	// readOnly says why the store is open only for reading, if it is. Its files then
	// stay as they are.
	readOnly      error
	refusedWrite  atomic.Bool
	readOnlySince time.Time
	surveyed      *lsm.Survey

	// gate is shared by every call, and taken alone to close or to change the model.
	// Whoever waits for it alone holds up every reader, so a change of model first
	// waits for longCalls, which a check, a backup and a purge share.
	gate      sync.RWMutex
	longCalls sync.RWMutex
	closed    bool
	closing   chan struct{}
	watcher   sync.WaitGroup

	settings    atomic.Pointer[store.Settings]
	configuring sync.Mutex   // admits one change of settings at a time
	updating    sync.RWMutex // is shared by commits, and taken alone to save settings

	commits, synced atomic.Uint64
	spaceCheckedAt  atomic.Int64
	purging         sync.Mutex

	damageMu sync.Mutex
	damage   map[string]error // by the name of a table

	mu     sync.Mutex
	scopes map[string]*scope
	recent list.List // of *scope, the last used first
	loaded int64     // the sum of their bytes

	naming sync.Mutex // guards the last scope number and names
	names  []string   // of all scopes, sorted; nil until first needed
}

// open runs a call while the store is open and sound.
func (d *db) open(ctx context.Context, call func() error) (err error) {
	d.gate.RLock()
	defer d.gate.RUnlock()
	if err := d.usable(ctx); err != nil {
		return err
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer d.survivePageFault(&err)
	err = call()
	// What was read may include a commit that the disk did not take, or come from the
	// files of a store that has taken this one's place.
	if frozen := d.failure(); frozen != nil {
		return frozen
	}
	return err
}

// openForLong is open for a call whose time grows with the store.
func (d *db) openForLong(ctx context.Context, call func() error) error {
	d.longCalls.RLock()
	defer d.longCalls.RUnlock()
	return d.open(ctx, call)
}

func (d *db) usable(ctx context.Context) error {
	if err := d.failure(); err != nil {
		return err
	}
	if d.closed {
		return fault.ErrClosed
	}
	return ctx.Err()
}

// survivePageFault turns a read of a mapped index file that has since been cut short,
// or whose disk has failed, into an error. The next opening rebuilds the file.
func (d *db) survivePageFault(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	if _, fault := cause.(interface{ Addr() uintptr }); !fault {
		panic(cause)
	}
	d.guard.Trip(errors.New("an index file can no longer be read"))
	*err = d.failure()
}

// freezeOnPanic is deferred while the indexes in memory are being changed. If they are
// left half changed, they must neither be searched nor saved.
func (d *db) freezeOnPanic() {
	if cause := recover(); cause != nil {
		d.guard.Trip(fmt.Errorf("a commit was interrupted: %v", cause))
		panic(cause)
	}
}

func (d *db) Sync(ctx context.Context) error { return d.open(ctx, d.sync) }

func (d *db) Size(ctx context.Context) (size int64, err error) {
	err = d.open(ctx, func() error {
		size, err = d.sizeOnDisk()
		return err
	})
	return size, err
}

func (d *db) sizeOnDisk() (size int64, err error) {
	for _, sub := range []string{recordsDir, indexesDir} {
		names, err := d.disk.List(d.disk.PathJoin(d.dir, sub))
		if err != nil && sub == recordsDir {
			return 0, classify(err)
		}
		for _, name := range names {
			// Files come and go meanwhile.
			if info, err := d.disk.Stat(d.disk.PathJoin(d.dir, sub, name)); err == nil {
				size += info.Size()
			}
		}
	}
	return size, nil
}

// Close moves the last writes from the log into a table and seals the store. Pebble
// cannot tell a log that was lost or cut from one that a crash cut short, but the loss
// of a table or of the manifest's end is noticed.
func (d *db) Close() error {
	d.gate.Lock()
	defer d.gate.Unlock()
	if d.closed {
		return nil
	}
	d.closed = true
	close(d.closing)
	d.watcher.Wait()
	sound := d.inPlace() == nil
	if d.compactor != nil {
		d.compactor.stop(fault.ErrClosed)
	}
	for _, s := range d.scopes {
		d.saveIfBehind(s, unsavedAtRest)
	}
	d.unloadAll()
	d.flushIfRoom()
	err := d.kv.Close()
	if !sound {
		return d.unlock() // the failure has been reported already
	}
	if err == nil {
		d.seal()
	}
	return errors.Join(classify(err), d.failure(), d.unlock())
}

// flushIfRoom moves what the log holds into a table.
func (d *db) flushIfRoom() {
	if d.commits.Load() == 0 || d.failure() != nil {
		return
	}
	if d.lacksRoomFor(int64(d.kv.Metrics().WAL.Size)) == nil {
		d.guard.Trip(d.kv.Flush())
	}
}

// seal is called once Pebble is closed.
func (d *db) seal() {
	settings := d.settings.Load()
	if d.readOnly != nil || settings == nil || d.inPlace() != nil {
		return
	}
	_ = d.guard.RemoveAgain() // the next opening removes what is left
	reached, err := lsm.Reached(d.disk, d.recordsPath(""))
	if err == nil {
		s := newSeal(d.format, reached, settings)
		s.Damaged = d.damagedTables()
		err = s.write(d.disk, d.dir)
	}
	if err != nil {
		d.warnf("the store was closed without its seal, so a later loss of its last writes could go unnoticed: %v", err)
	}
}

func (d *db) warnf(format string, args ...any) {
	if d.warn != nil {
		d.warn(fmt.Sprintf(format, args...))
	}
}
