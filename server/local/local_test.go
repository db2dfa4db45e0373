package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/rpc"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/internal/testkit/conformance"
	"github.com/memstone/memstone/storage"
)

func open(t *testing.T, dir string) (*engine.Engine, *engine.Scope) {
	t.Helper()
	e, err := Open(t.Context(), dir, engine.Options{Model: engine.NoModel})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	s, err := e.Scope("s")
	if err != nil {
		t.Fatal(err)
	}
	return e, s
}

func count(t *testing.T, s *engine.Scope) int {
	t.Helper()
	counts, err := s.Count(t.Context(), engine.Filter{})
	if err != nil {
		t.Fatal(err)
	}
	return counts.Total
}

func TestConformanceThroughTheSocket(t *testing.T) {
	conformance.Run(t, func(t *testing.T) conformance.Open {
		dir := t.TempDir()
		open(t, dir)
		return func(o engine.Options) (*engine.Engine, error) { return Open(t.Context(), dir, o) }
	})
}

func TestWritersOutliveEachOwner(t *testing.T) {
	const writers, writes = 5, 40
	dir := t.TempDir()
	var running sync.WaitGroup
	for w := range writers {
		e, s := open(t, dir)
		running.Go(func() {
			// The earlier a writer opened the store, the sooner it leaves.
			for i := range writes * (w + 1) {
				if _, err := s.Remember(t.Context(), engine.Entry{Kind: engine.KindMessage, Text: fmt.Sprint(w, i)}); err != nil {
					t.Error(err)
				}
			}
			if err := e.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if _, s := open(t, dir); count(t, s) != writes*writers*(writers+1)/2 {
		t.Errorf("the store holds %d messages", count(t, s))
	}
}

// twice delivers every request again, as a caller does when the owner dies before replying.
type twice struct{ rpc.Link }

func (twice) Local() rpc.Handler { return nil }

func (l twice) Handle(ctx context.Context, req rpc.Request) (json.RawMessage, error) {
	if _, err := l.Link.Handle(ctx, req); err != nil {
		return nil, err
	}
	req.Retry = true
	return l.Link.Handle(ctx, req)
}

func TestARetriedWriteIsAppliedOnce(t *testing.T) {
	ctx, o := t.Context(), engine.Options{Model: engine.NoModel}
	e, err := engine.OpenStore(ctx, rpc.Shared{Join: func(ctx context.Context, open rpc.Own) (rpc.Link, error) {
		owned, err := open(ctx, storage.Folder(t.TempDir(), o.Storage))
		return twice{owned}, err
	}}, o)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	s, _ := e.Scope("s")
	results, err := s.RememberBatch(ctx, []engine.Entry{{Kind: engine.KindMessage, Text: "hello"}, {Key: "k", Text: "a"}, {Key: "k", Text: "b"}})
	if err != nil || results[2].Action != engine.Superseded || count(t, s) != 3 {
		t.Fatalf("got %+v, %v and %d records", results, err, count(t, s))
	}
	if receipt, err := s.Erase(ctx, engine.Erasure{IDs: []string{results[2].ID}}); err != nil || receipt.Count != 2 {
		t.Errorf("got %+v, %v", receipt, err)
	}
}

func TestAllGoOnOnceAFailedDiskIsMended(t *testing.T) {
	for _, first := range []string{"the owner", "another process"} {
		t.Run(first+" calls first", func(t *testing.T) {
			var failing atomic.Bool
			dir := t.TempDir()
			disk := errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
				if failing.Load() && op.Kind == errorfs.OpFileWrite {
					return errors.New("no space left")
				}
				return nil
			}))
			var scopes []*engine.Scope
			for range 2 {
				e, err := join(t.Context(), dir, store.On(disk, storage.Folder(dir, storage.Options{})), engine.Options{Model: engine.NoModel})
				if err != nil {
					t.Fatal(err)
				}
				defer e.Close()
				s, _ := e.Scope("s")
				scopes = append(scopes, s)
			}
			if first != "the owner" {
				scopes[0], scopes[1] = scopes[1], scopes[0]
			}
			write := func(s *engine.Scope, text string) error {
				_, err := s.Remember(t.Context(), engine.Entry{Text: text})
				return err
			}
			if err := write(scopes[0], "before"); err != nil {
				t.Fatal(err)
			}
			failing.Store(true)
			for i := range 6 {
				if err := write(scopes[i%2], "during"); !errors.Is(err, engine.ErrDisk) {
					t.Fatalf("write %d on a failing disk gave %v", i, err)
				}
				time.Sleep(pollEvery)
			}
			failing.Store(false)
			for i, s := range scopes {
				if err := write(s, fmt.Sprint("after ", i)); err != nil {
					t.Fatal(err)
				}
			}
			if n := count(t, scopes[0]); n != 3 {
				t.Errorf("the store holds %d facts, not 3", n)
			}
		})
	}
}

func TestAwkwardPaths(t *testing.T) {
	root := t.TempDir()
	long, link := filepath.Join(root, strings.Repeat("long name ", 20)+"end"), filepath.Join(root, "link")
	_, first := open(t, long)
	if err := os.Symlink(long, link); err != nil {
		t.Skip(err)
	}
	_, second := open(t, link)
	if _, err := second.Remember(t.Context(), engine.Entry{Text: "shared"}); err != nil || count(t, first) != 1 {
		t.Fatalf("the write did not reach the owner: %v", err)
	}
	a, err := readAddress(long)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{a.Socket, filepath.Dir(a.Socket), long, filepath.Join(long, addressFile)} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others: %v, %v", path, info.Mode(), err)
		}
	}
}

func rewriteAddress(t *testing.T, dir string, change func(*address)) {
	t.Helper()
	a, err := readAddress(dir)
	change(&a)
	data, _ := json.Marshal(a)
	if err = errors.Join(err, os.WriteFile(filepath.Join(dir, addressFile), data, 0o600)); err != nil {
		t.Fatal(err)
	}
}

// Windows lets nobody replace or remove a file that another process is reading.
func TestAnOwnerPublishesWhileTheOldAddressIsOpen(t *testing.T) {
	dir := t.TempDir()
	first, _ := open(t, dir)
	polled, err := os.Open(filepath.Join(dir, addressFile))
	if err != nil {
		t.Fatal(err)
	}
	defer polled.Close()
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	if err := publish(dir, address{PID: 7, Socket: "s"}); err != nil {
		t.Fatal(err)
	}
	if a, err := readAddress(dir); err != nil || a.PID != 7 {
		t.Errorf("got %+v, %v", a, err)
	}
}

func BenchmarkACallThroughTheSocket(b *testing.B) {
	dir := b.TempDir()
	var e *engine.Engine
	for range 2 {
		var err error
		if e, err = Open(b.Context(), dir, engine.Options{Model: engine.NoModel}); err != nil {
			b.Fatal(err)
		}
		defer e.Close()
	}
	for b.Loop() {
		if _, err := e.Tokens(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}

func TestOwnersThatCannotBeUsed(t *testing.T) {
	dir := t.TempDir()
	e, _ := open(t, dir)
	rewriteAddress(t, dir, func(a *address) { a.Protocol++ })
	if _, err := Open(t.Context(), dir, engine.Options{}); !errors.Is(err, engine.ErrVersion) || !strings.Contains(err.Error(), fmt.Sprint(os.Getpid())) {
		t.Errorf("an owner of another version: %v", err)
	}
	rewriteAddress(t, dir, func(a *address) { a.Protocol, a.Token = rpc.Protocol, "guess" })
	if _, err := Open(t.Context(), dir, engine.Options{}); err == nil {
		t.Error("a wrong token was let in")
	}
	if err := e.Close(); err != nil {
		t.Fatal(err)
	}
	alone, err := engine.Open(t.Context(), dir, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer alone.Close()
	if _, err := Open(t.Context(), dir, engine.Options{}); !errors.Is(err, engine.ErrLocked) {
		t.Errorf("a stale address and a program that does not share: %v", err)
	}
}
