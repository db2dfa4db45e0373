package lsm

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

type quiet struct{ pebble.Logger }

func (quiet) Infof(string, ...any) {}

// written returns a folder with 200 keys in a table, and one more that spans pages in a log.
func written(t testing.TB) *folder {
	disk := vfs.NewMem()
	db, err := pebble.Open("db", &pebble.Options{FS: disk, FormatMajorVersion: Format, Logger: quiet{pebble.DefaultLogger}})
	if err != nil {
		t.Fatal(err)
	}
	for i := range 200 {
		_ = db.Set(fmt.Appendf(nil, "key%03d", i), bytes.Repeat([]byte{byte(i)}, 100), nil)
	}
	_ = db.Flush()
	_ = db.Set([]byte("long"), bytes.Repeat([]byte("x"), 3*pageSize), nil)
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	f, err := list(disk, "db")
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestASoundFolderIsReadAsPebbleWroteIt(t *testing.T) {
	f := written(t)
	s, err := OpenSalvage(t.Context(), f.disk, f.dir, Position{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	size := 0
	err = s.Each(func(e Entry) error {
		if e.Deleted || e.Doubtful {
			t.Errorf("%s is deleted or doubtful", e.Key)
		}
		size += len(e.Value)
		return nil
	})
	if err != nil || len(s.Damage) > 0 || size != 200*100+3*pageSize {
		t.Errorf("%d bytes of values: %v, %v", size, s.Damage, err)
	}
}

// The manifest's edits are also given without their checksums, so that the fuzzer reaches them.
func FuzzFiles(f *testing.F) {
	dir := written(f)
	for _, name := range dir.names {
		data, _ := dir.read(name)
		f.Add(data[:min(len(data), 4096)])
		if strings.HasPrefix(name, manifestPrefix) {
			for _, edit := range readJournal(data, 0).records {
				f.Add(edit)
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = parseManifest(data, 1)
		_ = (&manifest{tables: map[uint64]listedTable{}}).apply(data)
		if j := readJournal(data, 4); j.length > len(data) || j.unbroken > len(j.records) {
			t.Errorf("the journal claims %d bytes and %d records", j.length, j.unbroken)
		}
		end := 0
		for _, b := range findBlocks(data) {
			if b.start < end || !SoundBlock(data[b.start:b.end]) {
				t.Errorf("the block at %d overlaps another or is unsound", b.start)
			}
			end = b.end
		}
	})
}
