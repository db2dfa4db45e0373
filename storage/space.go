package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/storage/internal/guard"
)

// A disk fills in two steps. Below a floor, writes are refused and compactions wait,
// which leaves room to erase. With no room even for Pebble's bookkeeping, the store
// opens only for reading, as it does on a read-only mount.

// bookkeeping is room enough for a new manifest and log.
const bookkeeping = 256 << 10

// checkSpace fails while the disk is below the floor.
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

// lacksRoomFor fails unless so many bytes of logs can be moved into tables.
func (d *db) lacksRoomFor(logBytes int64) error {
	usage, err := d.disk.GetDiskUsage(d.dir)
	if err == nil && usage.TotalBytes > 0 && usage.AvailBytes < uint64(bookkeeping+logBytes) {
		return fmt.Errorf("its disk is full (%d KiB left); free some space", usage.AvailBytes>>10)
	}
	return nil
}

// whyUnwritable says why the store's folder takes no new file, if it takes none.
func (d *db) whyUnwritable() error {
	if err := d.lacksRoomFor(0); err != nil || !guard.Real(d.disk) {
		return err
	}
	probe, err := os.CreateTemp(d.dir, "probe-")
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("no file can be made in its folder: %w", failed.Err)
	}
	if err != nil {
		return err
	}
	_ = probe.Close()
	_ = os.Remove(probe.Name()) // an empty file that stays does no harm
	return nil
}

// refuseWrites fails if the store is open only for reading.
func (d *db) refuseWrites() error {
	if d.readOnly == nil {
		return nil
	}
	d.refusedWrite.Store(true)
	return fault.New(fault.ErrDisk, "the store at %s can only be read, so nothing was written: %w", d.dir, d.readOnly)
}
