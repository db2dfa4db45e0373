// Package agenttest gives the tests of the agent packages a store to work on.
package agenttest

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/internal/testkit/testenv"
	"github.com/memstone/memstone/storage"
)

// Store is a store in memory with a stand-in model, no judge, and a clock that the test moves.
type Store struct {
	*engine.Engine
	t    testing.TB
	days atomic.Int64
}

// Open returns a store that is closed when the test ends.
func Open(t testing.TB) *Store { return OpenWith(t, nil) }

// OpenWith is Open with a judge.
func OpenWith(t testing.TB, judge engine.Judge) *Store {
	t.Helper()
	s := &Store{t: t}
	var err error
	s.Engine, err = engine.OpenStore(t.Context(), store.On(vfs.NewMem(), storage.Folder("store", storage.Options{})),
		engine.Options{Embedder: &testenv.Embedder{}, Judge: judge, DisableJudge: judge == nil, Clock: s.Now})
	Check(t, err)
	t.Cleanup(func() { Check(t, s.Close()) })
	return s
}

// Now is 1 March 2026 until NextDay is called.
func (s *Store) Now() time.Time {
	return time.Date(2026, 3, 1+int(s.days.Load()), 12, 0, 0, 0, time.UTC)
}

// NextDay moves the clock on.
func (s *Store) NextDay() { s.days.Add(1) }

// In returns a handle on a scope.
func (s *Store) In(path string, options ...engine.ScopeOption) *engine.Scope {
	s.t.Helper()
	scope, err := s.Scope(path, options...)
	Check(s.t, err)
	return scope
}

// Put remembers an entry and returns its id.
func (s *Store) Put(path string, e engine.Entry) string {
	s.t.Helper()
	r, err := s.In(path).Remember(s.t.Context(), e)
	Check(s.t, err)
	return r.ID
}

// Check ends the test if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
