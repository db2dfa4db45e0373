package storage_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/index"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// opened is a store of numbered memories, each with a vector of its own.
type opened struct {
	*engine.Engine
	*engine.Scope

	mu       sync.Mutex
	warnings []string
}

func (o *opened) warn(message string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.warnings = append(o.warnings, message)
}

func open(t *testing.T, s storage.Store) *opened {
	t.Helper()
	o := &opened{}
	var err error
	o.Engine, err = engine.OpenStore(t.Context(), s, engine.Options{Model: engine.NoModel, Warn: o.warn})
	check(t, err)
	t.Cleanup(func() { _ = o.Close() })
	o.Scope, err = o.Engine.Scope("s")
	check(t, err)
	return o
}

func vector(n int) []float32 {
	rng, v := rand.New(rand.NewPCG(uint64(n), 7)), make([]float32, 32)
	for i := range v {
		v[i] = float32(rng.NormFloat64())
	}
	return v
}

func (o *opened) write(t *testing.T, from, to int) (ids []string) {
	t.Helper()
	var entries []engine.Entry
	for n := from; n < to; n++ {
		entries = append(entries, engine.Entry{Text: fmt.Sprintf("memory w%dx", n), Vector: vector(n)})
	}
	results, err := o.RememberBatch(t.Context(), entries)
	check(t, err)
	for _, r := range results {
		ids = append(ids, r.ID)
	}
	return ids
}

// finds reports whether memory n is found both by its vector and by its word.
func (o *opened) finds(t *testing.T, n int) bool {
	t.Helper()
	word, found := fmt.Sprintf("w%dx", n), 0
	for _, q := range []engine.Query{{Vector: vector(n), Mode: engine.ModeVector}, {Text: word, Mode: engine.ModeKeyword}} {
		hits, err := o.Recall(t.Context(), q)
		check(t, err)
		if len(hits) > 0 && strings.HasSuffix(hits[0].Text, word) {
			found++
		}
	}
	if found == 1 {
		t.Errorf("only one index has memory %d", n)
	}
	return found == 2
}

func (o *opened) sound(t *testing.T) {
	t.Helper()
	if problems, err := o.Check(t.Context()); len(problems) > 0 || err != nil {
		t.Errorf("check: %v, %v", problems, err)
	}
}

func onlyFile(t *testing.T, pattern string) string {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) != 1 {
		t.Fatalf("%s matches %v", pattern, paths)
	}
	return paths[0]
}

func TestSavedIndexesAreCaughtUpNotRebuilt(t *testing.T) {
	dir := t.TempDir()
	s := storage.Folder(dir, storage.Options{Index: index.HNSW(index.HNSWOptions{})})
	o := open(t, s)
	ids := o.write(t, 0, 600)
	check(t, o.Close())
	saved := onlyFile(t, filepath.Join(dir, "indexes", "*"))

	o = open(t, s)
	o.write(t, 600, 610)
	check(t, o.Forget(t.Context(), ids[5]))
	check(t, o.Close())
	o = open(t, s)
	if !o.finds(t, 0) || !o.finds(t, 609) || o.finds(t, 5) || o.warnings != nil || onlyFile(t, filepath.Join(dir, "indexes", "*")) != saved {
		t.Errorf("the changes since the save were not applied to it: %v", o.warnings)
	}
	o.sound(t)
}

func TestBadIndexFilesAreRebuilt(t *testing.T) {
	for name, spoil := range map[string]func(path string, data, older []byte) error{
		"missing":   func(path string, _, _ []byte) error { return os.Remove(path) },
		"empty":     func(path string, _, _ []byte) error { return os.WriteFile(path, nil, 0o600) },
		"cut short": func(path string, data, _ []byte) error { return os.WriteFile(path, data[:len(data)/2], 0o600) },
		"stale":     func(path string, _, older []byte) error { return os.WriteFile(path, older, 0o600) },
		"flipped": func(path string, data, _ []byte) error {
			data[len(data)/2] ^= 1
			return os.WriteFile(path, data, 0o600)
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			s, files := storage.Folder(dir, storage.Options{}), filepath.Join(dir, "indexes", "*")
			var versions [2][]byte
			for i := range versions {
				o := open(t, s)
				o.write(t, 300*i, 300*i+300)
				check(t, o.Close())
				versions[i], _ = os.ReadFile(onlyFile(t, files))
			}
			check(t, spoil(onlyFile(t, files), versions[1], versions[0]))
			o := open(t, s)
			if !o.finds(t, 1) || !o.finds(t, 599) || len(o.warnings) != 1 {
				t.Errorf("not rebuilt, or not with one warning: %v", o.warnings)
			}
			o.sound(t)
		})
	}
}

func TestADamagedTableIsReportedAndNeverReturned(t *testing.T) {
	dir := t.TempDir()
	s := storage.Folder(dir, storage.Options{})
	o := open(t, s)
	ids := o.write(t, 0, 300)
	check(t, o.Close())
	table := onlyFile(t, filepath.Join(dir, "records", "*.sst"))
	data, err := os.ReadFile(table)
	check(t, err)
	data[strings.Index(string(data), "memory w0x")] ^= 1
	check(t, os.WriteFile(table, data, 0o600))

	o = open(t, s)
	if _, err := o.Get(t.Context(), ids[0]); !errors.Is(err, engine.ErrCorrupt) {
		t.Errorf("reading the damaged record: %v", err)
	}
	if problems, err := o.Repair(t.Context()); err != nil || len(problems) == 0 || problems[0].Repaired {
		t.Errorf("repair: %v, %v", problems, err)
	}
	if !o.finds(t, 299) {
		t.Error("the sound records are not found after the repair")
	}
}

func TestFoldersThatCannotBeOpened(t *testing.T) {
	root := t.TempDir()
	at := func(name string, files map[string]string) string {
		for file, text := range files {
			check(t, os.MkdirAll(filepath.Join(root, name), 0o700))
			check(t, os.WriteFile(filepath.Join(root, name, file), []byte(text), 0o600))
		}
		return filepath.Join(root, name)
	}
	open(t, storage.Folder(at("held", nil), storage.Options{}))
	cases := map[string]error{
		at("notes", map[string]string{"a.txt": "mine"}):                        engine.ErrNoStore,
		filepath.Join(root, "notes", "a.txt"):                                  engine.ErrNoStore,
		at("foreign", map[string]string{"FORMAT": "other"}):                    engine.ErrNoStore,
		at("newer", map[string]string{"FORMAT": "memstone store, format 3\n"}): engine.ErrVersion,
		at("held", nil): engine.ErrLocked,
	}
	_ = os.Symlink(at("held", nil), at("link", nil)) // Wine claims success and makes none
	if _, err := os.Lstat(at("link", nil)); err == nil {
		cases[at("link", nil)] = engine.ErrLocked
	}
	for dir, want := range cases {
		if _, err := engine.Open(t.Context(), dir, engine.Options{}); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", dir, err, want)
		}
	}
	if _, err := engine.Open(t.Context(), at("absent", nil), engine.Options{MustExist: true}); !errors.Is(err, engine.ErrNoStore) {
		t.Error(err)
	}
	for _, path := range []string{"absent", "notes/lock", "newer/lock"} {
		if _, err := os.Stat(filepath.Join(root, path)); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a refusal left %s behind", path)
		}
	}
}

type nearlyFull struct{ vfs.FS }

func (nearlyFull) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: 1 << 20, TotalBytes: 1 << 40}, nil
}

func TestANearlyFullDiskRefusesWritesButNotErasure(t *testing.T) {
	disk, s := vfs.NewMem(), storage.Folder("store", storage.Options{})
	o := open(t, store.On(disk, s))
	ids := o.write(t, 0, 2)
	check(t, o.Close())
	o = open(t, store.On(nearlyFull{disk}, s))
	if _, err := o.Remember(t.Context(), engine.Entry{Text: "more"}); !errors.Is(err, engine.ErrDisk) || !strings.Contains(err.Error(), "full") {
		t.Errorf("got %v", err)
	}
	_, err := o.Erase(t.Context(), engine.Erasure{IDs: ids[:1]})
	if check(t, err); o.finds(t, 0) || !o.finds(t, 1) {
		t.Error("the erasure did not take exactly its memory")
	}
}

// A disk may keep a later directory entry and lose an earlier one.
func TestAPowerCutAsTheManifestIsSwitched(t *testing.T) {
	disk, s := vfs.NewCrashableMem(), storage.Folder("/store", storage.Options{})
	o := open(t, store.On(disk, s))
	o.write(t, 0, 1)
	check(t, o.Close())
	var cuts []vfs.FS
	rng := rand.New(rand.NewPCG(1, 1))
	open(t, store.On(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		for i := 0; i < 10 && op.Kind == errorfs.OpRemove && strings.Contains(op.Path, "marker.manifest"); i++ {
			cuts = append(cuts, disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: rng}))
		}
		return nil
	})), s))
	for _, cut := range cuts {
		if o := open(t, store.On(cut, s)); !o.finds(t, 0) || o.Close() != nil {
			t.Error("the memory is lost")
		}
	}
	if len(cuts) == 0 {
		t.Error("the manifest was never switched")
	}
}

func TestAFailedBackupLeavesTheStoreWorking(t *testing.T) {
	disk := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileWrite && strings.Contains(op.Path, "backup") {
			return errors.New("no space left")
		}
		return nil
	}))
	o := open(t, store.On(disk, storage.Folder("store", storage.Options{})))
	o.write(t, 0, 1)
	if err := o.Backup(t.Context(), "/backup"); !errors.Is(err, engine.ErrDisk) {
		t.Errorf("got %v", err)
	}
	if o.write(t, 1, 2); !o.finds(t, 1) {
		t.Error("the next write is not found")
	}
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no modes here")
	}
	root := t.TempDir()
	o := open(t, storage.Folder(filepath.Join(root, "store"), storage.Options{}))
	o.write(t, 0, 300)
	check(t, errors.Join(o.Backup(t.Context(), filepath.Join(root, "backup")), o.Close()))
	check(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != root && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}

// Scopes are saved, unloaded and erased from under each other's readers and writers.
func TestBusyScopesUnderATinyBudget(t *testing.T) {
	o := open(t, storage.Folder(t.TempDir(), storage.Options{MemoryBudget: 1}))
	var running sync.WaitGroup
	for w := range 4 {
		s, _ := o.Engine.Scope(fmt.Sprint("s", w%3))
		mine := &opened{Engine: o.Engine, Scope: s}
		running.Go(func() {
			for round := range 3 {
				first := 1000*w + 150*round
				ids := mine.write(t, first, first+150)
				_, err := s.Erase(t.Context(), engine.Erasure{IDs: ids[:1]})
				if err != nil || mine.finds(t, first) || !mine.finds(t, first+1) {
					t.Errorf("writer %d, round %d: %v", w, round, err)
				}
			}
		})
	}
	running.Wait()
	o.sound(t)
}

// The store remembers where a much-edited key's open versions end. One may yet come before.
func TestAnOpenVersionOlderThanAllOthersIsFound(t *testing.T) {
	o := open(t, store.On(vfs.NewMem(), folder("store")))
	put := func(e engine.Entry) engine.Result {
		e.Key = "k"
		r, err := o.Remember(t.Context(), e)
		check(t, err)
		return r
	}
	for i := range 100 {
		put(engine.Entry{Text: fmt.Sprint("version ", i), Source: engine.SourceAgent})
	}
	// No later version is trusted enough to end this one.
	old := put(engine.Entry{Text: "the user's", At: time.Now().AddDate(-1, 0, 0)})
	_, err := o.Apply(t.Context(), engine.Transaction{End: old.Conflicts[:1]})
	check(t, err)
	put(engine.Entry{Text: "again", Source: engine.SourceAgent})
	if found, err := o.Lookup(t.Context(), engine.KindFact, "k"); err != nil || found.ID != old.ID {
		t.Errorf("found %q, %v", found.Text, err)
	}
}
