package engine_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/klauspost/compress/zstd"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/internal/testkit/testenv"
	"github.com/memstone/memstone/storage"
)

// marker stems to itself, and shares no prefix with its neighbours in any sorted list.
const marker = "zqxjkvw"

// contents returns a file as it is, and for a table, each entry out of its compressed block.
func contents(t *testing.T, path string) [][]byte {
	raw, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	check(t, err)
	parts := [][]byte{raw}
	if !strings.HasSuffix(path, ".sst") {
		return parts
	}
	readable, err := sstable.NewSimpleReadable(vfs.NewMemFile(raw))
	check(t, err)
	table, err := sstable.NewReader(t.Context(), readable, sstable.ReaderOptions{})
	if err != nil {
		return parts // a compaction is still writing it
	}
	defer table.Close()
	it, err := table.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	check(t, err)
	defer it.Close()
	for kv := it.First(); kv != nil; kv = it.Next() {
		value, _, err := kv.Value(nil)
		check(t, err)
		parts = append(parts, slices.Concat(kv.K.UserKey, value))
	}
	return parts
}

// holds looks in data, and in every zstd frame inside it.
func holds(data, secret []byte) bool {
	for rest, magic := data, []byte{0x28, 0xb5, 0x2f, 0xfd}; bytes.Contains(rest, magic); rest = rest[1:] {
		rest = rest[bytes.Index(rest, magic):]
		frame, _ := zstd.NewReader(bytes.NewReader(rest), zstd.WithDecoderConcurrency(1))
		plain, _ := io.ReadAll(frame) // what follows the frame is not zstd
		if frame.Close(); bytes.Contains(plain, secret) {
			return true
		}
	}
	return bytes.Contains(data, secret)
}

// traces names the kinds of file in a store that hold a secret.
func traces(t *testing.T, dir string, secret []byte) (found []string) {
	check(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && d.Name() != "LOCK" &&
			slices.ContainsFunc(contents(t, path), func(part []byte) bool { return holds(part, secret) }) {
			found = append(found, filepath.Ext(path))
		}
		return err
	}))
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

// faulty is a backend with some of its erasing taken out.
type faulty struct {
	store.Backend
	opener        store.Opener
	noPurge, fail bool
}

func (f *faulty) Open(ctx context.Context, o store.OpenOptions) (_ store.Backend, err error) {
	f.Backend, err = f.opener.Open(ctx, o)
	return f, err
}

func (f *faulty) Purge(ctx context.Context) error {
	if f.noPurge {
		return nil
	}
	return f.Backend.Purge(ctx)
}

func (f *faulty) DropScope(ctx context.Context, scope string) error {
	if f.fail {
		return errors.New("cut short")
	}
	return f.Backend.DropScope(ctx, scope)
}

// secrets is a store whose scope holds the marker in every field, in its tables, its log
// and its saved indexes.
type secrets struct {
	dir    string
	e      *engine.Engine
	scope  *engine.Scope
	ids    []string
	vector []byte
	now    time.Time
}

func plantSecrets(t *testing.T, path string, backend *faulty) *secrets {
	s := &secrets{dir: t.TempDir(), now: time.Now()}
	backend.opener = storage.Folder(s.dir, storage.Options{})
	reopen := func() {
		var err error
		s.e, err = engine.OpenStore(t.Context(), backend, engine.Options{Embedder: &testenv.Embedder{}, DisableJudge: true, Clock: func() time.Time { return s.now }})
		check(t, err)
		s.scope = scopeOf(t, s.e, path)
	}
	plant := func(text string) {
		r, err := s.scope.Remember(t.Context(), engine.Entry{
			Text: text, Key: marker + text[:1], Tags: []string{"secret", marker}, Speaker: marker, Session: marker, TTL: time.Hour,
			Meta: map[string]engine.Value{marker: engine.String(marker)}, Payload: []byte(marker), Vector: append(make([]float32, 60), 0.1, 0.7, -0.5, 0.5),
		})
		check(t, err)
		s.ids = append(s.ids, r.ID)
	}
	reopen()
	fill(t, s.scope, 400)
	fill(t, scopeOf(t, s.e, "other"), 10)
	plant("a short " + marker)
	plant("b " + strings.Repeat("long enough to be compressed "+marker+" ", 50))
	check(t, s.e.Close())
	reopen()
	plant("a newer " + marker)
	for _, x := range []float32{0.1, 0.7, -0.5, 0.5} {
		s.vector = binary.LittleEndian.AppendUint32(s.vector, math.Float32bits(x))
	}
	t.Cleanup(func() { check(t, s.e.Close()) })
	if found := traces(t, s.dir, []byte(marker)); !slices.Equal(found, []string{".idx", ".log", ".sst"}) || traces(t, s.dir, s.vector) == nil {
		t.Fatalf("before erasing, the scan finds the marker only in %v", found)
	}
	return s
}

func (s *secrets) left(t *testing.T) []string {
	return append(traces(t, s.dir, []byte(marker)), traces(t, s.dir, s.vector)...)
}

func TestErasureLeavesNoTrace(t *testing.T) {
	ways := map[string]func(*secrets) error{
		"ids": func(s *secrets) error { return erase(s.scope, engine.Erasure{IDs: s.ids[1:]}) },
		"filter": func(s *secrets) error {
			return erase(s.scope, engine.Erasure{Filter: &engine.Filter{Tags: []string{"secret"}}})
		},
		marker: func(s *secrets) error { return erase(s.scope, engine.Erasure{All: true}) },
		"expiry": func(s *secrets) error {
			s.now = s.now.Add(time.Hour)
			_, err := s.e.Sweep(context.Background())
			return err
		},
	}
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			s := plantSecrets(t, name, &faulty{})
			check(t, way(s))
			if found := s.left(t); found != nil {
				t.Errorf("traces remain in %v", found)
			}
			if n := total(t, scopeOf(t, s.e, "other")); n != 10 {
				t.Errorf("the other scope has %d memories", n)
			}
		})
	}
}

func TestTheScanFailsWhenEraseOnlyDeletes(t *testing.T) {
	s := plantSecrets(t, "s", &faulty{noPurge: true})
	check(t, erase(s.scope, engine.Erasure{IDs: s.ids}))
	if found := traces(t, s.dir, []byte(marker)); len(found) != 3 {
		t.Errorf("without the purge, the marker is only in %v", found)
	}
}

func TestAnErasureCutShortIsFinishedAtOpen(t *testing.T) {
	s := plantSecrets(t, marker, &faulty{fail: true})
	if erase(s.scope, engine.Erasure{All: true}) == nil {
		t.Fatal("the erasure was meant to fail")
	}
	check(t, s.e.Close())
	openDir(t, s.dir, engine.Options{})
	if found := s.left(t); found != nil {
		t.Errorf("traces remain in %v", found)
	}
}

func TestTheLogErasesARestoredBackup(t *testing.T) {
	ctx, backup := t.Context(), filepath.Join(t.TempDir(), "backup")
	e := openDir(t, t.TempDir(), engine.Options{Model: engine.NoModel})
	docs, named := scopeOf(t, e, "docs"), scopeOf(t, e, marker)
	putDocument := func(version int) {
		_, err := docs.PutDocument(ctx, engine.Document{ID: "/" + marker}, func(yield func(engine.Entry, error) bool) {
			yield(engine.Entry{Text: fmt.Sprint(marker, " ", version)}, nil)
		})
		check(t, err)
	}
	putDocument(1)
	fill(t, docs, 3)
	fill(t, named, 3)
	check(t, e.Backup(ctx, backup))
	putDocument(2)
	check(t, erase(docs, engine.Erasure{Documents: []string{"/" + marker}}))
	check(t, erase(named, engine.Erasure{All: true}))
	var log bytes.Buffer
	check(t, e.WriteErasures(ctx, &log))
	if strings.Contains(log.String(), marker) || traces(t, backup, []byte(marker)) == nil {
		t.Fatalf("the log must hold no text, and the backup all of it:\n%s", &log)
	}

	restored := openDir(t, backup, engine.Options{})
	for _, want := range []int{5, 0} {
		if n, err := restored.ReplayErasures(ctx, bytes.NewReader(log.Bytes())); n != want || err != nil {
			t.Errorf("erased %d, %v; want %d", n, err, want)
		}
	}
	if found := traces(t, backup, []byte(marker)); found != nil || total(t, scopeOf(t, restored, "docs")) != 3 {
		t.Errorf("traces remain in %v, or too much went", found)
	}
}
