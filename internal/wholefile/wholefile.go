// Package wholefile replaces a file so that a crash leaves the old content or the new.
package wholefile

import (
	"errors"
	"os"
	"path/filepath"
)

// Write keeps the permissions of a file that exists, and makes a new one private.
func Write(path string, content []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(content)
	if old, missing := os.Stat(path); missing == nil {
		err = errors.Join(err, f.Chmod(old.Mode().Perm()))
	}
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
