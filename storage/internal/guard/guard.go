// Package guard keeps write errors away from Pebble, which answers a failed
// write to its log or manifest by ending the process.
//
// The first failure trips a latch. From then on the real disk is frozen, exactly
// as after a power cut, and Pebble's writes go to memory or nowhere. The caller
// checks Err after each commit and refuses further work.
package guard

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// FS is a file system that freezes at its first write error.
type FS struct {
	vfs.FS
	// Tripped, if set before the first use, is called once, as the latch trips.
	Tripped func()

	dir    string
	shadow *vfs.MemFS // files created after the latch tripped
	err    atomic.Pointer[error]
}

// New guards one folder of disk. Errors elsewhere, such as in a backup that
// Pebble is writing, are returned as usual and trip nothing.
func New(disk vfs.FS, dir string) *FS { return &FS{FS: disk, dir: dir, shadow: vfs.NewMem()} }

func (g *FS) outside(name string) bool { return name != g.dir && g.PathDir(name) != g.dir }

// MkdirAll implements vfs.FS. The folders are private to their user.
func (g *FS) MkdirAll(dir string, _ os.FileMode) error { return g.FS.MkdirAll(dir, 0o700) }

// Lock implements vfs.FS. The file is private to its user.
func (g *FS) Lock(name string) (io.Closer, error) {
	lock, err := g.FS.Lock(name)
	if err == nil && g.FS == vfs.Default {
		_ = os.Chmod(name, 0o600) // by name, since opening the file would release the lock
	}
	return lock, err
}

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
	// Pebble makes a manifest, makes the marker that names it, and removes the old marker,
	// and only then syncs their folder. A power cut could keep a later of those and lose
	// an earlier, leaving a store that does not open. Syncing around the marker orders them.
	if strings.HasPrefix(g.PathBase(name), "marker.") {
		syncFolder := func() error { return SyncDir(g.FS, g.dir) }
		g.try(syncFolder)
		defer g.try(syncFolder)
	}
	var f vfs.File
	if g.try(func() (err error) { f, err = CreatePrivate(g.FS, name, category); return err }) {
		return &file{File: f, guard: g, table: strings.HasSuffix(name, ".sst")}, nil
	}
	if err := g.shadow.MkdirAll(g.PathDir(name), 0o700); err != nil {
		return nil, err
	}
	return g.shadow.Create(name, category)
}

// CreatePrivate creates a file that only its user can read.
func CreatePrivate(disk vfs.FS, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := disk.Create(name, category)
	if err == nil && disk == vfs.Default {
		// Some file systems have no modes; the folder above is private anyway.
		_ = os.Chmod(name, 0o600)
	}
	return f, err
}

// SyncDir makes a folder's entries durable.
func SyncDir(disk vfs.FS, dir string) error {
	d, err := disk.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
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
	if g.Err() != nil {
		if f, err := g.shadow.Open(name, opts...); err == nil {
			return f, nil
		}
	}
	return g.FS.Open(name, opts...)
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

// Remove implements vfs.FS.
func (g *FS) Remove(name string) error {
	if g.outside(name) {
		return g.FS.Remove(name)
	}
	var missing error
	removed := g.try(func() error {
		err := g.FS.Remove(name)
		if errors.Is(err, fs.ErrNotExist) {
			missing, err = err, nil
		}
		return err
	})
	if !removed {
		_ = g.shadow.Remove(name) // frees the memory, if it is there
	}
	return missing
}

// RemoveAll implements vfs.FS.
func (g *FS) RemoveAll(name string) error {
	if g.outside(name) {
		return g.FS.RemoveAll(name)
	}
	g.try(func() error { return g.FS.RemoveAll(name) })
	return nil
}

// Rename implements vfs.FS.
func (g *FS) Rename(oldname, newname string) error {
	if g.outside(newname) {
		return g.FS.Rename(oldname, newname)
	}
	g.try(func() error { return g.FS.Rename(oldname, newname) })
	return nil
}

// file swallows write errors, except a table's: Pebble must not believe in a
// table that it cannot read back, and it retries those safely.
type file struct {
	vfs.File
	guard *FS
	table bool
}

func (f *file) do(change func() error) error {
	if !f.guard.try(change) && f.table {
		return f.guard.Err()
	}
	return nil
}

func (f *file) Write(p []byte) (int, error) {
	if err := f.do(func() error { _, err := f.File.Write(p); return err }); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (f *file) Sync() error     { return f.do(f.File.Sync) }
func (f *file) SyncData() error { return f.do(f.File.SyncData) }

func (f *file) SyncTo(length int64) (full bool, err error) {
	err = f.do(func() (err error) { full, err = f.File.SyncTo(length); return err })
	return full, err
}

// Preallocate is only a hint, so its failure does not trip the latch.
func (f *file) Preallocate(offset, length int64) error {
	if f.guard.Err() == nil {
		_ = f.File.Preallocate(offset, length)
	}
	return nil
}

func (f *file) Close() error {
	f.guard.Trip(f.File.Close())
	if f.table {
		return f.guard.Err()
	}
	return nil
}
