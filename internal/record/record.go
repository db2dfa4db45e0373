// Package record defines a memory as it is stored, and its encoding.
package record

import (
	"math"
	"slices"
	"strconv"

	"github.com/oklog/ulid/v2"
)

// ID names a record, uniquely in a store.
type ID = ulid.ULID

// Never is the Until or Expires of a record that has none. All times are UTC
// microseconds since 1970.
const Never = math.MaxInt64

// Kinds that the engine treats specially.
const (
	Fact     = "fact"
	Message  = "message"
	Chunk    = "chunk"
	Note     = "note"
	Document = "document" // the head of a document: its digest and address
)

// Trust orders the sources; higher is more trusted.
type Trust uint8

// The sources. The numbers are stored.
const (
	External Trust = iota
	Agent
	User
)

// Flags are a record's yes-or-no properties. The bits are stored.
type Flags uint16

// The flags.
const (
	Pinned    Flags = 1 << iota
	Forgotten       // out of recall, kept in history
	Undated         // At is only the time of writing, so it does not decay
	Unindexed       // has no vectors or terms
	Staged          // a chunk of a document version that is not switched in yet
	Wording         // a judged duplicate of SupersededBy, kept for its words
	Dependent       // ends when what it was drawn from ends
)

// Record is one version of a memory.
type Record struct {
	ID      ID
	Seq     uint64 // the scope's sequence number when it was created
	Version uint64 // the scope's sequence number when it last changed

	Kind, Text, Key  string
	Speaker, Session string
	Source           Trust
	Flags            Flags
	Tags             []string
	Meta             []Field // sorted by key
	Payload          []byte

	At, Until                    int64 // when it was true
	Recorded, Confirmed, Expires int64

	SupersededBy ID
	Conflicts    []ID // each of these lists this record in turn
	// Origins has an entry for each time that the memory was stated: the records
	// it was drawn from that time, or none if it was stated directly. No entries
	// also means stated directly.
	Origins  [][]ID
	Decision Decision

	Document string
	Place    Place

	// The backend fills these in on reading; they are not encoded.
	Scope     string
	Retention int64 // the scope's retention period, or 0
}

// Field is a metadata entry.
type Field struct {
	Key    string
	Type   FieldType
	Text   string // a string, or "true" or "false"
	Number float64
}

// FieldType is the type of a metadata value. The numbers are stored.
type FieldType uint8

// The types of metadata.
const (
	TextField FieldType = iota
	NumberField
	BoolField
)

// Decision is why the write of a record turned out as it did.
type Decision struct {
	Judge      string
	Reason     string
	Confidence float64
	About      []ID // the records that Reason may quote
}

// Place is where a passage stands in its document.
type Place struct {
	Index     int // among the document's passages, from 1
	Headings  []string
	Page      int
	FirstLine int
	LastLine  int
	Sheet     string
	Row       int
	URL       string
}

// Is reports whether any of the flags is set.
func (r *Record) Is(f Flags) bool { return r.Flags&f != 0 }

// Set turns flags on or off.
func (r *Record) Set(f Flags, on bool) {
	r.Flags &^= f
	if on {
		r.Flags |= f
	}
}

// Deadline is when the record expires, by its own TTL or its scope's retention.
func (r *Record) Deadline() int64 { return Deadline(r.Expires, r.Recorded, r.Retention) }

// Deadline is when a record with these times expires.
func Deadline(expires, recorded, retention int64) int64 {
	if retention > 0 {
		return min(expires, recorded+retention)
	}
	return expires
}

// From lists the records that this one was drawn from, each once.
func (r *Record) From() []ID {
	ids := slices.Concat(r.Origins...)
	slices.SortFunc(ids, ID.Compare)
	return slices.Compact(ids)
}

// Indexed reports whether the record has terms and may have vectors in the
// search indexes.
func (r *Record) Indexed() bool { return !r.Is(Unindexed | Wording) }

// Searchable is the text that is embedded: the record's own, led
// by its speaker or its headings.
func (r *Record) Searchable() string {
	if r.Speaker != "" {
		return r.Speaker + ": " + r.Text
	}
	text := r.Text
	for _, heading := range slices.Backward(r.Place.Headings) {
		text = heading + "\n" + text
	}
	return text
}

// Keywords is the text that is analysed into terms: Searchable, with the key of a
// fact or the path of a note, which often names what a bare value is about.
func (r *Record) Keywords() string {
	if r.Key != "" && (r.Kind == Fact || r.Kind == Note) {
		return r.Key + "\n" + r.Searchable()
	}
	return r.Searchable()
}

// Thread names the sequence in which the record has neighbours: a session's
// messages or a document's chunks. It is empty for other records.
func (r *Record) Thread() string {
	switch {
	case r.Kind == Message:
		return "m" + strconv.Quote(r.Session) + r.Document
	case r.Kind == Chunk && r.Document != "":
		return "d" + r.Document
	}
	return ""
}

// Position orders the records of a thread; Seq breaks ties.
func (r *Record) Position() int64 {
	if r.Place.Index > 0 {
		return int64(r.Place.Index)
	}
	return r.At
}
