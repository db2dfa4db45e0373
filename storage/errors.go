package storage

import (
	"errors"
	"io/fs"

	"github.com/cockroachdb/pebble/v2"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/storage/internal/guard"
	"github.com/memstone/memstone/storage/internal/lsm"
)

// classify gives a class to an error from Pebble or the disk.
func classify(err error) error {
	switch {
	case err == nil || fault.Code(err) != "internal":
		return err
	case pebble.IsCorruptionError(err):
		return damaged("%w", lsm.Plain(err))
	case errors.Is(err, fs.ErrPermission):
		return fault.New(fault.ErrDisk, "%w; every file of a store must belong to the user who opens it", err)
	}
	return fault.New(fault.ErrDisk, "storage failed: %w", err)
}

// damaged advises a rescue, which is the one way out that works whatever the damage.
func damaged(format string, args ...any) error {
	return fault.Advise(fault.New(fault.ErrCorrupt, "the store is damaged: "+format, args...), fault.Rescue)
}

// failure returns the error that froze the disk, if one has.
func (d *db) failure() error {
	const reopen = "(a program that used engine.Open must open the store again)"
	err := d.guard.Err()
	switch {
	case err == nil:
		return nil
	case errors.Is(err, guard.ErrMoved):
		return fault.New(fault.ErrDisk, "the store at %s was moved, replaced or removed while it was open, and the last write may not have been kept; try again "+reopen, d.dir)
	}
	return fault.New(fault.ErrDisk, "writing to the store failed, and the last write may not have been kept; free space or mend the disk, then try again "+reopen+": %w", err)
}

// inPlace fails unless the store's path still leads to this store. It comes before
// every change to a file that is not Pebble's.
func (d *db) inPlace() error {
	d.guard.Verify()
	return d.failure()
}
