package engine

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// The formats of an export.
const (
	exportVersion = 2
	// endMarkedFrom is the first format whose last line is an exportEnd.
	endMarkedFrom = 2
)

// exportLine is a line of an export: the header, a scope's retention, a memory or the end.
type exportLine struct {
	Version int          `json:"memstone_export,omitempty"`
	Model   *embed.Model `json:"model,omitempty"`
	Custom  bool         `json:"custom_model,omitempty"`

	RetainScope string `json:"retain_scope,omitempty"`
	RetainFor   string `json:"retain_for,omitempty"`

	// A memory's line adds what a Memory does not show of its record.
	*Memory
	Forgotten bool               `json:"forgotten,omitempty"`
	Unindexed bool               `json:"unindexed,omitempty"`
	Dependent bool               `json:"dependent,omitempty"`
	Origins   [][]string         `json:"origins,omitempty"`
	Quotes    []string           `json:"quotes,omitempty"`
	Settled   []exportSettlement `json:"settled,omitempty"`
	// Vectors holds each window's vector as little-endian float32s.
	Vectors [][]byte `json:"vectors,omitempty"`

	End *exportEnd `json:"memstone_export_end,omitempty"`
}

type exportEnd struct {
	Memories int `json:"memories"`
}

type exportSettlement struct {
	With      string    `json:"with"`
	Disputed  bool      `json:"disputed,omitempty"`
	Retired   bool      `json:"retired,omitempty"`
	PinPassed bool      `json:"pin_passed,omitempty"`
	Until     time.Time `json:"until,omitzero"`
}

func lineOf(exported wire.Exported) exportLine {
	r := exported.Found.Record
	r.Retention = 0 // the scope's own line carries it
	line := exportLine{
		Memory:    new(memoryOf(exported.Found)),
		Forgotten: r.Is(record.Forgotten),
		Unindexed: r.Is(record.Unindexed),
		Dependent: r.Is(record.Dependent),
		Quotes:    optionalIDs(r.Decision.About),
	}
	for _, origin := range r.Origins {
		line.Origins = append(line.Origins, idStrings(origin))
	}
	for _, s := range r.Settled {
		line.Settled = append(line.Settled, exportSettlement{s.With.String(), s.Disputed, s.Retired, s.PinPassed, timeOf(s.Until)})
	}
	for _, v := range exported.Windows {
		data := make([]byte, 0, 4*len(v))
		for _, x := range v {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(x))
		}
		line.Vectors = append(line.Vectors, data)
	}
	return line
}

// draft undoes lineOf.
func (l exportLine) draft() (wire.Draft, error) {
	if l.Memory == nil || l.ID == "" || l.At.IsZero() || l.Recorded.IsZero() {
		return wire.Draft{}, fault.Invalid("a memory needs an id, a scope, a kind, a source, at and recorded")
	}
	r, err := l.record()
	if errors.Is(err, ErrNotFound) {
		return wire.Draft{}, fault.Invalid("an id is not a ULID")
	}
	if err != nil {
		return wire.Draft{}, err
	}
	switch {
	case r.Until < r.At:
		return wire.Draft{}, fault.Invalid("until is before at")
	case !r.SupersededBy.IsZero() && (r.SupersededBy == r.ID || r.Until == record.Never):
		return wire.Draft{}, fault.Invalid("a superseded memory needs an until, and another memory as its successor")
	}
	links := len(r.Conflicts) + len(r.Decision.About) + len(r.Origins) + len(r.Settled)
	err = limit.First(
		checkFindable(r),
		limit.CheckCount("links", links, 2*limit.Origins),
		limit.CheckCount("memories to be drawn from", len(r.From()), limit.Origins),
	)
	if err != nil {
		return wire.Draft{}, err
	}
	windows, err := decodeWindows(l.Vectors)
	return wire.Draft{Record: r, Windows: windows}, err
}

func (l exportLine) record() (*record.Record, error) {
	r, err := recordOf(*l.Memory)
	if err != nil {
		return nil, err
	}
	r.Set(record.Forgotten, l.Forgotten || r.Is(record.Forgotten))
	r.Set(record.Unindexed, l.Unindexed)
	r.Set(record.Dependent, l.Dependent)
	r.Scope, err = cleanScope(l.Scope)
	if err != nil {
		return nil, err
	}
	for _, texts := range l.Origins {
		origin, err := parseIDs(texts)
		if err != nil {
			return nil, err
		}
		r.Origins = append(r.Origins, origin)
	}
	for _, s := range l.Settled {
		with, err := parseID(s.With)
		if err != nil {
			return nil, err
		}
		until := microsOr(s.Until, record.Never)
		r.Settled = append(r.Settled, record.Settlement{With: with, Disputed: s.Disputed, Retired: s.Retired, PinPassed: s.PinPassed, Until: until})
	}
	r.Decision.About, err = parseIDs(l.Quotes)
	return r, err
}

func decodeWindows(encoded [][]byte) ([][]float32, error) {
	var windows [][]float32
	for _, data := range encoded {
		if len(data)%4 != 0 {
			return nil, fault.Invalid("a vector is cut short")
		}
		v := make([]float32, len(data)/4)
		for i := range v {
			v[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
		}
		unit, err := embedding.Normalise(v)
		if err != nil {
			return nil, err
		}
		windows = append(windows, unit)
	}
	return windows, nil
}
