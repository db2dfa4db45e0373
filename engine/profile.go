package engine

import (
	"context"

	"github.com/memstone/memstone/engine/internal/wire"
)

// Profile returns the facts that a Context holds whatever its query, the most needed
// first: rules, and then the core of who this is. A Context takes as many of them as
// fit the profile's share of its budget.
func (s *Scope) Profile(ctx context.Context) ([]Memory, error) {
	selection, err := Filter{}.selection()
	if err != nil {
		return nil, err
	}
	found, err := call(ctx, s, wire.Profile, selection)
	return memoriesOf(found), err
}

// LeaveProfile takes facts, and those that later replace them, out of the profile. They
// are still shown where they are relevant.
func (s *Scope) LeaveProfile(ctx context.Context, ids ...string) error {
	return s.change(ctx, wire.LeaveProfile, ids)
}

// RejoinProfile undoes LeaveProfile. To put any other memory in every Context, Pin it.
func (s *Scope) RejoinProfile(ctx context.Context, ids ...string) error {
	return s.change(ctx, wire.RejoinProfile, ids)
}
