package engine

import (
	"context"

	"github.com/memstone/memstone/engine/internal/wire"
)

// Forget takes memories out of recall, at any time asked about, and keeps their
// history. It revives nothing that they superseded. Like the other methods that
// take ids, it changes all of them or none, and only in the handle's own scope.
func (s *Scope) Forget(ctx context.Context, ids ...string) error {
	return s.change(ctx, wire.Forget, ids)
}

// Restore undoes a Forget, a supersession or a merge. The memory becomes current
// beside its successor, or under a key, the newest version. If it is current already,
// its outdated claims hold again.
func (s *Scope) Restore(ctx context.Context, ids ...string) error {
	return s.change(ctx, wire.Restore, ids)
}

// Pin puts memories first in every Context and spares them from decay. One from
// SourceExternal cannot be pinned.
func (s *Scope) Pin(ctx context.Context, ids ...string) error { return s.change(ctx, wire.Pin, ids) }

// Unpin undoes Pin.
func (s *Scope) Unpin(ctx context.Context, ids ...string) error {
	return s.change(ctx, wire.Unpin, ids)
}

// Confirm raises memories to SourceUser.
func (s *Scope) Confirm(ctx context.Context, ids ...string) error {
	return s.change(ctx, wire.Confirm, ids)
}

func (s *Scope) change(ctx context.Context, verb wire.Verb, texts []string) error {
	ids, err := parseIDs(texts)
	if err != nil {
		return err
	}
	_, err = call(ctx, s, wire.Change, wire.ChangeRequest{Verb: verb, IDs: ids})
	return err
}
