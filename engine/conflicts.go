package engine

import (
	"context"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
)

// Dispute is two current memories that may contradict each other.
type Dispute struct {
	Old Memory `json:"old"`
	New Memory `json:"new"` // the one written later, whose Decision says why
}

// Conflicts lists the open conflicts in the handle's reach.
func (s *Scope) Conflicts(ctx context.Context) ([]Dispute, error) {
	var disputes []Dispute
	earlier := map[string]Memory{}
	for m, err := range s.pages(ctx, wire.ListRequest{Selection: wire.Selection{Filter: store.Filter{Conflicted: true}}}) {
		if err != nil {
			return nil, err
		}
		for _, id := range m.Conflicts {
			if old, ok := earlier[id]; ok {
				disputes = append(disputes, Dispute{old, m})
			}
		}
		earlier[m.ID] = m
	}
	return disputes, nil
}

// Resolve settles all of a memory's conflicts in its favour: it supersedes the others.
func (s *Scope) Resolve(ctx context.Context, id string) error {
	return s.settle(ctx, wire.Prevail, id, "")
}

// KeepBoth settles all of a memory's conflicts by letting it and the others stand.
func (s *Scope) KeepBoth(ctx context.Context, id string) error {
	return s.settle(ctx, wire.KeepBoth, id, "")
}

// ResolvePair makes one current memory supersede another, whether or not they are in
// conflict. The other conflicts of the winner stay open.
func (s *Scope) ResolvePair(ctx context.Context, winner, loser string) error {
	return s.settlePair(ctx, wire.Prevail, winner, loser)
}

// KeepPair ends the conflict between two memories, and lets both stand.
func (s *Scope) KeepPair(ctx context.Context, id, other string) error {
	return s.settlePair(ctx, wire.KeepBoth, id, other)
}

// Unresolve undoes the settling of two memories, named in either order: the loser is
// current again, and a conflict that they had is open again. If other is empty, it undoes
// every settlement of id.
func (s *Scope) Unresolve(ctx context.Context, id, other string) error {
	return s.settle(ctx, wire.Undo, id, other)
}

// Reinstate undoes what one memory did to another, and nothing else: the claims of id that
// successor outdated hold again, or id stands again beside the successor that superseded
// or swallowed it. It is ErrChanged if there is no such link any more.
func (s *Scope) Reinstate(ctx context.Context, id, successor string) error {
	return s.settlePair(ctx, wire.Reinstate, id, successor)
}

func (s *Scope) settlePair(ctx context.Context, ruling wire.Ruling, id, other string) error {
	if other == "" {
		return fault.Invalid("name both memories of the pair")
	}
	return s.settle(ctx, ruling, id, other)
}

func (s *Scope) settle(ctx context.Context, ruling wire.Ruling, id, other string) error {
	first, err := parseID(id)
	if err != nil {
		return err
	}
	second, err := parseOptionalID(other)
	if err != nil {
		return err
	}
	_, err = call(ctx, s, wire.Settle, wire.SettleRequest{Ruling: ruling, ID: first, Other: second})
	return err
}
