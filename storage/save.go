package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/memstone/memstone/storage/internal/guard"
)

// When indexes are saved.
const (
	// A smaller scope loads from its records in a few milliseconds and gets no file.
	saveFrom = 256
	// A scope is saved as it is closed or unloaded with this many records changed.
	unsavedAtRest = 128
	// While it is being written it is saved once one record in unsavedShare has changed,
	// within these bounds. Saving moves its vectors from the heap to a mapping, and
	// limits the catching up after a crash.
	unsavedShare                   = 10
	minUnsavedBusy, maxUnsavedBusy = 1 << 10, 32 << 10
)

func (s *scope) behind(limit int) bool {
	return s.ready.Load() && s.head.Unsaved >= limit && (s.head.Records >= saveFrom || s.head.Saved != 0)
}

func (d *db) saveIfBehind(s *scope, limit int) {
	if s.behind(limit) {
		d.trySave(s)
	}
}

// trySave is save for when nothing depends on it.
func (d *db) trySave(s *scope) {
	if d.failure() != nil || d.readOnly != nil || d.checkSpace() != nil {
		return
	}
	if err := d.save(s); err != nil {
		d.warnf("the indexes of scope %d were not saved, so it will take longer to open: %v", s.number, err)
		s.change(func() { s.head.Unsaved = 0 }) // do not try again at every write
	}
}

// save replaces a scope's index file, or removes it if the scope is small. The
// caller is its writer.
func (d *db) save(s *scope) error {
	if err := d.inPlace(); err != nil {
		return err
	}
	var stamp uint64
	if s.head.Records >= saveFrom {
		stamp = rand.Uint64() | 1
		if err := d.writeIndexFile(s, stamp); err != nil {
			return classify(err)
		}
	}
	if err := d.adopt(s, stamp); err != nil {
		return err
	}
	// Reopening swaps the heap for a mapping, and lets go of the old file.
	if stamp != 0 {
		x, err := d.openIndexFile(s.number, stamp)
		if err != nil {
			return classify(err)
		}
		d.install(s, x)
	}
	return d.removeIndexFiles(s.number, stamp)
}

// adopt durably names the file that a scope's indexes start from, or none.
func (d *db) adopt(s *scope, stamp uint64) error {
	h := s.head
	h.Saved, h.Unsaved, h.Oldest = stamp, 0, s.catalog.Oldest()
	b := d.newBatch()
	b.setHead(s.number, h)
	if s.head.Saved != 0 {
		b.unsetAll(partKey(s.number, changePart))
	}
	s.change(func() { s.head = h })
	return d.commitAndSync(b)
}

func indexFilePrefix(number uint32) string { return fmt.Sprintf("%08x-", number) }

func isIndexFile(name string) bool {
	return strings.HasSuffix(name, ".idx") && len(name) > len(indexFilePrefix(0))
}

func (d *db) indexPath(number uint32, stamp uint64) string {
	return d.disk.PathJoin(d.dir, indexesDir, fmt.Sprintf("%s%016x.idx", indexFilePrefix(number), stamp))
}

// removeIndexFiles durably removes a scope's files but the one with a stamp.
func (d *db) removeIndexFiles(number uint32, keep uint64) error {
	kept := d.disk.PathBase(d.indexPath(number, keep))
	return d.removeIndexFilesIf(func(name string) bool {
		return strings.HasPrefix(name, indexFilePrefix(number)) && name != kept
	})
}

func (d *db) removeIndexFilesIf(unwanted func(name string) bool) error {
	if err := d.inPlace(); err != nil {
		return err
	}
	dir := d.disk.PathJoin(d.dir, indexesDir)
	names, err := d.disk.List(dir)
	if err != nil {
		return classify(err)
	}
	for _, name := range names {
		if !unwanted(name) {
			continue
		}
		if err := d.removePatiently(d.disk.PathJoin(dir, name)); err != nil {
			return classify(err)
		}
	}
	return classify(guard.SyncDir(d.disk, dir))
}

// removePatiently waits a moment for a program that has the file open, which on Windows
// keeps it from being removed.
func (d *db) removePatiently(path string) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = 5 * time.Millisecond
	_, err := backoff.Retry(context.Background(), func() (struct{}, error) {
		err := d.disk.Remove(path)
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(2*time.Second))
	return err
}
