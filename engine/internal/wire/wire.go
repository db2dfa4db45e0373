// Package wire is what crosses between a caller and the process that owns a store:
// the operations, with their requests and replies. It has no behaviour of its own.
//
// In one process these values are passed as they are. Between two they are JSON, and
// both sides refuse a field that they do not know. A process therefore never carries
// out part of a request, such as an erasure without its filter. A new optional field
// is safe for the same reason; any other change needs a new rpc.Protocol.
package wire

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/meter"
)

// Caller is who is asking: the rights of a handle, and the request's identity.
type Caller struct {
	Scope    string   `json:"scope,omitzero"`
	With     []string `json:"with,omitzero"`  // other scopes that it reads
	Trees    []string `json:"trees,omitzero"` // scopes whose children it reads
	ReadOnly bool     `json:"read_only,omitzero"`
	Agent    bool     `json:"agent,omitzero"`
	Clock    *int64   `json:"clock,omitzero"` // the time by the caller's own clock
	Zone     string   `json:"zone,omitzero"`  // replaces the store's
	// Account is set on a metered read that another process sends. Meter is what the
	// owner charges for it.
	Account meter.Account `json:"account,omitzero"`
	Meter   *meter.Meter  `json:"-"`

	// Request and Retry come from the rpc.Request. Request is empty for a direct
	// call, which is never sent twice.
	Request string `json:"-"`
	Retry   bool   `json:"-"`
}

// Now returns the caller's time, in microseconds.
func (c Caller) Now() int64 {
	if c.Clock != nil {
		return *c.Clock
	}
	return time.Now().UnixMicro()
}

// In returns the caller with one scope as its whole reach.
func (c Caller) In(scope string) Caller {
	c.Scope = scope
	c.With = nil
	c.Trees = nil
	return c
}

// Alone returns the caller with its own scope as its whole reach.
func (c Caller) Alone() Caller { return c.In(c.Scope) }

// None is the request or reply of an operation that needs none.
type None struct{}

// Decode reads JSON from another process into v, and refuses unknown fields.
func Decode(data []byte, v any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		return fault.New(fault.ErrVersion, "two versions of memstone share the store and do not understand each other (%v); restart the one that has run longer", err)
	}
	return nil
}
