package engine_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/memstone/memstone/engine"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openDir(t testing.TB, dir string, o engine.Options) *engine.Engine {
	t.Helper()
	e, err := engine.Open(t.Context(), dir, o)
	check(t, err)
	t.Cleanup(func() { check(t, e.Close()) })
	return e
}

func scopeOf(t testing.TB, e *engine.Engine, path string) *engine.Scope {
	t.Helper()
	s, err := e.Scope(path)
	check(t, err)
	return s
}

func fill(t testing.TB, s *engine.Scope, n int) {
	t.Helper()
	entries := make([]engine.Entry, n)
	for i := range entries {
		entries[i] = engine.Entry{Kind: engine.KindMessage, Text: fmt.Sprint("ordinary message ", i)}
	}
	_, err := s.RememberBatch(t.Context(), entries)
	check(t, err)
}

func total(t testing.TB, s *engine.Scope) int {
	t.Helper()
	counts, err := s.Count(t.Context(), engine.Filter{})
	check(t, err)
	return counts.Total
}

func erase(s *engine.Scope, e engine.Erasure) error {
	_, err := s.Erase(context.Background(), e)
	return err
}
