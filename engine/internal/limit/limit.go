// Package limit holds the limits on input, and the checks that name the one that was
// passed. Sizes are in bytes.
package limit

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/fault"
)

// The limits.
const (
	Text       = 1 << 20
	Query      = 64 << 10
	Payload    = 16 << 20
	Name       = 4096 // a key, speaker, session, document, heading or URL
	Kind       = 32
	Tags       = 64
	Tag        = 256
	Fields     = 256
	Meta       = 64 << 10
	Headings   = 32
	Origins    = 10_000
	Replaced   = 100
	Width      = 8192
	K          = 10_000
	Changes    = 100_000 // in one transaction
	Tokens     = 10_000
	ScopeBytes = 512
	ScopeDepth = 32
)

// First returns the first of some checks that failed. All of them have run already,
// so none may have an effect.
func First(checks ...error) error {
	for _, err := range checks {
		if err != nil {
			return err
		}
	}
	return nil
}

// Blank reports whether text is empty or only white space.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// CheckText refuses text that is too long, is not UTF-8 or has a NUL.
func CheckText(what, text string, limit int) error {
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

// CheckName is CheckText for text that may not be blank.
func CheckName(what, name string, limit int) error {
	if Blank(name) {
		return fault.Invalid("%s is empty", what)
	}
	return CheckText(what, name, limit)
}

// CheckCount refuses too many of something.
func CheckCount(what string, n, limit int) error {
	if n > limit {
		return fault.Invalid("too many %s; the limit is %d", what, limit)
	}
	return nil
}

// CheckKind refuses what cannot be the name of a kind.
func CheckKind(kind string) error {
	odd := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' && r != '-' }
	if kind == "" || len(kind) > Kind || strings.ContainsFunc(kind, odd) {
		return fault.Invalid("%.40q is not a kind; use fact, message, chunk, note, or up to %d of a-z, 0-9, _ and -", kind, Kind)
	}
	return nil
}

// CheckTime refuses a time that JSON cannot hold.
func CheckTime(what string, t time.Time) error {
	if year := t.UTC().Year(); year < 1 || year > 9999 {
		return fault.Invalid("%s is in the year %d; it must be from 1 to 9999", what, year)
	}
	return nil
}
