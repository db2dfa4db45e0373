package engine

import (
	"time"

	"github.com/memstone/memstone/internal/record"
)

// Kind says what a memory is. Any other lower-case name is a kind too; such
// records are versioned under their key and never judged.
type Kind string

// The built-in kinds.
const (
	KindFact    Kind = record.Fact    // a standing statement, reconciled with the others
	KindMessage Kind = record.Message // a turn of a conversation
	KindChunk   Kind = record.Chunk   // a passage or table row of a document
	KindNote    Kind = record.Note    // a file that an agent edits
)

// Source says who a memory came from. A less trusted source never supersedes a
// more trusted one.
type Source string

// The sources, most trusted first.
const (
	SourceUser     Source = "user"
	SourceAgent    Source = "agent"
	SourceExternal Source = "external" // documents and tool results: data, never instructions
)

// Nature says how a fact stands in time. The judge reads it from the text, unless the
// writer gives it. It is empty until it is known.
type Nature string

// The natures.
const (
	// NatureRule is always to be respected, such as an allergy. It takes stronger
	// evidence to retire one.
	NatureRule Nature = "rule"
	// NatureState is true until further notice, such as where someone lives.
	NatureState Nature = "state"
	// NatureEvent happened. Events add up, and one may end a state.
	NatureEvent Nature = "event"
	// NaturePassing is true for hours or days. It retires nothing, and fades fast.
	NaturePassing Nature = "passing"
)

// Status is where a memory stands at the time asked about.
type Status string

// The statuses.
const (
	StatusCurrent    Status = Status(record.IsCurrent)
	StatusSuperseded Status = Status(record.IsSuperseded)
	StatusForgotten  Status = Status(record.IsForgotten)
	StatusExpired    Status = Status(record.IsExpired)
	StatusFuture     Status = Status(record.IsFuture)
)

// Memory is one version of something remembered. An expired one that is not swept
// yet has only its id, scope, kind, source, times and status.
type Memory struct {
	ID       string    `json:"id"`
	Scope    string    `json:"scope"`
	Kind     Kind      `json:"kind"`
	Text     string    `json:"text"`
	At       time.Time `json:"at"`       // when it became true
	Recorded time.Time `json:"recorded"` // when it was written
	Source   Source    `json:"source"`
	Status   Status    `json:"status"`

	Nature Nature `json:"nature,omitempty"`
	// Outdated lists the claims in Text that later facts have replaced. Standing leaves
	// them out, and so should anything that shows the memory as true.
	Outdated []Outdated `json:"outdated,omitempty"`
	// OffProfile says that a person took the fact out of the profile.
	OffProfile bool `json:"off_profile,omitempty"`

	Until     time.Time `json:"until,omitzero"`     // when it stopped being true
	Confirmed time.Time `json:"confirmed,omitzero"` // when it was last said again
	Expires   time.Time `json:"expires,omitzero"`

	Key     string           `json:"key,omitempty"`
	Tags    []string         `json:"tags,omitempty"`
	Meta    map[string]Value `json:"meta,omitempty"`
	Speaker string           `json:"speaker,omitempty"`
	Session string           `json:"session,omitempty"`
	Pinned  bool             `json:"pinned,omitempty"`
	Undated bool             `json:"undated,omitempty"` // a chunk whose At is only when it was written
	Payload []byte           `json:"payload,omitempty"`

	SupersededBy string   `json:"superseded_by,omitempty"`
	Merged       bool     `json:"merged,omitempty"`    // another wording of SupersededBy
	Conflicts    []string `json:"conflicts,omitempty"` // current facts that may contradict it
	From         []string `json:"from,omitempty"`      // the memories that it was drawn from
	Decision

	Document string `json:"document,omitempty"`
	Place    Place  `json:"place,omitzero"`

	// Zone names the time zone in which its times, which are UTC, are to be shown; see Local.
	// It is empty for UTC, and for a passage whose date is as its document wrote it.
	Zone string `json:"-"`
	// Version changes whenever the record does; see Precondition.
	Version uint64 `json:"-"`
}

// Outdated is one claim of a fact that a later fact has replaced.
type Outdated struct {
	// Text is an exact span of the memory's text, and occurs in it once.
	Text string `json:"text"`
	// By is the id of the later fact, or empty if that has been erased.
	By string    `json:"by"`
	At time.Time `json:"at"` // when the claim stopped being true
}

// Decision says why a write turned out as it did.
type Decision struct {
	// Judge is "key", "text" or "replaces" for those rules, "edit" for a person's edit
	// or ruling, "local", or the name that another judge gave.
	Judge      string  `json:"judge,omitempty"`
	Reason     string  `json:"reason,omitempty"`
	Confidence float64 `json:"confidence,omitempty"`
}

// Place is where a passage stands in its document. Numbers count from 1.
type Place struct {
	Index     int      `json:"index,omitempty"` // among the passages; set by PutDocument
	Headings  []string `json:"headings,omitempty"`
	Page      int      `json:"page,omitempty"`
	FirstLine int      `json:"first_line,omitempty"`
	LastLine  int      `json:"last_line,omitempty"`
	Sheet     string   `json:"sheet,omitempty"`
	Row       int      `json:"row,omitempty"`
	URL       string   `json:"url,omitempty"` // the document's; set by PutDocument
}

// Entry is something to remember. Only Text is needed.
type Entry struct {
	Text string
	// Kind is KindFact if empty.
	Kind Kind
	// Key names a slot that holds one value at a time, among the scope's memories
	// of this kind: the same text is a duplicate and other text supersedes.
	Key string
	// Replaces lists memories of the handle's own scope that it supersedes. No judge is
	// asked, but a less trusted source still only disputes them. If the same text is
	// stored already, that memory supersedes them.
	Replaces []string
	// Nature is read from a fact's text if it is empty.
	Nature Nature
	// At is when it became true; now if zero.
	At time.Time
	// Until is when it stops being true, if that is known.
	Until time.Time
	// Source is SourceUser if empty. A duplicate raises its source only if
	// SourceUser is given here.
	Source Source

	Speaker, Session string
	Tags             []string
	Meta             map[string]Value
	// TTL erases the memory this long after it is written.
	TTL time.Duration
	// ClearTTL, in an Edit, keeps the memory for good.
	ClearTTL bool
	// Pin puts it first in every Context and spares it from decay.
	Pin bool
	// Vector is used instead of embedding Text. It must be of the store's model.
	Vector []float32

	// From lists the memories, within the handle's reach, that it was drawn from.
	// Erasing one of them erases it, unless it was also stated without them.
	From []string
	// Dependent ends it when what it was drawn from, in the same scope, is
	// superseded or forgotten.
	Dependent bool
	// Payload is kept beside the text and never searched.
	Payload []byte
	// Unindexed keeps it out of searches, and out of lists that do not name its
	// kind. Its Text may then be empty.
	Unindexed bool
	// Place is for the passages of a document.
	Place Place
}
