package guard

import (
	"errors"
	"io/fs"
	"os"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/internal/fileowner"
)

// CreatePrivate creates a file that only the owner of its folder can read.
func CreatePrivate(disk vfs.FS, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := disk.Create(name, category)
	if err == nil {
		makePrivate(disk, name)
	}
	return f, err
}

func makePrivate(disk vfs.FS, name string) {
	if Real(disk) {
		_ = os.Chmod(name, 0o600) // some file systems have no modes; the folder above is private anyway
		fileowner.Inherit(name)
	}
}

// MakeDir durably creates a folder within a store, for the owner of the folder above.
func MakeDir(disk vfs.FS, dir string) error {
	if _, err := disk.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := disk.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if Real(disk) {
		fileowner.Inherit(dir)
	}
	return SyncDir(disk, disk.PathDir(dir))
}

// SyncDir makes a folder's entries durable.
func SyncDir(disk vfs.FS, dir string) error {
	d, err := disk.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
