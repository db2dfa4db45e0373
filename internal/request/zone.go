package request

import (
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/span"
)

// Zoned is the part of a request that gives its own time zone.
type Zoned struct {
	TimeZone string `json:"time_zone,omitempty" jsonschema:"An IANA zone for plain dates, words such as yesterday and dates shown. By default the store's."`
}

// InZone returns the handle on which to carry out the request.
func (z Zoned) InZone(s *engine.Scope) (*engine.Scope, error) { return s.InZone(z.TimeZone) }

// setTime leaves t as it is if text is empty. A plain date is placed in the request's zone
// here, since the entries of one batch share a handle.
func (z Zoned) setTime(t *time.Time, text string, parse func(string) (time.Time, error)) error {
	zone, err := span.Zone(z.TimeZone)
	if err != nil || text == "" {
		return err
	}
	parsed, err := parse(text)
	if err != nil {
		return err
	}
	if z.TimeZone != "" {
		parsed = span.In(parsed, zone)
	}
	*t = parsed
	return nil
}
