package storage_test

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage"
)

func folder(dir string) storage.Store { return storage.Folder(dir, storage.Options{}) }

// filled makes a closed store whose scope "s" holds the memories from 0 up to n.
func filled(t *testing.T, n int) (dir string, ids []string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "store")
	o := open(t, folder(dir))
	ids = o.write(t, 0, n)
	check(t, o.Close())
	return dir, ids
}

// contents reads every file of a store but its locks.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.EqualFold(entry.Name(), "lock") {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		all[path] = string(data)
		return err
	}))
	return all
}

func plant(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for path, data := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, path), []byte(data), 0o600))
	}
	return dir
}

func matching(t *testing.T, dir, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, pattern))
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return paths
}

func edit(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, change(data), 0o600))
}

// flipAt changes a byte of the file that holds a text, and returns the file's name.
func flipAt(t *testing.T, dir, pattern, text string) string {
	t.Helper()
	for _, path := range matching(t, dir, pattern) {
		data, err := os.ReadFile(path)
		check(t, err)
		if i := bytes.Index(data, []byte(text)); i >= 0 {
			data[i] ^= 1
			check(t, os.WriteFile(path, data, 0o600))
			return filepath.Base(path)
		}
	}
	t.Fatalf("no file holds %q", text)
	return ""
}

func (o *opened) in(t *testing.T, name string) *opened {
	t.Helper()
	scope, err := o.Engine.Scope(name)
	check(t, err)
	return &opened{Engine: o.Engine, Scope: scope}
}

func (o *opened) total(t *testing.T) int {
	t.Helper()
	counts, err := o.Count(t.Context(), engine.Filter{})
	check(t, err)
	return counts.Total
}

func TestADamagedTableStopsNeitherOtherScopesNorAnErasure(t *testing.T) {
	dir, _ := filled(t, 300)
	table := flipAt(t, dir, "records/*.sst", "memory w0x")
	var tablesMade atomic.Int64
	disk := errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpCreate && strings.HasSuffix(op.Path, ".sst") {
			tablesMade.Add(1)
		}
		return nil
	}))
	o := open(t, store.On(disk, folder(dir))).in(t, "b")
	ids := o.write(t, 1000, 1003)
	_, err := o.Erase(t.Context(), engine.Erasure{IDs: ids[:1]})
	if !errors.Is(err, engine.ErrCorrupt) || !strings.Contains(err.Error(), table) || !strings.Contains(err.Error(), "may remain") {
		t.Errorf("the erasure says %v", err)
	}
	check(t, o.Close())

	// Far more sessions than Pebble would allow tables to gather before it stalled writes.
	const sessions = 30
	for i := range sessions {
		root := open(t, store.On(disk, folder(dir)))
		b := root.in(t, "b")
		b.write(t, 2000+i, 2001+i)
		if b.finds(t, 1000) || !b.finds(t, 1001) || !b.finds(t, 2000+i) {
			t.Fatal("the other scope does not work")
		}
		check(t, root.Close())
		if !strings.Contains(strings.Join(root.warnings, " "), table) {
			t.Fatalf("the damage is not named: %v", root.warnings)
		}
	}
	if made := tablesMade.Load(); made > sessions+5 {
		t.Errorf("%d tables were written", made)
	}
	o = open(t, folder(dir))
	if err := o.Backup(t.Context(), filepath.Join(t.TempDir(), "backup")); !errors.Is(err, engine.ErrCorrupt) {
		t.Errorf("the backup of a damaged store gave %v", err)
	}

	rescued := filepath.Join(t.TempDir(), "rescued")
	_, err = storage.Rescue(t.Context(), dir, rescued)
	check(t, err)
	after := open(t, folder(rescued)).in(t, "b")
	if after.finds(t, 1000) || after.total(t) != 2+sessions {
		t.Error("the rescue does not hold exactly what was not erased")
	}
	after.sound(t)
}

func TestFilesThatHoldNothingCanBeLost(t *testing.T) {
	original, _ := filled(t, 20)
	for _, pattern := range []string{"records/marker.manifest.*", "records/marker.format*", "records/marker.*", "records/OPTIONS-*", "records/*.log", "SEAL"} {
		for _, garble := range []bool{false, true} {
			dir := plant(t, contents(t, original))
			for _, path := range matching(t, dir, pattern) {
				if garble {
					check(t, os.WriteFile(path, []byte("[Version]\n?? garbled"), 0o600))
				} else {
					check(t, os.Remove(path))
				}
			}
			o := open(t, folder(dir))
			if o.write(t, 20, 21); o.total(t) != 21 {
				t.Errorf("without %s the store holds %d memories", pattern, o.total(t))
			}
			o.sound(t)
			check(t, o.Close())
		}
	}
}

func TestAFolderWithDataIsNeverTakenForNew(t *testing.T) {
	original, _ := filled(t, 20)
	o := open(t, folder(original))
	o.write(t, 20, 30)
	check(t, o.Close())
	remove := func(patterns ...string) func(string) {
		return func(dir string) {
			for _, pattern := range patterns {
				for _, path := range matching(t, dir, pattern) {
					check(t, os.RemoveAll(path))
				}
			}
		}
	}
	cutManifest := func(dir string) {
		edit(t, slices.Max(matching(t, dir, "records/MANIFEST-*")), func(data []byte) []byte { return data[:len(data)-5] })
	}
	for name, c := range map[string]struct {
		harm    func(dir string)
		rescued int
	}{
		"no manifest":              {remove("records/MANIFEST-*"), 30},
		"only tables":              {remove("records/MANIFEST-*", "records/marker.*", "records/*.log", "SEAL"), 30},
		"no format file":           {remove("FORMAT"), 30},
		"no tables":                {remove("records/*.sst"), 0},
		"no records":               {remove("records"), 0},
		"a cut manifest":           {cutManifest, 30},
		"a cut manifest, unsealed": {func(dir string) { cutManifest(dir); remove("SEAL")(dir) }, 30},
	} {
		t.Run(name, func(t *testing.T) {
			dir := plant(t, contents(t, original))
			c.harm(dir)
			before := contents(t, dir)
			if _, err := engine.Open(t.Context(), dir, engine.Options{Model: engine.NoModel}); !errors.Is(err, engine.ErrCorrupt) {
				t.Errorf("opening gave %v", err)
			}
			report, err := storage.Rescue(t.Context(), dir, filepath.Join(t.TempDir(), "rescued"))
			if err != nil || report.Records != c.rescued || len(report.Damage) == 0 {
				t.Errorf("the rescue gave %+v, %v", report, err)
			}
			if !maps.Equal(before, contents(t, dir)) {
				t.Error("the damaged store was changed")
			}
		})
	}
}

func TestAHoleInTheLogOfAKilledProcessIsNotTakenForItsEnd(t *testing.T) {
	original, _ := filled(t, 1) // only a store's later logs say how far they were synced
	o := open(t, folder(original))
	for n := 1; n < 10; n++ {
		o.write(t, n, n+1)
	}
	dir := plant(t, contents(t, original))
	flipAt(t, dir, "records/*.log", "memory w3x")
	if _, err := engine.Open(t.Context(), dir, engine.Options{}); !errors.Is(err, engine.ErrCorrupt) {
		t.Errorf("opening gave %v", err)
	}
	rescued := filepath.Join(t.TempDir(), "rescued")
	report, err := storage.Rescue(t.Context(), dir, rescued)
	if err != nil || report.Records != 9 || report.Missing != 1 {
		t.Errorf("the rescue gave %+v, %v", report, err)
	}
	if o := open(t, folder(rescued)); o.finds(t, 3) || !o.finds(t, 4) || !o.finds(t, 9) {
		t.Error("the writes after the hole are not there")
	}
}

func TestARescueNamesWhatIsMissing(t *testing.T) {
	dir, ids := filled(t, 600)
	o := open(t, folder(dir))
	_, err := o.Erase(t.Context(), engine.Erasure{IDs: ids[599:]})
	check(t, errors.Join(err, o.Close()))
	// Two blocks of records and the index are lost, and so is the list of tables.
	table := slices.MaxFunc(matching(t, dir, "records/*.sst"), func(a, b string) int { return int(size(t, a) - size(t, b)) })
	edit(t, table, func(data []byte) []byte {
		first := bytes.Index(data, []byte("memory w0x"))
		data[first] ^= 1
		data[first+10000] ^= 1
		return data[:len(data)-100]
	})
	for _, path := range matching(t, dir, "records/MANIFEST-*") {
		check(t, os.Remove(path))
	}
	rescued := filepath.Join(t.TempDir(), "rescued")
	report, err := storage.Rescue(t.Context(), dir, rescued)
	check(t, err)
	if report.Missing == 0 || report.Missing > 150 || report.Records+report.Missing != 599 {
		t.Fatalf("%d records and %d missing", report.Records, report.Missing)
	}
	missing := report.Scopes[0].MissingIDs
	o = open(t, folder(rescued)).in(t, report.Scopes[0].Path)
	for i, id := range ids {
		_, err := o.Get(t.Context(), id)
		if absent := slices.Contains(missing, id) || i == 599; absent != errors.Is(err, engine.ErrNotFound) {
			t.Errorf("memory %d: %v", i, err)
		}
	}
	o.sound(t)
}

func size(t *testing.T, path string) int64 {
	info, err := os.Stat(path)
	check(t, err)
	return info.Size()
}

func TestARescueRefusesWhatWouldDoHarm(t *testing.T) {
	dir, _ := filled(t, 1)
	other, _ := filled(t, 1)
	newer := plant(t, map[string]string{"FORMAT": "memstone store, format 3\n"})
	fresh := filepath.Join(t.TempDir(), "new")
	for _, c := range []struct {
		from, to string
		want     error
	}{
		{dir, filepath.Join(dir, "records", "inside"), engine.ErrInvalid},
		{dir, other, engine.ErrInvalid},
		{t.TempDir(), fresh, engine.ErrNoStore},
		{newer, fresh, engine.ErrVersion},
	} {
		if _, err := storage.Rescue(t.Context(), c.from, c.to); !errors.Is(err, c.want) {
			t.Errorf("from %s to %s: got %v, want %v", c.from, c.to, err, c.want)
		}
	}
	if open(t, folder(other)).total(t) != 1 {
		t.Error("a refusal emptied the folder that it refused")
	}
}

func TestABackupSharesNoLaterDamage(t *testing.T) {
	dir, _ := filled(t, 20)
	backup := filepath.Join(t.TempDir(), "backup")
	o := open(t, folder(dir))
	check(t, errors.Join(o.Backup(t.Context(), backup), o.Close()))
	flipAt(t, dir, "records/*.sst", "memory w0x")
	open(t, folder(backup)).sound(t)
}
