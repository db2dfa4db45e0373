package tools_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/memstone/memstone/agent/internal/agenttest"
	"github.com/memstone/memstone/agent/tools"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/example"
)

// BenchmarkList sets the list tool, asked for one memory of 100,000, beside a bare count.
func BenchmarkList(b *testing.B) {
	scope, remove := example.Scope()
	defer remove()
	entries := make([]engine.Entry, 100_000)
	for i := range entries {
		entries[i] = engine.Entry{Text: fmt.Sprint("Turn ", i), Kind: engine.KindMessage}
	}
	_, err := scope.RememberBatch(b.Context(), entries)
	agenttest.Check(b, err)
	set := tools.New(scope, tools.Options{})

	b.Run("tool", func(b *testing.B) {
		for b.Loop() {
			if r := set.Call(b.Context(), "list", json.RawMessage(`{"limit":1}`)); r.IsError {
				b.Fatal(r.Text)
			}
		}
	})
	b.Run("count", func(b *testing.B) {
		for b.Loop() {
			_, err := scope.Count(b.Context(), engine.Filter{})
			agenttest.Check(b, err)
		}
	})
}
