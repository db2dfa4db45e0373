package storage_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/internal/testkit/conformance"
	"github.com/memstone/memstone/storage"
)

const formatOne = "memstone store, format 1\n"

type full struct{ vfs.FS }

func (full) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{TotalBytes: 30 << 20}, nil
}

// refusing fails every change below dir.
func refusing(dir string, with error) vfs.FS {
	return errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && op.Kind != errorfs.OpFileClose && strings.HasPrefix(op.Path, dir) {
			return with
		}
		return nil
	}))
}

func TestAStoreThatCannotBeWrittenIsRead(t *testing.T) {
	// A store of format 1 with writes in its log, and an index file to be made.
	live := t.TempDir()
	ids := open(t, folder(live)).write(t, 0, 300)
	files := contents(t, live)
	files["FORMAT"] = formatOne
	for name, disk := range map[string]func(dir string) vfs.FS{
		"full":      func(dir string) vfs.FS { return full{refusing(dir, syscall.ENOSPC)} },
		"read-only": func(dir string) vfs.FS { return refusing(dir, syscall.EROFS) },
	} {
		t.Run(name, func(t *testing.T) {
			dir, err := filepath.EvalSymlinks(plant(t, files))
			check(t, err)
			o := open(t, store.On(disk(dir), folder(dir)))
			var export bytes.Buffer
			check(t, o.Export(t.Context(), &export, ""))
			if !o.finds(t, 299) || !strings.Contains(export.String(), "memory w299x") {
				t.Error("it cannot be searched and exported")
			}
			o.sound(t)
			_, writing := o.Remember(t.Context(), engine.Entry{Text: "more"})
			_, erasing := o.Erase(t.Context(), engine.Erasure{IDs: ids[:1]})
			if !errors.Is(writing, engine.ErrDisk) || !errors.Is(erasing, engine.ErrDisk) || !o.finds(t, 0) {
				t.Errorf("writing gave %v, and erasing %v", writing, erasing)
			}
			backup := filepath.Join(t.TempDir(), "backup")
			check(t, errors.Join(o.Backup(t.Context(), backup), o.Close()))
			if !maps.Equal(files, contents(t, dir)) || o.warnings != nil {
				t.Errorf("its files changed, or it warned: %v", o.warnings)
			}
			if open(t, folder(backup)).total(t) != 300 {
				t.Error("its backup is not whole")
			}
		})
	}
}

func TestFormatOneIsRaisedOnOpening(t *testing.T) {
	dir, _ := filled(t, 3)
	check(t, os.WriteFile(filepath.Join(dir, "FORMAT"), []byte(formatOne), 0o600))
	check(t, os.Remove(filepath.Join(dir, "SEAL")))
	if open(t, folder(dir)).total(t) != 3 || contents(t, dir)["FORMAT"] != "memstone store, format 2\n" {
		t.Error("the store was not brought to format 2 whole")
	}
}

func TestACompactionWithNoRoomFreezesNothing(t *testing.T) {
	dir, ids := filled(t, 20)
	disk := &noCompactions{FS: vfs.Default}
	o := open(t, store.On(disk, folder(dir)))
	disk.refuse.Store(true)
	if _, err := o.Erase(t.Context(), engine.Erasure{IDs: ids[:1]}); !errors.Is(err, engine.ErrDisk) {
		t.Errorf("erasing gave %v", err)
	}
	o.write(t, 20, 21)
	disk.refuse.Store(false)
	_, err := o.Erase(t.Context(), engine.Erasure{IDs: ids[1:2]})
	if check(t, err); o.total(t) != 19 {
		t.Errorf("%d memories are left", o.total(t))
	}
}

type noCompactions struct {
	vfs.FS
	refuse atomic.Bool
}

func (n *noCompactions) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if category == "pebble-compaction" && n.refuse.Load() {
		return nil, syscall.ENOSPC
	}
	return n.FS.Create(name, category)
}

// On Windows, a program that has a file open keeps it from being removed.
func TestAFileThatIsHeldForAMomentFreezesNothing(t *testing.T) {
	var tried sync.Map
	disk := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind != errorfs.OpRemove {
			return nil
		}
		if _, again := tried.LoadOrStore(op.Path, true); !again {
			return errors.New("the file is in use")
		}
		return nil
	}))
	o := open(t, store.On(disk, folder("store")))
	ids := o.write(t, 0, 300)
	check(t, o.Close())
	o = open(t, store.On(disk, folder("store")))
	_, err := o.Erase(t.Context(), engine.Erasure{IDs: ids[:1]})
	check(t, err)
	o.write(t, 300, 301)
	logs, _ := disk.List("store/records")
	indexes, _ := disk.List("store/indexes")
	if n := strings.Count(strings.Join(logs, " "), ".log"); n != 1 || len(indexes) != 1 {
		t.Errorf("old files are left: %v %v", logs, indexes)
	}
}

// withMappedIndex returns a store whose index file is large enough to be mapped.
func withMappedIndex(t *testing.T) (o *opened, dir, first string) {
	dir = t.TempDir()
	o = open(t, folder(dir))
	entries := make([]engine.Entry, 300)
	for i := range entries {
		entries[i] = engine.Entry{Kind: engine.KindMessage, Text: "mapped", Vector: make([]float32, 4096)}
		entries[i].Vector[i] = 1
	}
	results, err := o.RememberBatch(t.Context(), entries)
	check(t, errors.Join(err, o.Close()))
	if size(t, onlyFile(t, filepath.Join(dir, "indexes", "*"))) < 1<<20 {
		t.Fatal("the index file is too small to be mapped")
	}
	o = open(t, folder(dir))
	o.total(t)
	return o, dir, results[0].ID
}

func TestAMappedIndexFileIsReplacedByAnErasure(t *testing.T) {
	o, dir, id := withMappedIndex(t)
	old := onlyFile(t, filepath.Join(dir, "indexes", "*"))
	_, err := o.Erase(t.Context(), engine.Erasure{IDs: []string{id}})
	if err != nil || onlyFile(t, filepath.Join(dir, "indexes", "*")) == old {
		t.Errorf("the old file is left: %v", err)
	}
	_, err = o.Erase(t.Context(), engine.Erasure{All: true})
	if left, _ := os.ReadDir(filepath.Join(dir, "indexes")); err != nil || len(left) > 0 || o.warnings != nil {
		t.Errorf("%v are left: %v, %v", left, err, o.warnings)
	}
}

func skipOnWindows(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a file that is open cannot be cut, moved or removed here")
	}
}

func TestCuttingAMappedIndexFileEndsNoProcess(t *testing.T) {
	skipOnWindows(t)
	o, dir, _ := withMappedIndex(t)
	check(t, os.Truncate(onlyFile(t, filepath.Join(dir, "indexes", "*")), 0))
	if _, err := o.List(t.Context(), engine.Listing{Limit: 1}); !errors.Is(err, engine.ErrDisk) {
		t.Errorf("got %v", err)
	}
	check(t, o.Close())
	if open(t, folder(dir)).total(t) != 300 {
		t.Error("the index was not rebuilt")
	}
}

func TestAnOwnerWritesNothingIntoAFolderThatHasTakenItsPlace(t *testing.T) {
	skipOnWindows(t)
	dir, _ := filled(t, 1)
	backup := dir + ".backup"
	o := open(t, folder(dir))
	check(t, o.Backup(t.Context(), backup))
	o.write(t, 1, 300) // closing would save an index file
	restored := contents(t, backup)
	check(t, errors.Join(os.Rename(dir, dir+".old"), os.Rename(backup, dir)))
	if _, err := o.Remember(t.Context(), engine.Entry{Text: "lost"}); !errors.Is(err, engine.ErrDisk) || !strings.Contains(err.Error(), "moved") {
		t.Errorf("got %v", err)
	}
	check(t, o.Close())
	if !maps.Equal(restored, contents(t, dir)) {
		t.Error("the restored store was changed")
	}
	if old := open(t, folder(dir+".old")); !old.finds(t, 299) {
		t.Error("the old store has lost a write")
	}
}

func TestNoWriteIsAcknowledgedOnceItsLogIsGone(t *testing.T) {
	skipOnWindows(t)
	for _, pattern := range []string{".", "records", "records/*.log"} {
		dir, _ := filled(t, 1)
		o := open(t, folder(dir))
		for _, path := range matching(t, dir, pattern) {
			check(t, os.RemoveAll(path))
		}
		if _, err := o.Remember(t.Context(), engine.Entry{Text: "lost"}); !errors.Is(err, engine.ErrDisk) {
			t.Errorf("without %s: %v", pattern, err)
		}
	}
}

func openBackend(t *testing.T, s storage.Store) store.Backend {
	t.Helper()
	b, err := s.Open(t.Context(), store.OpenOptions{})
	check(t, err)
	t.Cleanup(func() { _ = b.Close() })
	return b
}

// If anything here waits, the test does not end.
func TestSettingsChangeAndReadersGoOnDuringACheckOrABackup(t *testing.T) {
	for name, long := range map[string]func(context.Context, store.Backend) error{
		"check": func(ctx context.Context, b store.Backend) error { _, err := b.Check(ctx, false); return err },
		"backup": func(ctx context.Context, b store.Backend) error {
			return b.Backup(ctx, filepath.Join(t.TempDir(), "b"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			dir, _ := filled(t, 5)
			var armed atomic.Bool
			inside := make(chan struct{})
			resume := make(chan struct{})
			b := openBackend(t, store.On(errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
				if op.Kind == errorfs.OpOpen && strings.HasSuffix(op.Path, ".sst") && armed.CompareAndSwap(true, false) {
					close(inside)
					<-resume
				}
				return nil
			})), folder(dir)))
			read := func() { check(t, b.View(ctx, []string{"s"}, func(store.Reader) error { return nil })) }
			read()
			armed.Store(true)
			var running sync.WaitGroup
			running.Go(func() {
				if err := long(ctx, b); err != nil {
					t.Error(err)
				}
			})
			<-inside
			check(t, b.UpdateSettings(ctx, func(s *store.Settings) error {
				s.Tokens = map[string]store.Token{"hash": {ID: "new"}}
				return nil
			}))
			switching := make(chan struct{})
			running.Go(func() {
				err := b.UpdateSettings(ctx, func(s *store.Settings) error {
					s.Space.Generation += 2
					close(switching)
					return nil
				})
				if err != nil {
					t.Error(err)
				}
			})
			<-switching
			for range 100 {
				runtime.Gosched()
				read()
			}
			close(resume)
			running.Wait()
		})
	}
}

func TestAPanicLeavesNoLockHeld(t *testing.T) {
	dir, _ := filled(t, 1)
	conformance.SurvivesPanics(t, openBackend(t, folder(dir)))
}
