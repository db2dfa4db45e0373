package storage

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/gofrs/flock"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/storage/internal/guard"
)

// What a store's folder holds.
const (
	formatFile = "FORMAT" // says that this is a store, and of which version
	lockFile   = "lock"
	recordsDir = "records"
	indexesDir = "indexes"

	formatVersion = 1
	formatLine    = "memstone store, format %d\n"
)

// harmless are the names that a folder may hold and still count as empty.
var harmless = []string{lockFile, formatFile + ".new", formatFile, ".DS_Store", "lost+found", ".gitkeep", ".gitignore"}

// claimFolder checks or creates the store's folder and locks it against other
// processes. It returns the folder's real path.
func claimFolder(disk vfs.FS, dir string, create bool) (path string, unlock func() error, err error) {
	if dir == "" {
		return "", nil, fault.Invalid("the store's folder has no name")
	}
	exists, err := inspect(disk, dir)
	switch {
	case err != nil:
		return "", nil, err
	case !exists && !create:
		return "", nil, fault.New(fault.ErrNoStore, "there is no store at %s; writing a memory creates one", dir)
	}
	if err := makeDir(disk, dir); err != nil {
		return "", nil, fault.New(fault.ErrDisk, "cannot create the store: %w", err)
	}
	unlock = func() error { return nil }
	if vfs.Root(disk) == vfs.Default {
		if dir, unlock, err = lock(dir); err != nil {
			return "", nil, err
		}
	}
	if exists, err = inspect(disk, dir); err == nil && !exists {
		err = writeFormat(disk, dir)
	}
	if err == nil {
		err = errors.Join(makeDir(disk, disk.PathJoin(dir, recordsDir)), makeDir(disk, disk.PathJoin(dir, indexesDir)))
	}
	if err != nil {
		return "", nil, errors.Join(classify(err), unlock())
	}
	return dir, unlock, nil
}

// inspect reports whether dir is a store, and fails if it can be none.
func inspect(disk vfs.FS, dir string) (bool, error) {
	names, err := disk.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, fault.New(fault.ErrNoStore, "%s cannot be a store: %w", dir, err)
	}
	if !slices.Contains(names, formatFile) {
		if i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(harmless, name) }); i >= 0 {
			return false, fault.New(fault.ErrNoStore, "%s is not a memstone store and is not empty (it holds %q); name a store, or a new or empty folder", dir, names[i])
		}
		return false, nil
	}
	f, err := disk.Open(disk.PathJoin(dir, formatFile))
	if err != nil {
		return false, classify(err)
	}
	defer f.Close()
	line, err := io.ReadAll(io.LimitReader(f, 100))
	if err != nil {
		return false, classify(err)
	}
	var version int
	if _, err := fmt.Sscanf(string(line), formatLine, &version); err != nil {
		return false, fault.New(fault.ErrNoStore, "%s is not a memstone store: its %s file is not ours", dir, formatFile)
	}
	if version != formatVersion {
		return false, fault.New(fault.ErrVersion, "the store at %s has format %d and this memstone reads format %d; upgrade memstone", dir, version, formatVersion)
	}
	return true, nil
}

// lock takes a lock of our own. Pebble's is released as soon as anything in the
// process reads its file, and does not see through symbolic links.
func lock(dir string) (path string, unlock func() error, err error) {
	if path, err = filepath.Abs(dir); err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", nil, classify(err)
	}
	l := flock.New(filepath.Join(path, lockFile), flock.SetPermissions(0o600))
	held, err := l.TryLock()
	if err != nil {
		return "", nil, classify(err)
	}
	if !held {
		return "", nil, fault.New(fault.ErrLocked, "the store at %s is locked: another program has it open; close that one, or have both open it with package server/local", dir)
	}
	return path, l.Unlock, nil
}

func writeFormat(disk vfs.FS, dir string) error {
	if disk == vfs.Default {
		_ = os.Chmod(dir, 0o700) // a mount point may not be ours; the folders below are private anyway
	}
	path := disk.PathJoin(dir, formatFile)
	err := writeFile(disk, path+".new", func(w io.Writer) error {
		_, err := fmt.Fprintf(w, formatLine, formatVersion)
		return err
	})
	if err == nil {
		err = disk.Rename(path+".new", path)
	}
	if err == nil {
		err = guard.SyncDir(disk, dir)
	}
	return err
}

// writeFile durably writes a private file, and leaves none behind if it fails.
func writeFile(disk vfs.FS, path string, write func(io.Writer) error) error {
	f, err := guard.CreatePrivate(disk, path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	if err = write(f); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = guard.SyncDir(disk, disk.PathDir(path))
	}
	if err != nil {
		_ = disk.Remove(path) // the first error is the one to report
	}
	return err
}

// makeDir durably creates dir and its missing parents.
func makeDir(disk vfs.FS, dir string) error {
	parent := disk.PathDir(dir)
	if _, err := disk.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDir(disk, parent); err != nil {
		return err
	}
	if err := disk.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return guard.SyncDir(disk, parent)
}
