package storage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage/internal/guard"
	"github.com/memstone/memstone/storage/internal/lsm"
)

// seal is what a store says of itself, outside Pebble, each time that it is closed.
// It only ever adds knowledge: a store whose seal is missing, unreadable or old still
// opens. So it is never synced.
type seal struct {
	Format int `json:"format"`
	// Reached was durable when the seal was written. A manifest that falls short of
	// it has lost writes, which no crash explains.
	Reached lsm.Position `json:"reached"`
	// Damaged names the tables that were found damaged.
	Damaged []string `json:"damaged,omitempty"`
	// Settings holds the few without which a rescue could not use the vectors or the
	// erasure log. Tokens stay out: an old seal would bring revoked ones back.
	Settings *store.Settings `json:"settings,omitempty"`
}

func newSeal(format int, reached lsm.Position, s *store.Settings) seal {
	spare := &store.Settings{Secret: s.Secret, Analyzer: s.Analyzer, Space: s.Space, Generations: s.Generations}
	return seal{Format: format, Reached: reached, Settings: spare}
}

// The file is a line of JSON and a line with its checksum.
func checksumLine(data []byte) []byte {
	return fmt.Appendf(nil, "%08x\n", crc32.Checksum(data, record.Castagnoli))
}

// readSeal returns the zero seal if there is none that can be trusted.
func readSeal(disk vfs.FS, dir string) seal {
	data, _ := readFile(disk, disk.PathJoin(dir, sealFile))
	line, checksum, _ := bytes.Cut(data, []byte("\n"))
	var s seal
	if !bytes.Equal(checksum, checksumLine(line)) || json.Unmarshal(line, &s) != nil {
		return seal{}
	}
	return s
}

func (s seal) write(disk vfs.FS, dir string) error {
	line, err := json.Marshal(s)
	if err != nil {
		return err
	}
	path := disk.PathJoin(dir, sealFile)
	f, err := guard.CreatePrivate(disk, path+".new", vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = f.Write(fmt.Appendf(nil, "%s\n%s", line, checksumLine(line)))
	if err = errors.Join(err, f.Close()); err != nil {
		_ = disk.Remove(path + ".new") // the first error is the one to report
		return err
	}
	return disk.Rename(path+".new", path)
}

// finishCopy makes a store of a folder into which Pebble's files have been written. The
// format file comes last, so that an unfinished copy does not open.
func finishCopy(disk vfs.FS, dir string, format int, settings *store.Settings) error {
	reached, err := lsm.Reached(disk, disk.PathJoin(dir, recordsDir))
	if err != nil {
		return err
	}
	if err := newSeal(format, reached, settings).write(disk, dir); err != nil {
		return err
	}
	return writeFormat(disk, dir, format)
}
