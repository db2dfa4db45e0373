// Package conformance is the behaviour that every way of reaching a store must
// share: Pebble, the local socket and PostgreSQL all run it.
package conformance

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

// Open opens one store: empty the first time, and as it was left after that.
type Open func(engine.Options) (*engine.Engine, error)

type check struct {
	name string
	run  func(*world)
}

// Run runs the suite. fresh is called for each store that it needs.
func Run(t *testing.T, fresh func(t *testing.T) Open) {
	for _, c := range slices.Concat(writing, judging, claims, rulings, reading, searching, reach, erasing, documents, moving, quotas, longRecords) {
		t.Run(c.name, func(t *testing.T) { c.run(newWorld(t, fresh)) })
	}
}

// world is a store with a clock that the test moves, and a handle on "acme/ana".
type world struct {
	*testing.T
	fresh    func(t *testing.T) Open
	open     Open
	options  engine.Options
	embedder *testenv.Embedder
	now      atomic.Int64

	ctx context.Context
	e   *engine.Engine
	ana *engine.Scope
}

func newWorld(t *testing.T, fresh func(t *testing.T) Open) *world {
	w := &world{T: t, fresh: fresh, open: fresh(t), embedder: &testenv.Embedder{}, ctx: context.Background()}
	w.now.Store(date("2026-06-01").UnixMicro())
	w.options = engine.Options{Embedder: w.embedder, DisableJudge: true, Clock: func() time.Time { return time.UnixMicro(w.now.Load()) }}
	w.reopen()
	t.Cleanup(func() {
		if problems, err := w.e.Check(w.ctx); len(problems) > 0 || err != nil {
			t.Errorf("check: %v, %v", problems, err)
		}
		w.ok(w.e.Close())
	})
	return w
}

func (w *world) reopen() {
	w.Helper()
	if w.e != nil {
		w.ok(w.e.Close())
	}
	e, err := w.open(w.options)
	w.ok(err)
	w.e, w.ana = e, nil
	w.ana = w.scope("acme/ana")
}

func (w *world) pass(d time.Duration) { w.now.Add(d.Microseconds()) }

func date(text string) time.Time {
	t, _ := time.Parse(time.DateOnly, text) // the tests' dates are literals
	return t
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// fails requires an error of a class whose text has all the words.
func (w *world) fails(err, class error, words ...string) {
	w.Helper()
	if !errors.Is(err, class) {
		w.Fatalf("got the error %v, want one of class %q", err, class)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			w.Errorf("%q does not mention %q", err, word)
		}
	}
}

func same[T any](w *world, got, want T) {
	w.Helper()
	if !reflect.DeepEqual(got, want) {
		w.Fatalf("got %+v, want %+v", got, want)
	}
}

func errOf[T any](_ T, err error) error { return err }

func (w *world) scope(path string, options ...engine.ScopeOption) *engine.Scope {
	w.Helper()
	s, err := w.e.Scope(path, options...)
	w.ok(err)
	return s
}

// put writes an entry, requires an action, and returns the id.
func (w *world) put(s *engine.Scope, e engine.Entry, want engine.Action) string {
	w.Helper()
	r, err := s.Remember(w.ctx, e)
	w.ok(err)
	if r.Action != want {
		w.Fatalf("%q was %s, want %s: %+v", e.Text, r.Action, want, r)
	}
	return r.ID
}

func (w *world) add(text string) string {
	w.Helper()
	return w.put(w.ana, engine.Entry{Text: text}, engine.Added)
}

func (w *world) get(id string) engine.Memory {
	w.Helper()
	m, err := w.ana.Get(w.ctx, id)
	w.ok(err)
	return m
}

func texts(memories []engine.Memory) string {
	var all []string
	for _, m := range memories {
		all = append(all, m.Text)
	}
	return strings.Join(all, " | ")
}

func (w *world) list(s *engine.Scope, f engine.Filter) string {
	w.Helper()
	found, err := s.List(w.ctx, engine.Listing{Filter: f})
	w.ok(err)
	return texts(found)
}

// current returns the texts of ana's current memories, in the order written.
func (w *world) current() string { w.Helper(); return w.list(w.ana, engine.Filter{}) }

func (w *world) history(id string) string {
	w.Helper()
	versions, err := w.ana.History(w.ctx, id)
	w.ok(err)
	return texts(versions)
}

func (w *world) recall(s *engine.Scope, q engine.Query) string {
	w.Helper()
	hits, err := s.Recall(w.ctx, q)
	w.ok(err)
	var found []engine.Memory
	for _, h := range hits {
		found = append(found, h.Memory)
	}
	return texts(found)
}

func (w *world) erase(s *engine.Scope, e engine.Erasure) engine.Receipt {
	w.Helper()
	r, err := s.Erase(w.ctx, e)
	w.ok(err)
	return r
}

func (w *world) batch(s *engine.Scope, entries ...engine.Entry) []engine.Result {
	w.Helper()
	results, err := s.RememberBatch(w.ctx, entries)
	w.ok(err)
	return results
}

type meta = map[string]engine.Value
