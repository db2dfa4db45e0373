package engine

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
)

// Scope is a handle on one scope of a store. It writes to that scope alone. What
// else it reads is fixed when it is made, holds for searches and ids alike, and
// cannot be widened by a query.
type Scope struct {
	engine *Engine
	who    wire.Caller
}

// ScopeOption widens what a handle reads or narrows what it writes.
type ScopeOption struct{ apply func(*wire.Caller) error }

// With also reads the named scopes, but not their children.
func With(paths ...string) ScopeOption {
	return ScopeOption{func(who *wire.Caller) error {
		for _, path := range paths {
			path, err := cleanScope(path)
			if err != nil {
				return err
			}
			who.With = append(who.With, path)
		}
		return nil
	}}
}

// WithParents also reads every scope above: "acme" and "acme/ana" for "acme/ana/chat".
func WithParents() ScopeOption {
	return ScopeOption{func(who *wire.Caller) error {
		for i, r := range who.Scope {
			if r == '/' {
				who.With = append(who.With, who.Scope[:i])
			}
		}
		return nil
	}}
}

// WithChildren also reads every scope below, present and future.
func WithChildren() ScopeOption {
	return ScopeOption{func(who *wire.Caller) error {
		who.Trees = append(who.Trees, who.Scope)
		return nil
	}}
}

// ReadOnly refuses every write with ErrDenied.
func ReadOnly() ScopeOption {
	return ScopeOption{func(who *wire.Caller) error {
		who.ReadOnly = true
		return nil
	}}
}

// AsAgent is for a handle that a model drives. What it writes has the source
// SourceAgent at most. It cannot forget, restore, end, unpin or overrule a memory
// from SourceUser, and cannot confirm, erase or set a retention period.
func AsAgent() ScopeOption {
	return ScopeOption{func(who *wire.Caller) error {
		who.Agent = true
		return nil
	}}
}

// Scope returns a handle on a path such as "acme/ana". The scope itself comes into
// being with its first memory.
func (e *Engine) Scope(path string, options ...ScopeOption) (*Scope, error) {
	path, err := cleanScope(path)
	if err != nil {
		return nil, err
	}
	s := &Scope{engine: e, who: wire.Caller{Scope: path}}
	for _, o := range options {
		if o.apply == nil {
			continue
		}
		if err := o.apply(&s.who); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Path returns the scope that the handle writes to.
func (s *Scope) Path() string { return s.who.Scope }

// Child returns a handle on a scope below this one. It reads its own scope and all
// that s reads, under the same restrictions.
func (s *Scope) Child(name string) (*Scope, error) {
	path, err := cleanScope(s.who.Scope + "/" + name)
	if err != nil {
		return nil, err
	}
	child := *s
	child.who.Scope = path
	child.who.With = append(slices.Clone(s.who.With), s.who.Scope)
	return &child, nil
}

// Alone returns a handle like s that reads no other scope.
func (s *Scope) Alone() *Scope { return &Scope{s.engine, s.who.Alone()} }

func cleanScope(path string) (string, error) {
	if len(path) > limit.ScopeBytes {
		return "", fault.Invalid("the scope is %d bytes long; the limit is %d", len(path), limit.ScopeBytes)
	}
	if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
		return "", fault.Invalid("scope %q has a control character or is not UTF-8", path)
	}
	segments := strings.Split(path, "/")
	if len(segments) > limit.ScopeDepth {
		return "", fault.Invalid("the scope is %d levels deep; the limit is %d", len(segments), limit.ScopeDepth)
	}
	if slices.ContainsFunc(segments, func(s string) bool { return strings.TrimSpace(s) == "" || s == "." || s == ".." }) {
		return "", fault.Invalid(`scope %q has an empty, "." or ".." segment; write a path such as acme/ana`, path)
	}
	return norm.NFC.String(path), nil
}
