package lsm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// CheckedTable is a table's file that verifies each block as it is read. Pebble would
// too, but it answers a mismatch by trying every flipped bit in turn, which takes up
// to a second for each read, and it does not say which table a failed read was in.
type CheckedTable struct {
	vfs.File
	name    string
	size    int64
	damaged func(error)
}

// Checked wraps an open table. damaged, if not nil, is told of each read that fails.
func Checked(file vfs.File, name string, damaged func(error)) (*CheckedTable, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return &CheckedTable{File: file, name: name, size: info.Size(), damaged: damaged}, nil
}

// ReadAt implements io.ReaderAt. Pebble reads one whole block at a time, or the footer.
func (t *CheckedTable) ReadAt(p []byte, offset int64) (int, error) {
	n, err := t.File.ReadAt(p, offset)
	footer := offset+int64(len(p)) == t.size
	switch {
	case n < len(p):
		err = tableError(fmt.Sprintf("the table %s cannot be read at byte %d (%v)", t.name, offset, err))
	case !footer && !SoundBlock(p):
		err = tableError(fmt.Sprintf("the table %s fails its checksum at byte %d", t.name, offset))
	default:
		return n, nil
	}
	if t.damaged != nil {
		t.damaged(err)
	}
	return 0, err
}

// tableError is damage that Pebble recognizes as such.
type tableError string

func (e tableError) Error() string { return string(e) }
func (tableError) Unwrap() error   { return pebble.ErrCorruption }

// Plain returns an error about a table without what Pebble has wrapped around it.
func Plain(err error) error {
	if plain, ok := errors.AsType[tableError](err); ok {
		return plain
	}
	if info := pebble.ExtractDataCorruptionInfo(err); info != nil {
		return tableError(fmt.Sprintf("the table %s cannot be read", vfs.Default.PathBase(info.Path)))
	}
	return err
}

// Verify reads every block of a table. Damage satisfies pebble.IsCorruptionError.
func Verify(disk vfs.FS, path string) error {
	file, err := disk.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	name := disk.PathBase(path)
	table, err := openTable(file, name)
	if err == nil {
		defer table.Close()
		err = table.ValidateBlockChecksums()
	}
	if err == nil {
		return nil
	}
	if plain, ok := errors.AsType[tableError](err); ok {
		return plain
	}
	return tableError(fmt.Sprintf("the table %s cannot be read", name))
}

// borrowed is a file that its borrower cannot close.
type borrowed struct{ vfs.File }

func (borrowed) Close() error { return nil }

func openTable(file vfs.File, name string) (*sstable.Reader, error) {
	checked, err := Checked(borrowed{file}, name, nil)
	if err != nil {
		return nil, err
	}
	readable, err := sstable.NewSimpleReadable(checked)
	if err != nil {
		return nil, err
	}
	return sstable.NewReader(context.Background(), readable, sstable.ReaderOptions{KeySchemas: sstable.MakeKeySchemas(&keySchema)})
}

// span is the keys from start up to, and not including, end, as far as they were
// written before a sequence number. A nil end is past every key.
type span struct {
	start, end []byte
	before     uint64
}

func (s span) holds(key []byte) bool {
	return bytes.Compare(s.start, key) <= 0 && (s.end == nil || bytes.Compare(key, s.end) < 0)
}

func (s span) covers(e Entry) bool { return e.Sequence < s.before && s.holds(e.Key) }

// deletedSpans returns the ranges of keys that a table deletes.
func deletedSpans(table *sstable.Reader) ([]span, error) {
	it, err := table.NewRawRangeDelIter(context.Background(), sstable.NoFragmentTransforms, sstable.NoReadEnv)
	if err != nil || it == nil {
		return nil, err
	}
	defer it.Close()
	var spans []span
	s, err := it.First()
	for ; s != nil; s, err = it.Next() {
		spans = append(spans, span{bytes.Clone(s.Start), bytes.Clone(s.End), uint64(s.LargestSeqNum())})
	}
	return spans, err
}

// endOfData returns the offset at which a table's index says that its data blocks end.
func endOfData(table *sstable.Reader) (int, error) {
	layout, err := table.Layout()
	if err != nil || len(layout.Data) == 0 {
		return 0, err
	}
	last := layout.Data[len(layout.Data)-1]
	return int(last.Offset+last.Length) + trailerSize, nil
}

// readBlock reads a block that was sound a moment ago.
func readBlock(file io.ReaderAt, b dataBlock) ([]Entry, error) {
	block := make([]byte, b.end-b.start)
	if n, err := file.ReadAt(block, int64(b.start)); n < len(block) {
		return nil, err
	}
	entries := decodeBlock(block)
	if len(entries) == 0 {
		return nil, errors.New("it changed while it was being read")
	}
	return entries, nil
}
