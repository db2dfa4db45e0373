package engine

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

const exportVersion = 1

// exportLine is a line of an export: the header, a scope's retention, or a memory.
type exportLine struct {
	Version int          `json:"memstone_export,omitempty"`
	Model   *embed.Model `json:"model,omitempty"`
	Custom  bool         `json:"custom_model,omitempty"`

	RetainScope string `json:"retain_scope,omitempty"`
	RetainFor   string `json:"retain_for,omitempty"`

	*Memory
	Forgotten bool       `json:"forgotten,omitempty"`
	Unindexed bool       `json:"unindexed,omitempty"`
	Dependent bool       `json:"dependent,omitempty"`
	Origins   [][]string `json:"origins,omitempty"`
	Quotes    []string   `json:"quotes,omitempty"`
	// Vectors holds each window's vector as little-endian float32s.
	Vectors [][]byte `json:"vectors,omitempty"`
}

func (p portable) line() exportLine {
	r := p.Record
	r.Retention = 0 // the scope's own line carries it
	line := exportLine{
		Memory:    new(shown{r, p.Status}.memory()),
		Forgotten: r.Is(record.Forgotten), Unindexed: r.Is(record.Unindexed), Dependent: r.Is(record.Dependent),
		Quotes: idStrings(r.Decision.About),
	}
	for _, origin := range r.Origins {
		line.Origins = append(line.Origins, idStrings(origin))
	}
	for _, v := range p.Windows {
		data := make([]byte, 0, 4*len(v))
		for _, x := range v {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(x))
		}
		line.Vectors = append(line.Vectors, data)
	}
	return line
}

func microsOr(t time.Time, unset int64) int64 {
	if t.IsZero() {
		return unset
	}
	return t.UnixMicro()
}

// draft checks a line as strictly as any other input.
func (l exportLine) draft() (d draft, err error) {
	m := l.Memory
	if m == nil || m.At.IsZero() || m.Recorded.IsZero() {
		return d, fault.Invalid("a memory needs an id, a scope, a kind, a source, at and recorded")
	}
	r := &record.Record{
		Kind: string(m.Kind), Text: m.Text, Key: m.Key, Speaker: m.Speaker, Session: m.Session, Tags: uniqueTags(m.Tags),
		Meta: fieldsOf(m.Meta), Payload: m.Payload, Document: m.Document, Place: record.Place(m.Place),
		At: m.At.UnixMicro(), Recorded: m.Recorded.UnixMicro(), Confirmed: microsOr(m.Confirmed, m.At.UnixMicro()),
		Until: microsOr(m.Until, record.Never), Expires: microsOr(m.Expires, record.Never),
		Decision: record.Decision{Judge: m.Judge, Reason: m.Reason, Confidence: m.Confidence},
	}
	var scopeErr, sourceErr error
	r.Scope, scopeErr = cleanScope(m.Scope)
	r.Source, sourceErr = trustOf(m.Source)
	r.Set(record.Pinned, m.Pinned && r.Source != record.External)
	r.Set(record.Forgotten, l.Forgotten || m.Status == StatusForgotten)
	r.Set(record.Undated, m.Undated)
	r.Set(record.Wording, m.Merged)
	r.Set(record.Unindexed, l.Unindexed)
	r.Set(record.Dependent, l.Dependent)
	d.Record = r
	d.Windows, err = decodeWindows(l.Vectors)
	if r.Until < r.At {
		err = fault.Invalid("until is before at")
	}
	return d, cmp.Or(l.link(r), scopeErr, sourceErr, err, checkRecord(r))
}

// link fills in the record's id and those of the records that it points at.
func (l exportLine) link(r *record.Record) (err error) {
	parse := func(texts ...string) []record.ID {
		ids, bad := parseIDs(texts)
		if bad != nil || slices.ContainsFunc(ids, record.ID.IsZero) {
			err = fault.Invalid("an id is not a ULID")
			return make([]record.ID, len(texts))
		}
		return ids
	}
	r.ID, r.Conflicts, r.Decision.About = parse(l.ID)[0], parse(l.Conflicts...), parse(l.Quotes...)
	if l.SupersededBy != "" {
		r.SupersededBy = parse(l.SupersededBy)[0]
	}
	for _, origin := range l.Origins {
		r.Origins = append(r.Origins, parse(origin...))
	}
	if err == nil && !r.SupersededBy.IsZero() && (r.SupersededBy == r.ID || r.Until == record.Never) {
		return fault.Invalid("a superseded memory needs an until, and another memory as its successor")
	}
	return cmp.Or(err, checkCount("links", len(r.Conflicts)+len(r.Decision.About)+len(r.Origins), 2*maxOrigins))
}

func decodeWindows(encoded [][]byte) (windows [][]float32, err error) {
	for _, data := range encoded {
		if len(data)%4 != 0 {
			return nil, fault.Invalid("a vector is cut short")
		}
		v := make([]float32, len(data)/4)
		for i := range v {
			v[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
		}
		if v, err = normalise(v); err != nil {
			return nil, err
		}
		windows = append(windows, v)
	}
	return windows, nil
}
