package engine

import (
	"context"
	"time"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/span"
)

// InZone makes a handle count days in the zone with an IANA name, such as
// "Europe/Berlin", in place of the store's time_zone setting. That holds for words such
// as "yesterday", for a Date, for grouping by day and for the dates in prompts. The empty
// name changes nothing.
func InZone(name string) ScopeOption {
	return ScopeOption{func(who *wire.Caller) error {
		if name == "" {
			return nil
		}
		who.Zone = name
		return checkZone(name)
	}}
}

func checkZone(name string) error {
	_, err := span.Zone(name)
	return err
}

// InZone returns a handle like s with the option of the same name.
func (s *Scope) InZone(name string) (*Scope, error) {
	zoned := *s
	if err := InZone(name).apply(&zoned.who); err != nil {
		return nil, err
	}
	return &zoned, nil
}

// Zone returns the zone in which the handle counts days: its own, or else the store's.
func (s *Scope) Zone(ctx context.Context) (*time.Location, error) {
	if s.who.Zone != "" {
		return span.Zone(s.who.Zone)
	}
	config, err := s.engine.Config(ctx)
	if err != nil {
		return nil, err
	}
	return span.Zone(config[wire.ZoneSetting])
}

// Date returns the start of a day in the zone of whichever handle it is given to, as
// Entry.At or as a time of a Filter. Anywhere else it is midnight UTC.
func Date(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, span.Wall)
}

// Local returns one of the memory's times as it is to be shown.
func (m Memory) Local(t time.Time) time.Time {
	zone, _ := span.Zone(m.Zone) // it is UTC if the name is unknown
	return t.In(zone)
}
