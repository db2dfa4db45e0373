// Package lazystore opens a store when it is first asked for, so that a server can answer
// its handshake at once, and can outlive a store that is not to be had yet.
package lazystore

import (
	"context"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/memstone/memstone/engine"
)

// Store is a store that may not be open yet. It is safe for concurrent use.
type Store struct {
	open    func() (*engine.Engine, error)
	opening singleflight.Group

	mu     sync.Mutex // guards the fields below, and is held while the store opens
	engine *engine.Engine
	closed bool
}

// New returns a store that calls open when it is needed, and again after each failure.
func New(open func() (*engine.Engine, error)) *Store { return &Store{open: open} }

// Opener returns a function that waits for the store and makes a handle on a scope. A
// caller that gives up does not stop the opening, which others may be waiting for.
func (s *Store) Opener(path string, options ...engine.ScopeOption) func(context.Context) (*engine.Scope, error) {
	return func(ctx context.Context) (*engine.Scope, error) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case opened := <-s.opening.DoChan("", s.get):
			if opened.Err != nil {
				return nil, opened.Err
			}
			return opened.Val.(*engine.Engine).Scope(path, options...)
		}
	}
}

func (s *Store) get() (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, engine.ErrClosed
	}
	if s.engine == nil {
		opened, err := s.open()
		if err != nil {
			return nil, err
		}
		s.engine = opened
	}
	return s.engine, nil
}

// Close closes the store if it was opened, and keeps it from opening later.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.engine == nil {
		return nil
	}
	return s.engine.Close()
}
