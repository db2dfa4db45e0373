package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
)

// Token is what a bearer of a secret may do through a server such as package
// server/web. The store keeps only a hash of the secret, and never exports it.
type Token struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Scope is the root of the subtree that it reaches; every scope if empty.
	Scope   string    `json:"scope,omitempty"`
	Write   bool      `json:"write"`
	Created time.Time `json:"created"`
}

// Reaches reports whether a scope, spelt as Scope.Path gives it, is in the token's subtree.
func (t Token) Reaches(path string) bool {
	return t.Scope == "" || path == t.Scope || strings.HasPrefix(path, t.Scope+"/")
}

const maxTokens = 10_000

func tokenHash(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// CreateToken stores a token with t's Name, Scope and Write. Its secret cannot be had again.
func (e *Engine) CreateToken(ctx context.Context, t Token) (created Token, secret string, err error) {
	if t.Scope != "" {
		t.Scope, err = cleanScope(t.Scope)
	}
	if err = cmp.Or(err, checkText("the token's name", t.Name, maxTag)); err != nil {
		return Token{}, "", err
	}
	t.ID, t.Created, secret = newID().String(), time.Now().UTC().Truncate(time.Second), "mst_"+rand.Text()
	if _, err := grantOp.whole(ctx, e, map[string]store.Token{tokenHash(secret): store.Token(t)}); err != nil {
		return Token{}, "", err
	}
	return t, secret, nil
}

var grantOp = newOp("grant", func(c *core, ctx context.Context, _ caller, added map[string]store.Token) (nothing, error) {
	return nothing{}, c.backend.UpdateSettings(ctx, func(s *store.Settings) error {
		maps.Copy(added, s.Tokens)
		s.Tokens = added
		return checkCount("tokens", len(added), maxTokens)
	})
})

// RevokeToken ends a token at once, for every process.
func (e *Engine) RevokeToken(ctx context.Context, id string) error {
	_, err := revokeOp.whole(ctx, e, id)
	return err
}

var revokeOp = newOp("revoke", func(c *core, ctx context.Context, who caller, id string) (nothing, error) {
	return nothing{}, c.backend.UpdateSettings(ctx, func(s *store.Settings) error {
		before := len(s.Tokens)
		if maps.DeleteFunc(s.Tokens, func(_ string, t store.Token) bool { return t.ID == id }); len(s.Tokens) == before && !who.retry {
			return fault.New(ErrNotFound, "there is no token with that id; `memstone tokens` lists them")
		}
		return nil
	})
})

// Tokens lists the tokens, oldest first.
func (e *Engine) Tokens(ctx context.Context) ([]Token, error) { return tokensOp.whole(ctx, e, "") }

// Authenticate returns the token of a secret, or ErrDenied.
func (e *Engine) Authenticate(ctx context.Context, secret string) (Token, error) {
	found, err := tokensOp.whole(ctx, e, tokenHash(secret))
	if len(found) == 0 {
		return Token{}, cmp.Or(err, fault.New(ErrDenied, "the token is unknown or revoked"))
	}
	return found[0], nil
}

// tokensOp returns the token with a hash, or all of them.
var tokensOp = newOp("tokens", func(c *core, ctx context.Context, _ caller, hash string) (found []Token, err error) {
	s, err := c.backend.Settings(ctx)
	if err != nil {
		return nil, err
	}
	if t, ok := s.Tokens[hash]; ok {
		return []Token{Token(t)}, nil
	}
	if hash == "" {
		for _, t := range s.Tokens {
			found = append(found, Token(t))
		}
	}
	slices.SortFunc(found, func(a, b Token) int { return cmp.Compare(a.ID, b.ID) })
	return found, nil
})
