// Package lsm reads Pebble's files without Pebble, and never writes.
//
// Pebble takes a manifest or a log that ends early for the trace of a crash, and
// then deletes every file that it no longer knows. So a folder is surveyed here
// before Pebble may open it. What Pebble cannot open at all is salvaged here.
//
// The package knows the one format that package storage pins: columnar tables with
// Snappy and CRC-32C, and no virtual tables, range keys, merges or blob files.
package lsm

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Format is the version of Pebble's files. It is pinned, since Pebble upgrades a
// store irreversibly. It predates blob files, which compaction would not purge.
const Format = pebble.FormatTableFormatV6

// A marker is an empty file named "marker.KIND.ITERATION.VALUE". Of each kind, the
// one with the highest iteration counts.
const (
	manifestMarker = "manifest"
	formatMarker   = "format-version"
	manifestPrefix = "MANIFEST-"
)

// TableName returns the name of a table's file.
func TableName(number uint64) string { return fmt.Sprintf("%06d.sst", number) }

func logName(number uint64) string      { return fmt.Sprintf("%06d.log", number) }
func manifestName(number uint64) string { return fmt.Sprintf("%s%06d", manifestPrefix, number) }

// folder is Pebble's folder as it was listed.
type folder struct {
	disk  vfs.FS
	dir   string
	names []string
}

func list(disk vfs.FS, dir string) (*folder, error) {
	names, err := disk.List(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	slices.Sort(names)
	return &folder{disk: disk, dir: dir, names: names}, nil
}

func (f *folder) path(name string) string { return f.disk.PathJoin(f.dir, name) }

// numbered returns the numbers of the files whose names are made by name, in order.
func (f *folder) numbered(name func(uint64) string) []uint64 {
	var numbers []uint64
	for _, listed := range f.names {
		digits := strings.TrimFunc(listed, func(r rune) bool { return r < '0' || r > '9' })
		number, err := strconv.ParseUint(digits, 10, 64)
		if err == nil && name(number) == listed {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// marker returns the current marker of a kind. Its iteration is 0 if there is none.
func (f *folder) marker(kind string) (iteration uint64, value string) {
	for _, name := range f.names {
		parts := strings.SplitN(name, ".", 4)
		if len(parts) < 4 || parts[0] != "marker" || parts[1] != kind {
			continue
		}
		n, err := strconv.ParseUint(parts[2], 10, 64)
		if err == nil && n > iteration {
			iteration = n
			value = parts[3]
		}
	}
	return iteration, value
}

func markerName(kind string, iteration uint64, value string) string {
	return fmt.Sprintf("marker.%s.%06d.%s", kind, iteration, value)
}

func (f *folder) read(name string) ([]byte, error) {
	file, err := f.disk.Open(f.path(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAll(file)
}

// readAll reads a file around its bad sectors, which are left as zeros. It returns
// the first error along with all that it could read.
func readAll(file vfs.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, info.Size())
	n, err := file.ReadAt(data, 0)
	if err == nil || errors.Is(err, io.EOF) {
		return data[:n], nil
	}
	const sector = 4096
	for offset := 0; offset < len(data); offset += sector {
		_, _ = file.ReadAt(data[offset:min(offset+sector, len(data))], int64(offset)) // checksums find what is missing
	}
	return data, err
}
