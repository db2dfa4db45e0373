package pdf

import (
	"strings"
	"time"
)

// parseDate reads a PDF date, D:20240131120000+01'00', of which the day is enough.
func parseDate(text string) time.Time {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "D:"), "'", "")
	for _, layout := range []string{"20060102150405-0700", "20060102150405", "20060102"} {
		if t, err := time.Parse(layout, text[:min(len(text), len(layout))]); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}
