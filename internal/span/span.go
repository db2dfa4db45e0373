// Package span reads the durations and times that people type.
package span

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/memstone/memstone/internal/fault"
)

const day = 24 * time.Hour

// Duration reads what time.ParseDuration does, and a number of days, weeks or
// years such as "90d". A negative duration is refused.
func Duration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day, "y": 365 * day} {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			if n, bad := strconv.ParseFloat(number, 64); bad == nil && math.Abs(n*float64(unit)) < math.MaxInt64 {
				d, err = time.Duration(n*float64(unit)), nil
			}
		}
	}
	if err != nil || d < 0 {
		return 0, fault.Invalid("%q is not a duration; write one such as 90s, 12h, 30d, 8w or 2y", text)
	}
	return d, nil
}

// Format writes a duration as Duration reads it.
func Format(d time.Duration) string {
	if d > 0 && d%day == 0 {
		return strconv.FormatInt(int64(d/day), 10) + "d"
	}
	return d.String()
}

// timeLayouts has RFC 3339 as other programs write it too: with a space for the T, with no
// seconds, or with no colon or no minutes in the offset.
var timeLayouts = func() []string {
	var layouts []string
	for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04"} {
		for _, offset := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"} {
			layouts = append(layouts, time.DateOnly+clock+offset)
		}
	}
	return layouts
}()

// Time reads RFC 3339, or a plain date, which is midnight on the Wall clock. Empty text
// is the zero time.
func Time(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if t, err := time.ParseInLocation(time.DateOnly, text, Wall); err == nil {
		return t, nil
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, fault.Invalid("%q is not a time; write a date such as 2026-03-01, or RFC 3339 such as 2026-03-01T14:30:00Z", text)
}

// End is Time for the open end of a range, where a plain date means the end of that day.
func End(text string) (time.Time, error) {
	t, err := Time(text)
	if err == nil && len(text) == len(time.DateOnly) {
		t = t.Add(day)
	}
	return t, err
}
