package lsm

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Survey is what a look at Pebble's folder found.
type Survey struct {
	// Empty says that nothing was ever stored there.
	Empty bool
	// Damage says why Pebble must not open the folder, if it must not.
	Damage []string
	// Markers names empty files that Pebble needs and that are gone.
	Markers []string
	// Position is that of the current manifest.
	Position Position
	// Files names the manifest, tables and logs that hold the store.
	Files []string
	// LogBytes is how much Pebble has to move from logs into tables as it opens.
	LogBytes int64

	folder   *folder
	manifest *manifest // nil unless it can be trusted
	sealed   bool      // the manifest is just as it was when the store was last closed
}

// Inspect surveys Pebble's folder, which is known to have reached a position before.
// It reads the manifest and the logs, and no table that the manifest lists.
func Inspect(disk vfs.FS, dir string, reached Position) (*Survey, error) {
	f, err := list(disk, dir)
	if err != nil {
		return nil, err
	}
	s := &Survey{folder: f}
	holdsData, err := f.holdsData()
	if err != nil {
		return nil, err
	}
	if !holdsData && reached == (Position{}) {
		s.Empty = true
		return s, nil
	}
	if err := s.readManifest(reached); err != nil || s.manifest == nil {
		return s, err
	}
	if iteration, value := f.marker(formatMarker); value != Format.String() {
		s.Markers = append(s.Markers, markerName(formatMarker, iteration+1, Format.String()))
	}
	if err := s.checkTables(); err != nil {
		return s, err
	}
	lastSequence, err := s.checkLogs()
	if err != nil {
		return s, err
	}
	return s, s.checkUnlisted(lastSequence)
}

func (s *Survey) report(format string, args ...any) {
	s.Damage = append(s.Damage, fmt.Sprintf(format, args...))
}

// distrust reports that the manifest does not describe the folder.
func (s *Survey) distrust(format string, args ...any) {
	s.report(format, args...)
	s.manifest = nil
}

// holdsData reports whether there is a table, or a log with more than its end mark.
func (f *folder) holdsData() (bool, error) {
	if len(f.numbered(TableName)) > 0 {
		return true, nil
	}
	for _, number := range f.numbered(logName) {
		info, err := f.disk.Stat(f.path(logName(number)))
		if err != nil {
			return false, err
		}
		if info.Size() > middleHeader {
			return true, nil
		}
	}
	return false, nil
}

func (s *Survey) readManifest(reached Position) error {
	numbers := s.folder.numbered(manifestName)
	if len(numbers) == 0 {
		s.report("its manifest, the list of its tables, is missing")
		return nil
	}
	// Some copy tools leave out empty files. The latest manifest is then the current
	// one, unless the checks that follow say otherwise.
	iteration, name := s.folder.marker(manifestMarker)
	if iteration == 0 {
		name = manifestName(slices.Max(numbers))
		s.Markers = append(s.Markers, markerName(manifestMarker, 1, name))
	}
	i := slices.IndexFunc(numbers, func(number uint64) bool { return manifestName(number) == name })
	if i < 0 {
		s.report("%s, the list of its tables, is missing", name)
		return nil
	}
	data, err := s.folder.read(name)
	if err != nil {
		return err
	}
	m, err := parseManifest(data, numbers[i])
	switch {
	case err != nil || m.holed:
		s.report("%s, the list of its tables, cannot be read", name)
	case m.before(reached):
		s.report("%s, the list of its tables, is cut short or older than when the store was last closed", name)
	default:
		s.manifest = m
		s.sealed = m.Position == reached && m.Manifest == slices.Max(numbers)
		s.Position = m.Position
		s.Files = append(s.Files, name)
	}
	return nil
}

func (s *Survey) checkTables() error {
	for _, number := range slices.Sorted(maps.Keys(s.manifest.tables)) {
		name := TableName(number)
		want := s.manifest.tables[number].size
		info, err := s.folder.disk.Stat(s.folder.path(name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			s.report("the table %s is missing", name)
		case err != nil:
			return err
		case info.Size() != want:
			s.report("the table %s has %d bytes instead of %d", name, info.Size(), want)
		}
		s.Files = append(s.Files, name)
	}
	return nil
}

// checkLogs returns the last sequence number that Pebble would recover. Writes are
// numbered without gaps, so a gap is a loss.
func (s *Survey) checkLogs() (uint64, error) {
	last := s.manifest.lastSequence
	for _, number := range s.folder.numbered(logName) {
		if number < s.manifest.firstLog {
			continue
		}
		name := logName(number)
		data, err := s.folder.read(name)
		if err != nil {
			return 0, err
		}
		s.Files = append(s.Files, name)
		s.LogBytes += int64(len(data))
		j := readJournal(data, number)
		if j.holed {
			s.report("the log %s cannot be read past byte %d", name, j.length)
		}
		for _, batch := range j.records[:j.unbroken] {
			first, end := sequenceOf(batch)
			if last > 0 && first > last+1 {
				s.report("writes are missing before the log %s", name)
			}
			last = max(last+1, end) - 1
		}
	}
	return last, nil
}

// checkUnlisted looks at the tables that Pebble would delete. A crash leaves only
// such tables as repeat what the listed tables and the logs hold.
func (s *Survey) checkUnlisted(lastSequence uint64) error {
	m := s.manifest
	for _, listed := range m.tables {
		if listed.lastSequence > m.lastSequence {
			s.distrust("%s, the list of its tables, is cut short", manifestName(m.Manifest))
			return nil
		}
	}
	nothingListed := len(m.tables) == 0 && s.LogBytes <= middleHeader
	for _, number := range s.folder.numbered(TableName) {
		if _, listed := m.tables[number]; listed {
			continue
		}
		data, err := s.folder.read(TableName(number))
		if err != nil {
			return err
		}
		for _, b := range findBlocks(data) {
			if nothingListed || b.lastSequence > lastSequence {
				s.distrust("the table %s holds writes that %s does not know of", TableName(number), manifestName(m.Manifest))
				return nil
			}
		}
	}
	return nil
}

// Reached returns the position of the current manifest of a folder that Pebble has closed.
func Reached(disk vfs.FS, dir string) (Position, error) {
	f, err := list(disk, dir)
	if err != nil {
		return Position{}, err
	}
	s := &Survey{folder: f}
	if err := s.readManifest(Position{}); err != nil {
		return Position{}, err
	}
	if len(s.Damage) > 0 {
		return Position{}, errors.New(s.Damage[0])
	}
	return s.Position, nil
}
