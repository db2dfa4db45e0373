// Package guard keeps write errors away from Pebble, which answers a failed
// write to its log or manifest by ending the process.
//
// The first failure trips a latch. From then on the real disk is frozen, exactly
// as after a power cut, and Pebble's writes go to memory or nowhere. The caller
// checks Err after each commit and refuses further work.
//
// The latch also trips when the folder's path stops leading to the files that are
// open, since Pebble would then write into whatever has taken its place.
package guard

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/storage/internal/lsm"
)

// FS is a file system that freezes at its first write error.
type FS struct {
	vfs.FS
	// Tripped, if set before the first use, is called once, as the latch trips.
	Tripped func()
	// Damaged, if set before the first use, is told of each failed read of a table.
	Damaged func(table string, err error)

	dir    string
	shadow *vfs.MemFS // files created after the latch tripped
	err    atomic.Pointer[error]

	mu        sync.Mutex
	pins      []pin
	log       pin              // the log that is being written
	unremoved map[string]error // obsolete files that the system would not remove
}

// New guards one folder of disk. Errors elsewhere, such as in a backup that
// Pebble is writing, are returned as usual and trip nothing.
func New(disk vfs.FS, dir string) *FS {
	return &FS{FS: disk, dir: dir, shadow: vfs.NewMem(), unremoved: map[string]error{}}
}

func (g *FS) outside(name string) bool { return name != g.dir && g.PathDir(name) != g.dir }

// MkdirAll implements vfs.FS. The folders are private to their user.
func (g *FS) MkdirAll(dir string, _ os.FileMode) error { return MakeDir(g.FS, dir) }

// Lock implements vfs.FS. The file is private to its user.
func (g *FS) Lock(name string) (io.Closer, error) {
	lock, err := g.FS.Lock(name)
	if err == nil {
		makePrivate(g.FS, name) // by name, since opening the file would release the lock
		return lock, nil
	}
	// The store's own lock keeps other owners out, unless its file has been removed.
	if _, unopened := errors.AsType[*fs.PathError](err); !unopened && Real(g.FS) {
		return nil, fault.New(fault.ErrLocked, "the store is locked by a program that is still using %s: %w", name, err)
	}
	return nil, err
}

// Link implements vfs.FS by refusing, so that Pebble copies a backup's tables. A link
// would share its original's damage.
func (g *FS) Link(_, _ string) error { return errors.ErrUnsupported }

// Err returns the error that tripped the latch, if one has.
func (g *FS) Err() error {
	if err := g.err.Load(); err != nil {
		return *err
	}
	return nil
}

// Trip freezes the disk, unless err is nil.
func (g *FS) Trip(err error) {
	if err != nil && g.err.CompareAndSwap(nil, &err) && g.Tripped != nil {
		g.Tripped()
	}
}

// try runs a change to the disk unless it is frozen, and reports whether it was made.
func (g *FS) try(change func() error) bool {
	if g.Err() != nil {
		return false
	}
	err := change()
	g.Trip(err)
	return err == nil
}

// Unwrap implements vfs.FS.
func (g *FS) Unwrap() vfs.FS { return g.FS }

// Create implements vfs.FS. The file is private to its user.
func (g *FS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if g.outside(name) {
		return CreatePrivate(g.FS, name, category)
	}
	g.Verify()
	// Pebble makes a manifest, makes the marker that names it, and removes the old marker,
	// and only then syncs their folder. A power cut could keep a later of those and lose
	// an earlier, leaving a store that does not open. Syncing around the marker orders them.
	if strings.HasPrefix(g.PathBase(name), "marker.") {
		syncFolder := func() error { return SyncDir(g.FS, g.dir) }
		g.try(syncFolder)
		defer g.try(syncFolder)
	}
	if category == compactionOutput {
		return g.createExpendable(name)
	}
	var f vfs.File
	if g.try(func() (err error) { f, err = CreatePrivate(g.FS, name, category); return err }) {
		if strings.HasSuffix(name, ".log") {
			g.pinLog(name)
		}
		return &file{File: f, guard: g, table: strings.HasSuffix(name, ".sst")}, nil
	}
	if err := g.shadow.MkdirAll(g.PathDir(name), 0o700); err != nil {
		return nil, err
	}
	return g.shadow.Create(name, category)
}

const compactionOutput vfs.DiskWriteCategory = "pebble-compaction"

// createExpendable creates a table of a compaction. Pebble survives its failure and
// removes it, so a disk with no room for a compaction goes on serving.
func (g *FS) createExpendable(name string) (vfs.File, error) {
	if err := g.Err(); err != nil {
		return nil, err
	}
	f, err := CreatePrivate(g.FS, name, compactionOutput)
	if err != nil {
		return nil, err
	}
	return &file{File: f, guard: g, table: true, expendable: true}, nil
}

// ReuseForWrite implements vfs.FS without reusing: an old log's tail would keep
// erased text.
func (g *FS) ReuseForWrite(oldname, newname string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := g.Remove(oldname); err != nil {
		return nil, err
	}
	return g.Create(newname, category)
}

// Open implements vfs.FS.
func (g *FS) Open(name string, opts ...vfs.OpenOption) (vfs.File, error) {
	if g.outside(name) {
		return g.FS.Open(name, opts...)
	}
	base := g.PathBase(name)
	// The options are the same at every opening, so this file tells Pebble nothing,
	// and its damage must not keep the store shut.
	if strings.HasPrefix(base, "OPTIONS-") {
		return vfs.NewMemFile(nil), nil
	}
	if g.Verify(); g.Err() != nil {
		if f, err := g.shadow.Open(name, opts...); err == nil {
			return f, nil
		}
	}
	f, err := g.FS.Open(name, opts...)
	if err != nil || !strings.HasSuffix(name, ".sst") {
		return f, err
	}
	table, err := lsm.Checked(f, base, func(err error) {
		if g.Damaged != nil {
			g.Damaged(base, err)
		}
	})
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return table, nil
}

// Stat implements vfs.FS.
func (g *FS) Stat(name string) (vfs.FileInfo, error) {
	if g.Err() != nil {
		if info, err := g.shadow.Stat(name); err == nil {
			return info, nil
		}
	}
	return g.FS.Stat(name)
}

// OpenDir implements vfs.FS.
func (g *FS) OpenDir(name string) (vfs.File, error) {
	f, err := g.FS.OpenDir(name)
	if err != nil || g.outside(name) {
		return f, err
	}
	return &file{File: f, guard: g}, nil
}

// Remove implements vfs.FS. A file that stays does no harm to the store, and on Windows
// a virus scanner or a backup program keeps one for a moment. So a failure trips
// nothing, and is left to RemoveAgain.
func (g *FS) Remove(name string) error {
	if g.outside(name) {
		return g.FS.Remove(name)
	}
	if g.Verify(); g.Err() != nil {
		_ = g.shadow.Remove(name) // frees the memory, if it is there
		return nil
	}
	err := g.FS.Remove(name)
	g.mu.Lock()
	defer g.mu.Unlock()
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		delete(g.unremoved, name)
		return err
	}
	g.unremoved[name] = err
	return nil
}

// RemoveAgain retries the removals that failed, and returns the error of one that still does.
func (g *FS) RemoveAgain() error {
	g.mu.Lock()
	names := slices.Collect(maps.Keys(g.unremoved))
	g.mu.Unlock()
	for _, name := range names {
		_ = g.Remove(name) // the only error is that it is gone already
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, err := range g.unremoved {
		return err
	}
	return nil
}

// RemoveAll implements vfs.FS.
func (g *FS) RemoveAll(name string) error {
	if g.outside(name) {
		return g.FS.RemoveAll(name)
	}
	g.Verify()
	g.try(func() error { return g.FS.RemoveAll(name) })
	return nil
}

// Rename implements vfs.FS.
func (g *FS) Rename(oldname, newname string) error {
	if g.outside(newname) {
		return g.FS.Rename(oldname, newname)
	}
	g.Verify()
	g.try(func() error { return g.FS.Rename(oldname, newname) })
	return nil
}
