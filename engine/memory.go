package engine

import (
	"fmt"
	"strings"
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

var sources = [...]Source{record.External: SourceExternal, record.Agent: SourceAgent, record.User: SourceUser}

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

	// Version changes whenever the record does; see Precondition.
	Version uint64 `json:"-"`
}

// Decision says why a write turned out as it did.
type Decision struct {
	// Judge is "key" or "text" for those rules, "edit", "local", or the name that
	// another judge gave.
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

// Citation names a passage's document and place on one line, or is empty.
func (m Memory) Citation() string {
	p := m.Place
	var parts []string
	add := func(when bool, format string, args ...any) {
		if when {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(p.URL != "", "%s", p.URL)
	add(p.URL == "" && m.Document != "", "%s", m.Document)
	add(len(p.Headings) > 0, "%s", strings.Join(p.Headings, " > "))
	add(p.Sheet != "", "sheet %s", p.Sheet)
	add(p.Page > 0, "page %d", p.Page)
	add(p.Row > 0, "row %d", p.Row)
	add(p.Row == 0 && p.FirstLine > 0 && p.LastLine <= p.FirstLine, "line %d", p.FirstLine)
	add(p.Row == 0 && p.FirstLine > 0 && p.LastLine > p.FirstLine, "lines %d-%d", p.FirstLine, p.LastLine)
	return strings.Join(strings.Fields(strings.Join(parts, ", ")), " ")
}

// shown is a record on its way to a caller.
type shown struct {
	Record *record.Record
	Status record.Status
}

// show works out a record's status at m, keeps only its open conflicts, and strips
// it if it has expired.
func (v view) show(r *record.Record, m record.Moment) (shown, error) {
	status := r.Status(m)
	if status == record.IsExpired {
		return shown{&record.Record{
			ID: r.ID, Scope: r.Scope, Seq: r.Seq, Kind: r.Kind, Source: r.Source,
			At: r.At, Until: r.Until, Recorded: r.Recorded, Expires: r.Deadline(), Confirmed: r.At,
		}, status}, nil
	}
	if len(r.Conflicts) == 0 {
		return shown{r, status}, nil
	}
	others, err := v.Get(r.Conflicts...)
	open := *r
	open.Conflicts = nil
	for _, other := range others {
		if other != nil && status == record.IsCurrent && other.Status(m) == record.IsCurrent {
			open.Conflicts = append(open.Conflicts, other.ID)
		}
	}
	return shown{&open, status}, err
}

func (v view) showAll(records []*record.Record, m record.Moment) ([]shown, error) {
	all := make([]shown, len(records))
	for i, r := range records {
		var err error
		if all[i], err = v.show(r, m); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func timeOf(micros int64) time.Time {
	if micros == record.Never {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}

func (s shown) memory() Memory {
	r := s.Record
	m := Memory{
		ID: r.ID.String(), Scope: r.Scope, Kind: Kind(r.Kind), Text: r.Text, Source: sources[r.Source], Status: Status(s.Status),
		At: timeOf(r.At), Recorded: timeOf(r.Recorded), Until: timeOf(r.Until), Expires: timeOf(r.Deadline()),
		Key: r.Key, Tags: r.Tags, Speaker: r.Speaker, Session: r.Session, Payload: r.Payload,
		Pinned: r.Is(record.Pinned), Undated: r.Is(record.Undated), Merged: r.Is(record.Wording),
		Decision: decisionOf(r.Decision), Document: r.Document, Place: Place(r.Place), Version: r.Version,
	}
	if r.Confirmed > r.At {
		m.Confirmed = timeOf(r.Confirmed)
	}
	if !r.SupersededBy.IsZero() {
		m.SupersededBy = r.SupersededBy.String()
	}
	if len(r.Conflicts) > 0 {
		m.Conflicts = idStrings(r.Conflicts)
	}
	if from := r.From(); len(from) > 0 {
		m.From = idStrings(from)
	}
	if len(r.Meta) > 0 {
		m.Meta = make(map[string]Value, len(r.Meta))
		for _, f := range r.Meta {
			m.Meta[f.Key] = Value{f.Type, f.Text, f.Number}
		}
	}
	return m
}

func decisionOf(d record.Decision) Decision { return Decision{d.Judge, d.Reason, d.Confidence} }

func memories(all []shown) []Memory {
	out := make([]Memory, len(all))
	for i, s := range all {
		out[i] = s.memory()
	}
	return out
}
