package rules

import (
	"cmp"
	"time"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/span"
)

// zoneName returns the name of the caller's zone, or else the store's. It is empty for UTC.
func (v View) zoneName() string {
	return cmp.Or(v.callerZone, v.Settings().Config[wire.ZoneSetting])
}

// Zone returns the zone in which the request's days are counted.
func (v View) Zone() *time.Location {
	zone, _ := span.Zone(v.zoneName()) // a name is checked when it is given
	return zone
}

// ZoneOf returns the name of the zone in which a record's times are read.
func (v View) ZoneOf(r *record.Record) string {
	if r.HasWrittenDate() {
		return ""
	}
	return v.zoneName()
}

// Instant returns a time of a request. If wall is set, it was given with no zone.
func (v View) Instant(micros *int64, wall bool) *int64 {
	if micros == nil || !wall {
		return micros
	}
	return new(span.Place(time.UnixMicro(*micros), v.Zone()).UnixMicro())
}

// Now returns the time from which a selection's ages and relative dates count, in the
// request's zone.
func (v View) Now(s wire.Selection) time.Time {
	now := cmp.Or(v.Instant(s.Now, s.Wall.Now), v.Instant(s.AsOf, s.Wall.AsOf), &v.Moment.Valid)
	return time.UnixMicro(*now).In(v.Zone())
}

// offsetAt returns the zone's offset at a time, in microseconds, or 0 if there is no time.
func (v View) offsetAt(micros *int64) int64 {
	if micros == nil {
		return 0
	}
	return span.Offset(time.UnixMicro(*micros), v.Zone()).Microseconds()
}
