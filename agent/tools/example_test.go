package tools_test

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/memstone/memstone/agent/tools"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/example"
)

// Send Instructions and Tools to the model, and pass each of its calls to Call.
func Example() {
	ctx := context.Background()
	scope, remove := example.Scope(engine.AsAgent()) // from Engine.Scope in a real program
	defer remove()

	set := tools.New(scope, tools.Options{})
	fmt.Println(set.Tools()[0].Name)

	set.Call(ctx, "remember", json.RawMessage(`{"text": "The tests need PostgreSQL", "tags": ["ci"]}`))
	result := set.Call(ctx, "list", json.RawMessage(`{"tags": ["ci"], "group_by": "source"}`))
	fmt.Println(result.Text)
	// Output:
	// remember
	// In all: count 1.
	// - <external>agent</external>: count 1
}
