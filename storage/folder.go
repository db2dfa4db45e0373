package storage

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/gofrs/flock"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/fileowner"
	"github.com/memstone/memstone/storage/internal/guard"
)

// What a store's folder holds.
const (
	formatFile = "FORMAT" // says that this is a store, and of which version
	sealFile   = "SEAL"
	lockFile   = "lock"
	recordsDir = "records"
	indexesDir = "indexes"

	// Format 2 adds fields to records and the seal. A store of format 1 is read as it
	// is, and has its number raised before anything is written, so that a release
	// which would drop the new fields refuses it.
	formatVersion = 2
	formatLine    = "memstone store, format %d\n"
)

// harmless are the names that a folder may hold and still count as empty.
var harmless = []string{lockFile, formatFile + ".new", ".DS_Store", "lost+found", ".gitkeep", ".gitignore"}

// readFormat returns the format of the store in dir, or 0 if a store can be made there.
func readFormat(disk vfs.FS, dir string) (int, error) {
	if dir == "" {
		return 0, fault.Invalid("the store's folder has no name")
	}
	names, err := disk.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		// Windows says so of a file, too.
		if info, err := disk.Stat(dir); err == nil && !info.IsDir() {
			return 0, fault.New(fault.ErrNoStore, "%s cannot be a store: it is a file", dir)
		}
		return 0, nil
	}
	if err != nil {
		return 0, fault.New(fault.ErrNoStore, "%s cannot be a store: %w", dir, err)
	}
	other := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(harmless, name) })
	if other < 0 {
		return 0, nil
	}
	line, err := readFile(disk, disk.PathJoin(dir, formatFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, classify(err)
	}
	version := 0
	_, _ = fmt.Sscanf(string(line), formatLine, &version) // it stays 0 if the line is not ours
	switch {
	case version > formatVersion:
		return 0, fault.New(fault.ErrVersion, "the store at %s has format %d and this memstone reads format %d; upgrade memstone", dir, version, formatVersion)
	case version > 0:
		return version, nil
	case looksLikeStore(disk, dir):
		return 0, damaged("%s has records, but its %s file is missing or unreadable", dir, formatFile)
	case err == nil:
		return 0, fault.New(fault.ErrNoStore, "%s is not a memstone store: its %s file is not ours", dir, formatFile)
	}
	return 0, fault.New(fault.ErrNoStore, "%s is not a memstone store and is not empty (it holds %q); name a store, or a new or empty folder", dir, names[other])
}

// looksLikeStore reports whether dir has Pebble's files where a store has them.
func looksLikeStore(disk vfs.FS, dir string) bool {
	names, _ := disk.List(disk.PathJoin(dir, recordsDir))
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.HasSuffix(name, ".sst") || strings.HasPrefix(name, "MANIFEST-")
	})
}

func writeFormat(disk vfs.FS, dir string, version int) error {
	path := disk.PathJoin(dir, formatFile)
	err := writeFile(disk, path+".new", func(w io.Writer) error {
		_, err := fmt.Fprintf(w, formatLine, version)
		return err
	})
	if err != nil {
		return err
	}
	if err := disk.Rename(path+".new", path); err != nil {
		return err
	}
	return guard.SyncDir(disk, dir)
}

// lock takes a lock of our own on the store in dir, which must be a real path. Pebble's
// is released as soon as anything in the process reads its file, and does not see through
// symbolic links. Processes that only read share the lock.
func lock(dir string, shared bool) (unlock func() error, err error) {
	path := filepath.Join(dir, lockFile)
	l := flock.New(path, flock.SetPermissions(0o600))
	try := l.TryLock
	if shared {
		try = l.TryRLock
	}
	held, err := try()
	if err != nil {
		// Where the file cannot be made, no writer can have made it either.
		if _, missing := os.Stat(path); shared && errors.Is(missing, fs.ErrNotExist) {
			return func() error { return nil }, nil
		}
		return nil, classify(err)
	}
	if !held {
		return nil, fault.New(fault.ErrLocked, "the store at %s is locked: another program has it open; close that one, or have both open it with package server/local", dir)
	}
	fileowner.Inherit(path)
	return l.Unlock, nil
}

// readFile reads one of the store's own small files.
func readFile(disk vfs.FS, path string) ([]byte, error) {
	f, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, 1<<20))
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

// makeStoreDir durably creates a store's folder and its missing parents, and makes it private.
func makeStoreDir(disk vfs.FS, dir string) error {
	if err := makeParents(disk, dir); err != nil {
		return err
	}
	if guard.Real(disk) {
		_ = os.Chmod(dir, 0o700) // a mount point may not be ours; the folders below are private anyway
	}
	return nil
}

func makeParents(disk vfs.FS, dir string) error {
	parent := disk.PathDir(dir)
	if _, err := disk.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeParents(disk, parent); err != nil {
		return err
	}
	if err := disk.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return guard.SyncDir(disk, parent)
}

// makeCopyDir makes the folder for a copy of the store in from. If root makes the copy,
// it still belongs to the store's user, who may have to restore it.
func makeCopyDir(disk vfs.FS, from, dir string) error {
	names, err := disk.List(dir)
	if len(names) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fault.Invalid("cannot copy the store into %s: it must be a new or empty folder", dir)
	}
	if err := makeStoreDir(disk, dir); err != nil {
		return classify(err)
	}
	if guard.Real(disk) {
		fileowner.Copy(from, dir)
	}
	return classify(guard.MakeDir(disk, disk.PathJoin(dir, indexesDir)))
}

// emptyCopyDir removes what a copy that failed has put in its folder.
func emptyCopyDir(disk vfs.FS, dir string) {
	for _, name := range []string{formatFile, sealFile, lockFile, recordsDir, indexesDir} {
		_ = disk.RemoveAll(disk.PathJoin(dir, name)) // the copy's error is the one to report
	}
}
