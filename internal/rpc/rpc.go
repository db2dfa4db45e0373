// Package rpc is the seam above ranking: every call on a store as a request that
// another process can send.
package rpc

import (
	"context"
	"encoding/json"

	"github.com/memstone/memstone/internal/store"
)

// Protocol changes whenever a request or reply changes other than by a new optional field.
// Processes that differ in it refuse to share a store.
const Protocol = 2

// Request is one call.
type Request struct {
	Op string `json:"op"`
	// ID is a ULID that a write commits with, so that it is applied once however
	// often it is sent.
	ID string `json:"id"`
	// Retry says that the request may have been applied already.
	Retry  bool            `json:"retry,omitempty"`
	Access json.RawMessage `json:"access"`
	Body   json.RawMessage `json:"body"`
}

// Handler answers requests. Its errors carry the classes of package fault.
type Handler interface {
	Handle(ctx context.Context, req Request) (json.RawMessage, error)
}

// Link reaches whichever process owns a store.
type Link interface {
	Handler
	// Local returns the owner if it is this process, so that calls can skip
	// encoding. It returns nil otherwise.
	Local() Handler
	Close() error
}

// Own opens a store in this process and returns the end that answers requests.
type Own func(context.Context, store.Opener) (Link, error)

// Shared is a store that another process may own. Given one, engine.OpenStore calls
// Join instead of opening it.
type Shared struct {
	store.Opener
	Join func(context.Context, Own) (Link, error)
}
