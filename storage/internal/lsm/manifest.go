package lsm

import (
	"encoding/binary"
	"errors"
)

// The tags of the fields of a manifest's records.
const (
	tagComparer     = 1
	tagFirstLog     = 2
	tagNextFile     = 3
	tagLastSequence = 4
	tagDeletedTable = 6
	tagPreviousLog  = 9
	tagNewTable     = 100
	tagNewTableMore = 103 // followed by tagged extras, up to tagEndOfExtras
	tagEndOfExtras  = 1
)

// manifest says which files hold the store.
type manifest struct {
	Position
	tables       map[uint64]listedTable
	firstLog     uint64 // earlier logs are in tables already
	lastSequence uint64
	holed        bool
}

// Position says how far a store's manifests have come. It never goes back.
type Position struct {
	Manifest uint64 `json:"manifest"`
	Length   int    `json:"length"`
}

func (p Position) before(other Position) bool {
	return p.Manifest < other.Manifest || p.Manifest == other.Manifest && p.Length < other.Length
}

// listedTable is what a manifest says of a table.
type listedTable struct {
	size              int64
	smallest, largest []byte
	lastSequence      uint64
}

var errMalformed = errors.New("it is malformed")

func parseManifest(data []byte, number uint64) (*manifest, error) {
	j := readJournal(data, 0)
	if j.unbroken == 0 {
		return nil, errMalformed
	}
	m := &manifest{Position: Position{number, j.length}, tables: map[uint64]listedTable{}, holed: j.holed}
	for _, edit := range j.records[:j.unbroken] {
		if err := m.apply(edit); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// apply makes one edit. An edit lists its deletions before its additions, so a table
// that only moves to another level stays.
func (m *manifest) apply(edit []byte) error {
	in := &fields{rest: edit}
	for len(in.rest) > 0 {
		switch tag := in.number(); tag {
		case tagComparer:
			in.bytes()
		case tagNextFile, tagPreviousLog:
			in.number()
		case tagFirstLog:
			m.firstLog = in.number()
		case tagLastSequence:
			m.lastSequence = max(m.lastSequence, in.number())
		case tagDeletedTable:
			in.number() // the level
			delete(m.tables, in.number())
		case tagNewTable, tagNewTableMore:
			m.addTable(in, tag == tagNewTableMore)
		default:
			return errMalformed
		}
	}
	return in.err
}

func (m *manifest) addTable(in *fields, extras bool) {
	in.number() // the level
	number := in.number()
	var t listedTable
	t.size = int64(in.number())
	t.smallest = in.userKey()
	t.largest = in.userKey()
	in.number() // its first sequence number
	t.lastSequence = in.number()
	for extras && in.err == nil && in.number() != tagEndOfExtras {
		in.bytes()
	}
	m.tables[number] = t
}

// fields reads the values of an edit. After an error it reads zeros.
type fields struct {
	rest []byte
	err  error
}

func (f *fields) fail() {
	f.rest = nil
	f.err = errMalformed
}

func (f *fields) number() uint64 {
	value, size := binary.Uvarint(f.rest)
	if size <= 0 {
		f.fail()
		return 0
	}
	f.rest = f.rest[size:]
	return value
}

func (f *fields) bytes() []byte {
	size := f.number()
	if size > uint64(len(f.rest)) {
		f.fail()
		return nil
	}
	value := f.rest[:size]
	f.rest = f.rest[size:]
	return value
}

// userKey reads a key and drops the sequence number and kind that end it.
func (f *fields) userKey() []byte {
	const trailer = 8
	key := f.bytes()
	return key[:max(len(key)-trailer, 0)]
}
