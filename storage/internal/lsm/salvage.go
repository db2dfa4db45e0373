package lsm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/batchrepr"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Salvage is all that can still be read in Pebble's folder.
type Salvage struct {
	// Damage describes what is wrong with the files.
	Damage []string

	files   map[string]vfs.File
	runs    []*run
	deleted []span // by ranges, in any table or log
	lost    []span // may have been written in what cannot be read
}

// ErrBusy says that a running program keeps changing the files.
var ErrBusy = errors.New("its files keep changing")

// OpenSalvage finds what can be read. It takes no lock: it holds the files open, so a
// program that owns the folder may go on working. The caller must close the result.
func OpenSalvage(ctx context.Context, disk vfs.FS, dir string, reached Position) (*Salvage, error) {
	const attempts = 20
	for range attempts {
		s := &Salvage{files: map[string]vfs.File{}}
		survey, err := s.hold(disk, dir, reached)
		if err == nil {
			err = s.read(ctx, survey)
		}
		if err == nil {
			return s, nil
		}
		s.Close()
		if !errors.Is(err, ErrBusy) {
			return nil, err
		}
	}
	return nil, ErrBusy
}

// Close lets go of the files.
func (s *Salvage) Close() {
	for _, file := range s.files {
		_ = file.Close() // it was only read
	}
}

func (s *Salvage) report(format string, args ...any) {
	s.Damage = append(s.Damage, fmt.Sprintf(format, args...))
}

// hold opens every table and log, and makes sure that none came or went meanwhile.
func (s *Salvage) hold(disk vfs.FS, dir string, reached Position) (*Survey, error) {
	before, err := list(disk, dir)
	if err != nil {
		return nil, err
	}
	survey, err := Inspect(disk, dir, reached)
	if err != nil {
		survey = &Survey{folder: before, Damage: []string{err.Error()}}
	}
	s.Damage = survey.Damage
	for _, name := range []func(uint64) string{TableName, logName} {
		for _, number := range before.numbered(name) {
			file, err := disk.Open(before.path(name(number)))
			if errors.Is(err, fs.ErrPermission) {
				return nil, err
			}
			if err != nil {
				s.report("%v", err)
				s.loseEverything()
				continue
			}
			s.files[name(number)] = file
		}
	}
	after, err := list(disk, dir)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(before.names, after.names) {
		return nil, ErrBusy
	}
	return survey, nil
}

func (s *Salvage) loseEverything() { s.lost = append(s.lost, span{before: math.MaxUint64}) }

// read takes the tables that the manifest lists. If there is no trusting it, it takes
// them all, and sequence numbers sort them out.
func (s *Salvage) read(ctx context.Context, survey *Survey) error {
	m := survey.manifest
	unlistedFrom := uint64(math.MaxUint64) // the first number of an unlisted table to take
	if m == nil {
		m = &manifest{}
		unlistedFrom = 0
	}
	for number, listed := range m.tables {
		if s.files[TableName(number)] != nil {
			continue
		}
		s.lost = append(s.lost, span{listed.smallest, successor(listed.largest), listed.lastSequence})
		// A manifest that has lost its end lists tables that have since been merged into
		// later ones. Any other unlisted table is obsolete, and may hold erased text.
		if !survey.sealed {
			unlistedFrom = min(unlistedFrom, number)
		}
	}
	for _, number := range survey.folder.numbered(TableName) {
		if err := ctx.Err(); err != nil {
			return err
		}
		listed, isListed := m.tables[number]
		if !isListed {
			listed = listedTable{lastSequence: math.MaxUint64}
		}
		if isListed || number >= unlistedFrom {
			s.readTable(TableName(number), listed)
		}
	}
	s.readLogs(survey.folder.numbered(logName), m)
	return nil
}

// successor returns the first key after key. Nil, which is past every key, stays nil.
func successor(key []byte) []byte {
	if key == nil {
		return nil
	}
	return append(slices.Clip(key), 0)
}

func (s *Salvage) readTable(name string, listed listedTable) {
	file := s.files[name]
	if file == nil {
		return
	}
	data, _ := readAll(file) // what was not read fails its checksum
	end, spans, indexErr := readIndex(file, name)
	rightSize := listed.size == 0 || listed.size == int64(len(data))
	if indexErr == nil && !rightSize {
		s.report("the table %s has been replaced by another", name)
		s.lost = append(s.lost, span{listed.smallest, successor(listed.largest), listed.lastSequence})
		return
	}
	s.deleted = append(s.deleted, spans...)
	blocks := findBlocks(data)
	s.runs = append(s.runs, &run{name: name, file: file, blocks: blocks})

	whole := true
	offset := 0
	from := listed.smallest
	for _, b := range blocks {
		if b.start != offset {
			whole = false
			s.lost = append(s.lost, span{from, b.firstKey, listed.lastSequence})
		}
		offset = b.end
		from = successor(b.lastKey)
	}
	reachesEnd := indexErr == nil && offset == end || listed.largest != nil && bytes.Compare(from, listed.largest) > 0
	if !reachesEnd {
		whole = false
		s.lost = append(s.lost, span{from, successor(listed.largest), listed.lastSequence})
	}
	switch {
	case !whole:
		s.report("the table %s has parts that cannot be read", name)
	case indexErr != nil:
		s.report("the index of the table %s cannot be read, but its data can", name)
	}
}

// readIndex returns where a table's data ends, and the ranges that it deletes.
func readIndex(file vfs.File, name string) (int, []span, error) {
	table, err := openTable(file, name)
	if err != nil {
		return 0, nil, err
	}
	defer table.Close()
	spans, spansErr := deletedSpans(table)
	end, err := endOfData(table)
	return end, spans, errors.Join(spansErr, err)
}

func (s *Salvage) readLogs(numbers []uint64, m *manifest) {
	var entries []Entry
	next := uint64(0) // the sequence number that should follow, once one is known
	if m.lastSequence > 0 {
		next = m.lastSequence + 1
	}
	for _, number := range numbers {
		file := s.files[logName(number)]
		if file == nil || number < m.firstLog {
			continue
		}
		data, err := readAll(file)
		j := readJournal(data, number)
		if err != nil || j.holed {
			s.report("the log %s cannot be read in full", logName(number))
		}
		for i, batch := range j.records {
			first, end := sequenceOf(batch)
			// Past a break that a crash explains, nothing was acknowledged.
			if i >= j.unbroken && !j.holed {
				break
			}
			if next > 0 && first > next || i == j.unbroken {
				s.lost = append(s.lost, span{before: first})
			}
			next = max(next, end)
			entries = s.appendBatch(entries, batch)
		}
	}
	slices.SortFunc(entries, compareEntries)
	s.runs = append(s.runs, &run{entries: entries})
}

func (s *Salvage) appendBatch(entries []Entry, batch []byte) []Entry {
	sequence, _ := sequenceOf(batch)
	for r := batchrepr.Read(batch); ; {
		kind, key, value, ok, _ := r.Next() // the batch has passed its checksum
		switch {
		case !ok:
			return entries
		case kind == pebble.InternalKeyKindLogData:
			continue
		case kind == pebble.InternalKeyKindRangeDelete:
			s.deleted = append(s.deleted, span{key, value, sequence})
		default:
			entries = append(entries, Entry{Key: key, Value: value, Deleted: !sets(kind), Sequence: sequence})
		}
		sequence++
	}
}

// compareEntries orders entries by key, and the latest write of a key first.
func compareEntries(a, b Entry) int {
	if order := bytes.Compare(a.Key, b.Key); order != 0 {
		return order
	}
	return cmp.Compare(b.Sequence, a.Sequence)
}
