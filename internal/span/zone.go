package span

import (
	"sync"
	"time"
	_ "time/tzdata" // A store's zone must load wherever the store is opened.

	"github.com/memstone/memstone/internal/fault"
)

// zones holds each *time.Location that has been loaded, by name.
var zones sync.Map

// Zone returns the zone with an IANA name. The empty name is UTC.
func Zone(name string) (*time.Location, error) {
	if name == "" {
		return time.UTC, nil
	}
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	// "Local" would be another zone in each process that shares a store.
	if err != nil || zone == time.Local {
		return time.UTC, fault.Invalid("%.60q is not a time zone; write an IANA name such as Europe/Berlin, or UTC", name)
	}
	zones.Store(name, zone)
	return zone, nil
}

// Wall is the location of a time that was given with no zone, such as a plain date. It
// reads as UTC until Place says which zone's clock showed it.
var Wall = time.FixedZone("wall clock", 0)

// IsWall reports whether t was given with no zone.
func IsWall(t time.Time) bool { return t.Location() == Wall }

// Place returns the moment at which the clock in a zone shows what t does in UTC. If the
// zone skips that time, it is the moment of the skip's end or just after.
func Place(t time.Time, zone *time.Location) time.Time {
	t = t.UTC()
	placed := time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
	if behind := t.Sub(placed.Add(Offset(placed, zone))); behind > 0 {
		return placed.Add(behind)
	}
	return placed
}

// In returns t in a zone. A time that was given with no zone is placed there.
func In(t time.Time, zone *time.Location) time.Time {
	if IsWall(t) {
		return Place(t, zone)
	}
	return t.In(zone)
}

// Offset returns how far the clock in a zone is ahead of UTC at a moment.
func Offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}
