package storage

import (
	"context"
	"io"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/storage/internal/guard"
	"github.com/memstone/memstone/storage/internal/lsm"
)

// Backup copies the files, and does not link them, so that the copy shares no damage
// that comes later. It then reads the copy, so that it holds none that came before.
func (d *db) Backup(ctx context.Context, dir string) error {
	return d.openForLong(ctx, func() error {
		if err := makeCopyDir(d.disk, d.dir, dir); err != nil {
			return err
		}
		err := d.copyTo(ctx, dir)
		if err != nil {
			emptyCopyDir(d.disk, dir)
		}
		return classify(err)
	})
}

func (d *db) copyTo(ctx context.Context, dir string) error {
	records := d.disk.PathJoin(dir, recordsDir)
	if err := d.copyRecords(records); err != nil {
		return err
	}
	names, err := d.disk.List(records)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !strings.HasSuffix(name, ".sst") {
			continue
		}
		if err := lsm.Verify(d.disk, d.disk.PathJoin(records, name)); err != nil {
			return err
		}
	}
	// The copy rebuilds whichever of these is missing or out of step.
	names, _ = d.disk.List(d.disk.PathJoin(d.dir, indexesDir))
	for _, name := range names {
		_ = vfs.Copy(d.guard, d.disk.PathJoin(d.dir, indexesDir, name), d.disk.PathJoin(dir, indexesDir, name))
	}
	if err := d.inPlace(); err != nil {
		return err
	}
	return finishCopy(d.disk, dir, d.format, d.settings.Load())
}

func (d *db) copyRecords(to string) error {
	if d.readOnly == nil {
		if err := d.sync(); err != nil {
			return err
		}
		d.flushIfRoom()
		return d.kv.Checkpoint(to, pebble.WithFlushedWAL())
	}
	// Pebble makes no checkpoint of a store that it only reads, but nor do its files change.
	if err := guard.MakeDir(d.disk, to); err != nil {
		return err
	}
	for _, name := range d.surveyed.Files {
		if err := vfs.Copy(d.guard, d.recordsPath(name), d.disk.PathJoin(to, name)); err != nil {
			return err
		}
	}
	copied, err := lsm.Inspect(d.disk, to, lsm.Position{})
	if err != nil {
		return err
	}
	for _, name := range copied.Markers {
		if err := writeFile(d.disk, d.disk.PathJoin(to, name), func(io.Writer) error { return nil }); err != nil {
			return err
		}
	}
	return nil
}
