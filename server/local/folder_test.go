//go:build unix

package local

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage"
)

func note(t *testing.T, s *engine.Scope, text string) {
	t.Helper()
	if _, err := s.Remember(t.Context(), engine.Entry{Kind: engine.KindMessage, Text: text}); err != nil {
		t.Fatal(err)
	}
}

func TestAllFollowARestoredBackup(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	e, owner := open(t, dir)
	_, client := open(t, dir)
	note(t, owner, "backed up")
	if err := e.Backup(t.Context(), dir+".backup"); err != nil {
		t.Fatal(err)
	}
	note(t, client, "only in the old store")
	if err := errors.Join(os.Rename(dir, dir+".old"), os.Rename(dir+".backup", dir)); err != nil {
		t.Fatal(err)
	}
	note(t, client, "one")
	note(t, owner, "two")
	_, old := open(t, dir+".old")
	if count(t, owner) != 3 || count(t, client) != 3 || count(t, old) != 2 {
		t.Errorf("the owner sees %d, the client %d, and the old store has %d", count(t, owner), count(t, client), count(t, old))
	}
}

func TestAWriteAfterTheStoreIsRemovedIsKept(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	e, s := open(t, dir)
	note(t, s, "removed")
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	note(t, s, "kept")
	if err := e.Close(); err != nil {
		t.Fatal(err)
	}
	if _, s := open(t, dir); count(t, s) != 1 {
		t.Errorf("the new store holds %d memories", count(t, s))
	}
}

type fillable struct {
	vfs.FS
	full atomic.Bool
}

func (f *fillable) GetDiskUsage(path string) (vfs.DiskUsage, error) {
	if f.full.Load() {
		return vfs.DiskUsage{TotalBytes: 1 << 30}, nil
	}
	return f.FS.GetDiskUsage(path)
}

func (f *fillable) Unwrap() vfs.FS { return f.FS }

func TestReadersShareAFullDiskAndWriteOnceItHasRoom(t *testing.T) {
	dir := t.TempDir()
	e, s := open(t, dir)
	note(t, s, "before")
	if err := e.Close(); err != nil {
		t.Fatal(err)
	}
	disk := &fillable{FS: vfs.Default}
	disk.full.Store(true)
	var scopes []*engine.Scope
	for range 2 {
		e, err := join(t.Context(), dir, store.On(disk, storage.Folder(dir, storage.Options{})), engine.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer e.Close()
		s, _ := e.Scope("s")
		if _, err := s.Remember(t.Context(), engine.Entry{Text: "refused"}); !errors.Is(err, engine.ErrDisk) || count(t, s) != 1 {
			t.Fatalf("got %v", err)
		}
		scopes = append(scopes, s)
	}
	disk.full.Store(false)
	note(t, scopes[0], "after")
	note(t, scopes[1], "and after")
	if n := count(t, scopes[0]); n != 3 {
		t.Errorf("the store holds %d memories", n)
	}
}

func TestRootLeavesEveryFileToTheStoresUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	const user = 12345
	root := t.TempDir()
	dir := filepath.Join(root, "store")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.Chown(dir, user, user)); err != nil {
		t.Fatal(err)
	}
	allTheUsers := func() {
		_ = filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
			if err == nil && path != root && info.Sys().(*syscall.Stat_t).Uid != user {
				t.Errorf("%s is root's", path)
			}
			return nil
		})
	}
	e, s := open(t, dir)
	entries := make([]engine.Entry, 300) // enough for an index file
	for i := range entries {
		entries[i] = engine.Entry{Kind: engine.KindMessage, Text: time.Duration(i).String()}
	}
	if _, err := s.RememberBatch(t.Context(), entries); err != nil {
		t.Fatal(err)
	}
	allTheUsers()
	if err := errors.Join(e.Backup(t.Context(), filepath.Join(root, "backup")), e.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := storage.Rescue(t.Context(), dir, filepath.Join(root, "rescued")); err != nil {
		t.Fatal(err)
	}
	allTheUsers()
}
