package engine

import (
	"context"

	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
)

// Get returns a memory of any status. One out of the handle's reach is ErrNotFound.
func (s *Scope) Get(ctx context.Context, id string) (Memory, error) {
	parsed, err := parseID(id)
	if err != nil {
		return Memory{}, err
	}
	found, err := call(ctx, s, wire.Get, parsed)
	if err != nil {
		return Memory{}, err
	}
	return memoryOf(found), nil
}

// History returns every version of a memory and the wordings that were merged into them,
// oldest first. It includes the facts that replaced a claim of one, or lost a claim to one.
func (s *Scope) History(ctx context.Context, id string) ([]Memory, error) {
	parsed, err := parseID(id)
	if err != nil {
		return nil, err
	}
	found, err := call(ctx, s, wire.History, parsed)
	if err != nil {
		return nil, err
	}
	return memoriesOf(found), nil
}

// Around returns a message or passage with up to n current ones on either side of
// it in its session or document, in order.
func (s *Scope) Around(ctx context.Context, id string, n int) ([]Memory, error) {
	if n < 0 || n > wire.PageSize {
		return nil, fault.Invalid("the number of neighbours is %d; it must be from 0 to %d", n, wire.PageSize)
	}
	parsed, err := parseID(id)
	if err != nil {
		return nil, err
	}
	found, err := call(ctx, s, wire.Around, wire.AroundRequest{ID: parsed, N: n})
	if err != nil {
		return nil, err
	}
	return memoriesOf(found), nil
}

// Lookup returns the current memory of a kind under a key, in the handle's own
// scope. Of several in conflict it returns the most trusted, then the latest.
func (s *Scope) Lookup(ctx context.Context, kind Kind, key string) (Memory, error) {
	if err := limit.First(limit.CheckKind(string(kind)), limit.CheckName("the key", key, limit.Name)); err != nil {
		return Memory{}, err
	}
	found, err := call(ctx, s, wire.Lookup, wire.LookupRequest{Kind: string(kind), Key: key})
	if err != nil {
		return Memory{}, err
	}
	return memoryOf(found), nil
}

// Passages returns, in their order, those of the next n passages of a document that the
// handle's own scope still holds. after is a passage's Place.Index, or 0 to start.
func (s *Scope) Passages(ctx context.Context, document string, after, n int) ([]Memory, error) {
	if after < 0 || n < 1 || n > wire.PageSize {
		return nil, fault.Invalid("ask for 1 to %d passages, after an index that is not negative", wire.PageSize)
	}
	if err := limit.CheckName("the document's id", document, limit.Name); err != nil {
		return nil, err
	}
	found, err := call(ctx, s, wire.Passages, wire.PassagesRequest{Document: document, After: after, Limit: n})
	return memoriesOf(found), err
}

// Revision returns a number that changes with every write within the handle's reach. It is
// cheap enough to poll.
func (s *Scope) Revision(ctx context.Context) (uint64, error) {
	return call(ctx, s, wire.Revision, wire.None{})
}
