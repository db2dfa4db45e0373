// Package fault holds the classes of error that every layer shares, and carries
// them between processes. Package engine exports and documents them.
package fault

import (
	"context"
	"errors"
	"fmt"
)

// The classes of error.
var (
	ErrInvalid     = errors.New("invalid input")
	ErrNotFound    = errors.New("not found")
	ErrChanged     = errors.New("changed since it was read")
	ErrDenied      = errors.New("not allowed")
	ErrNoStore     = errors.New("no store")
	ErrLocked      = errors.New("store is locked")
	ErrVersion     = errors.New("unsupported version")
	ErrCorrupt     = errors.New("store is damaged")
	ErrDisk        = errors.New("storage failed")
	ErrWrongModel  = errors.New("wrong model")
	ErrUnavailable = errors.New("model unavailable")
	ErrClosed      = errors.New("store is closed")
	ErrQuota       = errors.New("over quota")
	// These two meet only the clients of a server.
	ErrTooLarge = errors.New("too large")
	ErrBusy     = errors.New("busy")
)

var classes = []struct {
	code string
	err  error
}{
	{"invalid", ErrInvalid}, {"not_found", ErrNotFound}, {"changed", ErrChanged}, {"denied", ErrDenied},
	{"no_store", ErrNoStore}, {"locked", ErrLocked}, {"version", ErrVersion}, {"corrupt", ErrCorrupt},
	{"disk", ErrDisk}, {"wrong_model", ErrWrongModel}, {"unavailable", ErrUnavailable}, {"closed", ErrClosed},
	{"quota", ErrQuota}, {"too_large", ErrTooLarge}, {"busy", ErrBusy},
	{"canceled", context.Canceled}, {"deadline", context.DeadlineExceeded},
}

type classed struct{ class, cause error }

func (e classed) Error() string   { return e.cause.Error() }
func (e classed) Unwrap() []error { return []error{e.class, e.cause} }

// New returns an error that reads as the formatted message alone and matches
// class under errors.Is.
func New(class error, format string, args ...any) error {
	return classed{class, fmt.Errorf(format, args...)}
}

// Invalid is New for bad input.
func Invalid(format string, args ...any) error { return New(ErrInvalid, format, args...) }

// Code names the class of err, or returns "internal" if it has none.
func Code(err error) string {
	for _, c := range classes {
		if errors.Is(err, c.err) {
			return c.code
		}
	}
	return "internal"
}

// Wire is an error that can be sent to another process.
type Wire struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Remedy  Remedy `json:"remedy,omitempty"`

	cause error // the original, while it has not left this process
}

// Pack prepares err for sending. Nil stays nil.
func Pack(err error) *Wire {
	if err == nil {
		return nil
	}
	return &Wire{Code: Code(err), Message: err.Error(), Remedy: RemedyOf(err), cause: err}
}

// Unpack returns an error of the class and text that were packed.
func (w *Wire) Unpack() error {
	if w == nil {
		return nil
	}
	if w.cause != nil {
		return w.cause
	}
	for _, c := range classes {
		if c.code == w.Code {
			return Advise(New(c.err, "%s", w.Message), w.Remedy)
		}
	}
	return Advise(errors.New(w.Message), w.Remedy)
}

// Unavailable classes a model's error, unless it has a class already.
func Unavailable(err error) error {
	if err == nil || Code(err) != "internal" {
		return err
	}
	return New(ErrUnavailable, "%w", err)
}

// NoSuchMemory is the error for an id that names nothing in the caller's reach.
func NoSuchMemory(id string) error { return New(ErrNotFound, "memory %.40q not found", id) }
