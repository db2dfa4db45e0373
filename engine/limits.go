package engine

import (
	"cmp"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// The limits on input. Sizes are in bytes.
const (
	maxText       = 1 << 20
	maxQuery      = 64 << 10
	maxPayload    = 16 << 20
	maxName       = 4096 // a key, speaker, session, document, heading or URL
	maxKind       = 32
	maxTags       = 64
	maxTag        = 256
	maxFields     = 256
	maxMeta       = 64 << 10
	maxHeadings   = 32
	maxOrigins    = 10_000
	maxWidth      = 8192
	maxK          = 10_000
	maxScopeBytes = 512
	maxScopeDepth = 32
)

func checkText(what, text string, limit int) error {
	switch {
	case len(text) > limit:
		return fault.Invalid("%s is %d bytes long and the limit is %d; shorten or split it", what, len(text), limit)
	case !utf8.ValidString(text):
		return fault.Invalid("%s is not valid UTF-8; convert it first", what)
	case strings.Contains(text, "\x00"):
		return fault.Invalid("%s has a NUL character; remove it", what)
	}
	return nil
}

func checkName(what, name string, limit int) error {
	if blank(name) {
		return fault.Invalid("%s is empty", what)
	}
	return checkText(what, name, limit)
}

func checkCount(what string, n, limit int) error {
	if n > limit {
		return fault.Invalid("too many %s; the limit is %d", what, limit)
	}
	return nil
}

func checkKind(kind string) error {
	odd := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' && r != '-' }
	if kind == "" || len(kind) > maxKind || strings.ContainsFunc(kind, odd) {
		return fault.Invalid("%.40q is not a kind; use fact, message, chunk, note, or up to %d of a-z, 0-9, _ and -", kind, maxKind)
	}
	return nil
}

func checkTime(what string, t time.Time) error {
	if year := t.UTC().Year(); year < 1 || year > 9999 {
		return fault.Invalid("%s is in the year %d; it must be from 1 to 9999", what, year)
	}
	return nil
}

// checkRecord checks every field that a caller or an import can set.
func checkRecord(r *record.Record) error {
	if !r.Is(record.Unindexed) && blank(r.Text) {
		return fault.Invalid("the text is empty; give something to remember")
	}
	p := r.Place
	err := cmp.Or(
		checkText("the text", r.Text, maxText), checkKind(r.Kind), checkText("the key", r.Key, maxName),
		checkText("the speaker", r.Speaker, maxName), checkText("the session", r.Session, maxName),
		checkText("the document", r.Document, maxName), checkText("the sheet", p.Sheet, maxName), checkText("the URL", p.URL, maxName),
		checkText("the judge", r.Decision.Judge, maxName), checkText("the reason", r.Decision.Reason, maxName),
		checkCount("bytes of payload", len(r.Payload), maxPayload), checkCount("tags", len(r.Tags), maxTags),
		checkCount("headings", len(p.Headings), maxHeadings), checkCount("memories to be drawn from", len(r.From()), maxOrigins),
		checkMeta(r.Meta),
	)
	for _, tag := range r.Tags {
		err = cmp.Or(err, checkName("a tag", tag, maxTag))
	}
	for _, heading := range p.Headings {
		err = cmp.Or(err, checkText("a heading", heading, maxName))
	}
	return err
}

func checkMeta(fields []record.Field) error {
	size := 0
	for _, f := range fields {
		size += len(f.Key) + len(f.Text)
		if err := cmp.Or(checkName("a metadata key", f.Key, maxTag), checkText("a metadata value", f.Text, maxMeta)); err != nil {
			return err
		}
		if !isFinite(f.Number) {
			return fault.Invalid("metadata %q is %v; it must be a finite number", f.Key, f.Number)
		}
	}
	return cmp.Or(checkCount("metadata keys", len(fields), maxFields), checkCount("bytes of metadata", size, maxMeta))
}

// normalise returns a copy of v of length 1.
func normalise(v []float32) ([]float32, error) {
	if len(v) == 0 || len(v) > maxWidth {
		return nil, fault.Invalid("the vector has width %d; it must be from 1 to %d", len(v), maxWidth)
	}
	var squares float64
	for _, x := range v {
		squares += float64(x) * float64(x)
	}
	if !isFinite(squares) {
		return nil, fault.Invalid("the vector holds NaN or an infinity")
	}
	if squares == 0 {
		return nil, fault.Invalid("the vector is all zeros, so it has no direction")
	}
	scale := 1 / math.Sqrt(squares)
	if math.Abs(scale-1) < 1e-6 {
		scale = 1 // so that normalising twice changes nothing
	}
	unit := make([]float32, len(v))
	for i, x := range v {
		unit[i] = float32(float64(x) * scale)
	}
	return unit, nil
}
