package owner

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
)

func (o *Owner) grant(ctx context.Context, _ wire.Caller, req wire.GrantRequest) (wire.None, error) {
	return wire.None{}, o.backend.UpdateSettings(ctx, func(s *store.Settings) error {
		if s.Tokens == nil {
			s.Tokens = map[string]store.Token{}
		}
		s.Tokens[req.Hash] = req.Token
		return limit.CheckCount("tokens", len(s.Tokens), limit.Tokens)
	})
}

func (o *Owner) revoke(ctx context.Context, who wire.Caller, id string) (wire.None, error) {
	return wire.None{}, o.backend.UpdateSettings(ctx, func(s *store.Settings) error {
		before := len(s.Tokens)
		maps.DeleteFunc(s.Tokens, func(_ string, t store.Token) bool { return t.ID == id })
		// A request that is sent again may have revoked it the first time.
		if len(s.Tokens) == before && !who.Retry {
			return fault.Advise(fault.New(fault.ErrNotFound, "there is no token with that id"), fault.ListTokens)
		}
		return nil
	})
}

// tokens returns the token whose secret has a hash, or all of them if hash is empty.
func (o *Owner) tokens(ctx context.Context, _ wire.Caller, hash string) ([]store.Token, error) {
	s, err := o.backend.Settings(ctx)
	if err != nil {
		return nil, err
	}
	if hash == "" {
		return slices.SortedFunc(maps.Values(s.Tokens), func(a, b store.Token) int { return cmp.Compare(a.ID, b.ID) }), nil
	}
	if t, known := s.Tokens[hash]; known {
		return []store.Token{t}, nil
	}
	return nil, nil
}
