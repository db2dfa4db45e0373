package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/internal/fault"
)

// Backup writes the format file last, so an unfinished copy is not taken for a store.
func (d *db) Backup(ctx context.Context, dir string) error {
	return d.open(ctx, func() error {
		if names, err := d.disk.List(dir); len(names) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fault.Invalid("cannot back up into %s: it must be a new or empty folder", dir)
		}
		indexes := d.disk.PathJoin(dir, indexesDir)
		if err := makeDir(d.disk, indexes); err != nil {
			return classify(err)
		}
		if d.disk == vfs.Default {
			_ = os.Chmod(dir, 0o700) // before anything is in it, where modes exist
		}
		if err := d.sync(); err != nil {
			return err
		}
		if err := d.kv.Checkpoint(d.disk.PathJoin(dir, recordsDir), pebble.WithFlushedWAL()); err != nil {
			return classify(err)
		}
		names, err := d.disk.List(d.disk.PathJoin(d.dir, indexesDir))
		if err != nil {
			return classify(err)
		}
		for _, name := range names {
			// The copy rebuilds whichever of these is missing or out of step.
			_ = vfs.LinkOrCopy(d.disk, d.disk.PathJoin(d.dir, indexesDir, name), d.disk.PathJoin(indexes, name))
		}
		return classify(writeFormat(d.disk, dir))
	})
}
