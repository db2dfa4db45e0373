package engine

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// Entry is something to remember. Only Text is needed.
type Entry struct {
	Text string
	// Kind is KindFact if empty.
	Kind Kind
	// Key names a slot that holds one value at a time, among the scope's memories
	// of this kind: the same text is a duplicate and other text supersedes.
	Key string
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

// draft is a checked entry on its way to the owner.
type draft struct {
	Record   *record.Record // with no id, sequence numbers or times of writing
	Dated    bool           // At was given
	Explicit bool           // Source was given
	TTL      int64
	Windows  [][]float32
	Replaces record.ID

	// What the caller's judges have said so far, and in how many rounds.
	Verdicts map[record.ID]Verdict
	Rounds   int
}

func (e Entry) draft() (draft, error) {
	r := &record.Record{
		Kind: string(cmp.Or(e.Kind, KindFact)), Text: e.Text, Key: e.Key, Speaker: e.Speaker, Session: e.Session,
		Tags: uniqueTags(e.Tags), Meta: fieldsOf(e.Meta), Payload: e.Payload, Place: record.Place(e.Place),
		At: e.At.UnixMicro(), Until: record.Never, Expires: record.Never,
	}
	r.Place.Index, r.Place.URL = 0, ""
	d := draft{Record: r, Dated: !e.At.IsZero(), Explicit: e.Source != "", TTL: max(e.TTL.Microseconds(), min(int64(e.TTL), 1))}
	r.Set(record.Pinned, e.Pin)
	r.Set(record.Unindexed, e.Unindexed)
	r.Set(record.Dependent, e.Dependent)
	r.Set(record.Undated, r.Kind == record.Chunk && !d.Dated)
	if !e.Until.IsZero() {
		r.Until = e.Until.UnixMicro()
	}
	var err error
	if r.Source, err = trustOf(cmp.Or(e.Source, SourceUser)); err != nil {
		return d, err
	}
	if len(e.From) > 0 {
		from, err := parseIDs(e.From)
		if err != nil {
			return d, err
		}
		slices.SortFunc(from, record.ID.Compare)
		r.Origins = [][]record.ID{slices.Compact(from)}
	}
	if e.Vector != nil {
		unit, err := normalise(e.Vector)
		if err != nil {
			return d, err
		}
		d.Windows = [][]float32{unit}
	}
	switch {
	case e.TTL < 0:
		return d, fault.Invalid("the TTL %v is negative", e.TTL)
	case r.Kind == record.Document:
		return d, fault.Invalid("the kind %q is reserved; use ingest or PutDocument", r.Kind)
	case !e.Until.IsZero() && !e.Until.After(e.At):
		return d, fault.Invalid("until must be after at")
	}
	return d, cmp.Or(checkTime("at", e.At), checkTime("until", e.Until), checkRecord(r))
}

func trustOf(s Source) (record.Trust, error) {
	i := slices.Index(sources[:], s)
	if i < 0 {
		return 0, fault.Invalid("unknown source %.40q; use user, agent or external", s)
	}
	return record.Trust(i), nil
}

// uniqueTags drops repeats and keeps the order.
func uniqueTags(tags []string) (unique []string) {
	for _, tag := range tags {
		if len(unique) <= maxTags && !slices.Contains(unique, tag) {
			unique = append(unique, tag)
		}
	}
	return unique
}

func fieldsOf(meta map[string]Value) (fields []record.Field) {
	if len(meta) == 0 {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(meta)) {
		v := meta[key]
		fields = append(fields, record.Field{Key: key, Type: v.kind, Text: v.text, Number: v.number})
	}
	return fields
}

// Validate reports what Remember would refuse in the entry itself, without a store.
func (e Entry) Validate() error {
	_, err := e.draft()
	if errors.Is(err, ErrNotFound) {
		return fault.Invalid("from: %v", err)
	}
	return err
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
