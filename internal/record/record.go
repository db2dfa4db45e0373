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

// SourceNames has the name of each source.
var SourceNames = [...]string{External: "external", Agent: "agent", User: "user"}

func (t Trust) String() string { return SourceNames[t] }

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

	// A fact has at most one of the four natures, and none until it is known.
	Rule
	State
	Event
	Passing

	OffProfile // a person took it out of the profile
)

// Record is one version of a memory. Its JSON form crosses between processes;
// codec.go has the stored form.
type Record struct {
	ID      ID     `json:"id,omitzero"`
	Seq     uint64 `json:"seq,omitzero"`     // the scope's sequence number when it was created
	Version uint64 `json:"version,omitzero"` // the scope's sequence number when it last changed

	Kind    string   `json:"kind,omitzero"`
	Text    string   `json:"text,omitzero"`
	Key     string   `json:"key,omitzero"`
	Speaker string   `json:"speaker,omitzero"`
	Session string   `json:"session,omitzero"`
	Source  Trust    `json:"source,omitzero"`
	Flags   Flags    `json:"flags,omitzero"`
	Tags    []string `json:"tags,omitzero"`
	Meta    []Field  `json:"meta,omitzero"` // sorted by key
	Payload []byte   `json:"payload,omitzero"`

	// The record was true from At until Until.
	At        int64 `json:"at"`
	Until     int64 `json:"until"`
	Recorded  int64 `json:"recorded"`
	Confirmed int64 `json:"confirmed"`
	Expires   int64 `json:"expires"`

	SupersededBy ID           `json:"superseded_by,omitzero"`
	Conflicts    []ID         `json:"conflicts,omitzero"` // each of these lists this record in turn
	Outdated     []Outdated   `json:"outdated,omitzero"`
	Settled      []Settlement `json:"settled,omitzero"`
	// Origins has an entry for each time that the memory was stated: the records
	// it was drawn from that time, or none if it was stated directly. No entries
	// also means stated directly.
	Origins  [][]ID   `json:"origins,omitzero"`
	Decision Decision `json:"decision,omitzero"`

	Document string `json:"document,omitzero"`
	Place    Place  `json:"place,omitzero"`

	// The backend fills these in on reading; they are not stored with the record.
	Scope     string `json:"scope,omitzero"`
	Retention int64  `json:"retention,omitzero"` // the scope's retention period, or 0
}

// Outdated is one claim of a fact that a later fact has replaced. Text occurs
// exactly once in the fact's text, and overlaps no other outdated claim.
type Outdated struct {
	Text string `json:"text"`
	By   ID     `json:"by,omitzero"` // zero if that fact has been erased
	At   int64  `json:"at"`
}

// Settlement is what is needed to undo a person's ruling on a pair of records. The
// record that was ruled true keeps it.
type Settlement struct {
	With      ID    `json:"with"`
	Disputed  bool  `json:"disputed,omitzero"`   // the two were in conflict before
	Retired   bool  `json:"retired,omitzero"`    // the other was superseded; otherwise both were kept
	PinPassed bool  `json:"pin_passed,omitzero"` // this record is pinned only because the other was
	Until     int64 `json:"until"`               // the other's Until before
}

// Field is a metadata entry.
type Field struct {
	Key    string    `json:"key"`
	Type   FieldType `json:"type,omitzero"`
	Text   string    `json:"text,omitzero"` // a string, or "true" or "false"
	Number float64   `json:"number"`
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
	Judge      string  `json:"judge,omitzero"`
	Reason     string  `json:"reason,omitzero"`
	Confidence float64 `json:"confidence,omitzero"`
	About      []ID    `json:"about,omitzero"` // the records that Reason may quote
}

// Place is where a passage stands in its document.
type Place struct {
	Index     int      `json:"index,omitzero"` // among the document's passages, from 1
	Headings  []string `json:"headings,omitzero"`
	Page      int      `json:"page,omitzero"`
	FirstLine int      `json:"first_line,omitzero"`
	LastLine  int      `json:"last_line,omitzero"`
	Sheet     string   `json:"sheet,omitzero"`
	Row       int      `json:"row,omitzero"`
	URL       string   `json:"url,omitzero"`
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

// OutdatedAt returns the claims that had been replaced by a time.
func (r *Record) OutdatedAt(time int64) []string {
	var claims []string
	for _, claim := range r.Outdated {
		if claim.At <= time {
			claims = append(claims, claim.Text)
		}
	}
	return claims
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

// HasWrittenDate reports whether At is a date or a clock time as a document wrote it, kept
// as if it were UTC. No time zone moves it, so a row of 1 March stays in March.
func (r *Record) HasWrittenDate() bool { return r.Kind == Chunk && r.Document != "" && !r.Is(Undated) }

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
