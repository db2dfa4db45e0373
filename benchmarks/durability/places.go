package durability

import (
	"bytes"
	"context"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/sstable/colblk"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/internal/record"
)

// place is a stretch of a file.
type place struct {
	path       string
	start, end int
}

func (p place) overlaps(other place) bool {
	return p.path == other.path && p.start < other.end && other.start < p.end
}

// locateRecords finds the blocks that hold a version of each record. It uses Pebble's
// own reader on sound files, so it shares nothing with the rescue that it judges.
func locateRecords(all files) (map[string][]place, error) {
	places := map[string][]place{}
	for path, content := range all {
		if !strings.HasSuffix(path, ".sst") {
			continue
		}
		if err := locateInTable(path, content, places); err != nil {
			return nil, err
		}
	}
	return places, nil
}

// watchedFile remembers the last read, which during a scan is that of the current data block.
type watchedFile struct {
	vfs.File
	last place
}

func (w *watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	w.last.start = int(offset)
	w.last.end = int(offset) + len(p)
	return w.File.ReadAt(p, offset)
}

func locateInTable(path string, content []byte, places map[string][]place) error {
	file := &watchedFile{File: vfs.NewMemFile(bytes.Clone(content)), last: place{path: path}}
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return err
	}
	schema := colblk.DefaultKeySchema(pebble.DefaultComparer, 16)
	table, err := sstable.NewReader(context.Background(), readable, sstable.ReaderOptions{KeySchemas: sstable.MakeKeySchemas(&schema)})
	if err != nil {
		return err
	}
	defer table.Close()
	rows, err := table.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	if err != nil {
		return err
	}
	for row := rows.First(); row != nil; row = rows.Next() {
		if r, err := record.Decode(row.InPlaceValue()); err == nil {
			places[r.ID.String()] = append(places[r.ID.String()], file.last)
		}
	}
	return rows.Close()
}
