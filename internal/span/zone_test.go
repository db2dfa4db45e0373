package span

import (
	"testing"
	"time"
)

func TestAPlainDateBeginsAtMidnightInTheZone(t *testing.T) {
	for _, c := range []struct{ zone, date, want string }{
		{"", "2025-12-23", "2025-12-23T00:00:00Z"},
		{"America/Los_Angeles", "2025-12-23", "2025-12-23T00:00:00-08:00"},
		{"Asia/Kathmandu", "2025-06-01", "2025-06-01T00:00:00+05:45"},
		{"America/Santiago", "2025-09-07", "2025-09-07T01:00:00-03:00"}, // The clocks skip midnight.
	} {
		zone, err := Zone(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		date, err := Time(c.date)
		if got := Place(date, zone).Format(time.RFC3339); err != nil || !IsWall(date) || got != c.want {
			t.Errorf("%s in %q: got %s, %v; want %s", c.date, c.zone, got, err, c.want)
		}
	}
	if exact, err := Time("2025-12-23T00:00:00Z"); err != nil || IsWall(exact) {
		t.Errorf("a time with a zone was taken for one without (%v)", err)
	}
}

func TestOnlyIANANamesAreZones(t *testing.T) {
	for _, name := range []string{"Local", "Mars/Olympus", "+03:00", "Europe"} {
		if _, err := Zone(name); err == nil {
			t.Errorf("%q was taken for a zone", name)
		}
	}
}
