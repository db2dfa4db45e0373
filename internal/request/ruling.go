package request

import (
	"context"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
)

// Ruling settles conflicts in favour of a memory, lets both sides stand, or undoes either.
type Ruling struct {
	ID string
	// Other, if it is not nil, limits the ruling to one pair. An empty id is refused, since
	// a script's unset variable must not widen the ruling to every conflict.
	Other          *string
	KeepBoth, Undo bool
}

// Apply carries the ruling out.
func (r Ruling) Apply(ctx context.Context, s *engine.Scope) error {
	other := ""
	if r.Other != nil {
		other = *r.Other
		if other == "" {
			return fault.Invalid("the other memory's id is empty")
		}
	}
	switch {
	case r.Undo && r.KeepBoth:
		return fault.Invalid("either keep both or undo")
	case r.Undo:
		return s.Unresolve(ctx, r.ID, other)
	case r.KeepBoth && other != "":
		return s.KeepPair(ctx, r.ID, other)
	case r.KeepBoth:
		return s.KeepBoth(ctx, r.ID)
	case other != "":
		return s.ResolvePair(ctx, r.ID, other)
	}
	return s.Resolve(ctx, r.ID)
}
