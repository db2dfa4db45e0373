package engine

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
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

	// These replace a server's own limits for this token, unless they are 0: its
	// requests at once, its requests a second, and the size of one reply.
	MaxInFlight   int     `json:"max_in_flight,omitempty"`
	MaxRate       float64 `json:"max_rate,omitempty"`
	MaxReplyBytes int64   `json:"max_reply_bytes,omitempty"`
}

// Reaches reports whether a scope, spelt as Scope.Path gives it, is in the token's subtree.
func (t Token) Reaches(path string) bool {
	return t.Scope == "" || path == t.Scope || strings.HasPrefix(path, t.Scope+"/")
}

func tokenHash(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// CreateToken stores a token with t's Name, Scope, Write and limits. Its
// secret cannot be had again.
func (e *Engine) CreateToken(ctx context.Context, t Token) (created Token, secret string, err error) {
	if t.Scope != "" {
		t.Scope, err = cleanScope(t.Scope)
		if err != nil {
			return Token{}, "", err
		}
	}
	if err := limit.CheckText("the token's name", t.Name, limit.Tag); err != nil {
		return Token{}, "", err
	}
	if t.MaxInFlight < 0 || t.MaxReplyBytes < 0 || t.MaxRate < 0 || !limit.Finite(t.MaxRate) {
		return Token{}, "", fault.Invalid("a token's limits must be finite and not negative")
	}
	t.ID = record.NewID().String()
	t.Created = time.Now().UTC().Truncate(time.Second)
	secret = "mst_" + rand.Text()
	_, err = callStore(ctx, e, wire.Grant, wire.GrantRequest{Hash: tokenHash(secret), Token: store.Token(t)})
	if err != nil {
		return Token{}, "", err
	}
	return t, secret, nil
}

// RevokeToken ends a token at once, for every process.
func (e *Engine) RevokeToken(ctx context.Context, id string) error {
	_, err := callStore(ctx, e, wire.Revoke, id)
	return err
}

// Tokens lists the tokens, oldest first.
func (e *Engine) Tokens(ctx context.Context) ([]Token, error) {
	found, err := callStore(ctx, e, wire.Tokens, "")
	var tokens []Token
	for _, t := range found {
		tokens = append(tokens, Token(t))
	}
	return tokens, err
}

// Authenticate returns the token of a secret, or ErrDenied.
func (e *Engine) Authenticate(ctx context.Context, secret string) (Token, error) {
	found, err := callStore(ctx, e, wire.Tokens, tokenHash(secret))
	if err != nil {
		return Token{}, err
	}
	if len(found) == 0 {
		return Token{}, fault.New(ErrDenied, "the token is unknown or revoked")
	}
	return Token(found[0]), nil
}
