package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/span"
)

// This is the one place that copies a memory's fields between the public types and the
// record, and checks them. fields_test.go fails on a field that is left out.

// memoryOf returns a record as callers see it.
func memoryOf(found wire.Found) Memory {
	r := found.Record
	m := Memory{
		ID:           r.ID.String(),
		Scope:        r.Scope,
		Kind:         Kind(r.Kind),
		Text:         r.Text,
		At:           timeOf(r.At),
		Recorded:     timeOf(r.Recorded),
		Source:       Source(r.Source.String()),
		Status:       Status(found.Status),
		Nature:       Nature(r.Nature()),
		Until:        timeOf(r.Until),
		Expires:      timeOf(r.Deadline()),
		Key:          r.Key,
		Tags:         r.Tags,
		Meta:         metaOf(r.Meta),
		Speaker:      r.Speaker,
		Session:      r.Session,
		Pinned:       r.Is(record.Pinned),
		OffProfile:   r.Is(record.OffProfile),
		Undated:      r.Is(record.Undated),
		Payload:      r.Payload,
		SupersededBy: optionalID(r.SupersededBy),
		Merged:       r.Is(record.Wording),
		Conflicts:    optionalIDs(r.Conflicts),
		From:         optionalIDs(r.From()),
		Decision:     decisionOf(r.Decision),
		Document:     r.Document,
		Place:        Place(r.Place),
		Zone:         found.Zone,
		Version:      r.Version,
	}
	if r.Confirmed > r.At {
		m.Confirmed = timeOf(r.Confirmed)
	}
	for _, claim := range r.Outdated {
		m.Outdated = append(m.Outdated, Outdated{Text: claim.Text, By: optionalID(claim.By), At: timeOf(claim.At)})
	}
	return m
}

func memoriesOf(found []wire.Found) []Memory {
	memories := make([]Memory, len(found))
	for i, f := range found {
		memories[i] = memoryOf(f)
	}
	return memories
}

// recordOf undoes memoryOf, and checks the memory as strictly as any other input. What a
// memory does not show, such as each of its origins, is left for the caller to set.
func recordOf(m Memory) (*record.Record, error) {
	r := &record.Record{
		Scope:     m.Scope,
		Kind:      string(m.Kind),
		Text:      m.Text,
		At:        m.At.UnixMicro(),
		Recorded:  m.Recorded.UnixMicro(),
		Until:     microsOr(m.Until, record.Never),
		Confirmed: microsOr(m.Confirmed, m.At.UnixMicro()),
		Expires:   microsOr(m.Expires, record.Never),
		Key:       m.Key,
		Tags:      limit.UniqueTags(m.Tags),
		Meta:      fieldsOf(m.Meta),
		Speaker:   m.Speaker,
		Session:   m.Session,
		Payload:   m.Payload,
		Decision:  record.Decision{Judge: m.Judge, Reason: m.Reason, Confidence: m.Confidence},
		Document:  m.Document,
		Place:     record.Place(m.Place),
	}
	r.SetNature(string(m.Nature))
	r.Set(record.Pinned, m.Pinned)
	r.Set(record.OffProfile, m.OffProfile)
	r.Set(record.Undated, m.Undated)
	r.Set(record.Wording, m.Merged)
	r.Set(record.Forgotten, m.Status == StatusForgotten)
	if err := checkMemory(m, r); err != nil {
		return nil, err
	}
	var err error
	r.Source, err = trustOf(m.Source)
	if err != nil {
		return nil, err
	}
	if r.Source == record.External {
		r.Set(record.Pinned, false)
	}
	return r, linkRecord(r, m)
}

// linkRecord gives a record the id and the links of a memory.
func linkRecord(r *record.Record, m Memory) error {
	var err error
	r.ID, err = parseOptionalID(m.ID)
	if err != nil {
		return err
	}
	r.SupersededBy, err = parseOptionalID(m.SupersededBy)
	if err != nil {
		return err
	}
	for _, claim := range m.Outdated {
		by, err := parseOptionalID(claim.By)
		if err != nil {
			return err
		}
		if claim.Text == "" || strings.Count(m.Text, claim.Text) != 1 {
			return fault.Invalid("an outdated claim must occur exactly once in the text")
		}
		r.Outdated = append(r.Outdated, record.Outdated{Text: claim.Text, By: by, At: claim.At.UnixMicro()})
	}
	r.Conflicts, err = parseIDs(m.Conflicts)
	return err
}

func checkMemory(m Memory, r *record.Record) error {
	if m.Nature != "" && r.Nature() == "" {
		return fault.Invalid("unknown nature %.40q; use rule, state, event or passing", m.Nature)
	}
	if m.Nature != "" && m.Kind != KindFact {
		return fault.Invalid("only a fact has a nature")
	}
	for _, heading := range m.Place.Headings {
		if err := limit.CheckText("a heading", heading, limit.Name); err != nil {
			return err
		}
	}
	return limit.First(
		limit.CheckTime("at", m.At),
		limit.CheckTime("until", m.Until),
		limit.CheckText("the text", m.Text, limit.Text),
		limit.CheckKind(r.Kind),
		limit.CheckText("the key", m.Key, limit.Name),
		limit.CheckText("the speaker", m.Speaker, limit.Name),
		limit.CheckText("the session", m.Session, limit.Name),
		limit.CheckText("the document", m.Document, limit.Name),
		limit.CheckText("the sheet", m.Place.Sheet, limit.Name),
		limit.CheckText("the URL", m.Place.URL, limit.Name),
		limit.CheckText("the judge", m.Judge, limit.Name),
		limit.CheckText("the reason", m.Reason, limit.Name),
		limit.CheckCount("bytes of payload", len(m.Payload), limit.Payload),
		limit.CheckCount("headings", len(m.Place.Headings), limit.Headings),
		limit.CheckCount("memories to be drawn from", len(m.From), limit.Origins),
		limit.CheckCount("outdated claims", len(m.Outdated), limit.Fields),
		limit.CheckTags(r.Tags),
		limit.CheckMeta(r.Meta),
	)
}

// checkFindable refuses a record that is to be searched but has no text.
func checkFindable(r *record.Record) error {
	if !r.Is(record.Unindexed) && limit.Blank(r.Text) {
		return fault.Invalid("the text is empty; give something to remember")
	}
	return nil
}

// memory returns the part of a memory that an entry gives.
func (e Entry) memory() Memory {
	m := Memory{
		Kind:    cmp.Or(e.Kind, KindFact),
		Text:    e.Text,
		At:      e.At,
		Source:  cmp.Or(e.Source, SourceUser),
		Nature:  e.Nature,
		Until:   e.Until,
		Key:     e.Key,
		Tags:    e.Tags,
		Meta:    e.Meta,
		Speaker: e.Speaker,
		Session: e.Session,
		Pinned:  e.Pin,
		Undated: e.Kind == KindChunk && e.At.IsZero(),
		Payload: e.Payload,
		From:    e.From,
		Place:   e.Place,
	}
	m.Place.Index = 0
	m.Place.URL = ""
	return m
}

// draft checks an entry and puts it in the owner's terms.
func (e Entry) draft() (wire.Draft, error) {
	d := wire.Draft{Dated: !e.At.IsZero(), Explicit: e.Source != "", Natured: e.Nature != "", TTL: microsOf(e.TTL), ClearTTL: e.ClearTTL}
	d.Wall = span.IsWall(e.At)
	switch {
	case e.TTL < 0:
		return d, fault.Invalid("the TTL %v is negative", e.TTL)
	case e.Kind == record.Document:
		return d, fault.Invalid("the kind %q is reserved; use ingest or PutDocument", e.Kind)
	case !e.Until.IsZero() && !e.Until.After(e.At):
		return d, fault.Invalid("until must be after at")
	case len(e.Replaces) > limit.Replaced:
		return d, limit.CheckCount("memories to replace", len(e.Replaces), limit.Replaced)
	}
	r, err := recordOf(e.memory())
	if err != nil {
		return d, err
	}
	r.Recorded = 0 // the owner sets it
	r.Set(record.Unindexed, e.Unindexed)
	r.Set(record.Dependent, e.Dependent)
	d.Record = r

	from, err := parseIDs(e.From)
	if err != nil {
		return d, err
	}
	if len(from) > 0 {
		slices.SortFunc(from, record.ID.Compare)
		r.Origins = [][]record.ID{slices.Compact(from)}
	}
	d.Replaces, err = parseIDs(e.Replaces)
	if err != nil {
		return d, err
	}
	if e.Vector != nil {
		unit, err := embedding.Normalise(e.Vector)
		if err != nil {
			return d, err
		}
		d.Windows = [][]float32{unit}
	}
	return d, checkFindable(r)
}

// labelsOnly reports whether an edit gives no text, but does change something.
func (e Entry) labelsOnly() bool {
	changes := e.Tags != nil || e.Meta != nil || e.Payload != nil || e.Nature != "" || !e.At.IsZero() || e.TTL != 0 || e.ClearTTL || e.Pin
	return e.Text == "" && !e.Unindexed && changes
}

// inheriting returns an edit with what it takes over from the memory that it edits. The
// owner adds the expiry and the outdated claims, as they are at the time of the commit.
func (e Entry) inheriting(old Memory) Entry {
	e.Kind = old.Kind
	e.Key = old.Key
	e.Speaker = old.Speaker
	e.Session = old.Session
	if e.labelsOnly() {
		e.Text = old.Text
	}
	if e.Tags == nil {
		e.Tags = old.Tags
	}
	if e.Meta == nil {
		e.Meta = old.Meta
	}
	if e.Payload == nil {
		e.Payload = old.Payload
	}
	return e
}

func trustOf(s Source) (record.Trust, error) {
	i := slices.Index(record.SourceNames[:], string(s))
	if i < 0 {
		return 0, fault.Invalid("unknown source %.40q; use user, agent or external", s)
	}
	return record.Trust(i), nil
}

func decisionOf(d record.Decision) Decision {
	return Decision{Judge: d.Judge, Reason: d.Reason, Confidence: d.Confidence}
}

func metaOf(fields []record.Field) map[string]Value {
	if len(fields) == 0 {
		return nil
	}
	meta := make(map[string]Value, len(fields))
	for _, f := range fields {
		meta[f.Key] = Value{f.Type, f.Text, f.Number}
	}
	return meta
}

func fieldsOf(meta map[string]Value) []record.Field {
	if len(meta) == 0 {
		return nil
	}
	var fields []record.Field
	for _, key := range slices.Sorted(maps.Keys(meta)) {
		v := meta[key]
		fields = append(fields, record.Field{Key: key, Type: v.kind, Text: v.text, Number: v.number})
	}
	return fields
}

// timeOf returns the zero time for record.Never.
func timeOf(micros int64) time.Time {
	if micros == record.Never {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}

func microsOr(t time.Time, unset int64) int64 {
	if t.IsZero() {
		return unset
	}
	return t.UnixMicro()
}

// microsOf rounds a duration below a microsecond up, since 0 means none.
func microsOf(d time.Duration) int64 {
	if d > 0 {
		return max(d.Microseconds(), 1)
	}
	return 0
}
