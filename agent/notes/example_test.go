package notes_test

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/memstone/memstone/agent/notes"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/example"
)

// Pass the input of each call of Anthropic's memory tool to Handle.
func Example() {
	ctx := context.Background()
	scope, remove := example.Scope(engine.AsAgent()) // from Engine.Scope in a real program
	defer remove()

	handler := notes.New(scope)
	text, isError := handler.Handle(ctx, json.RawMessage(`{"command": "create", "path": "/memories/plan.md", "file_text": "1. Fix the build"}`))
	fmt.Println(text, isError)
	// Output: File created successfully at: /memories/plan.md false
}
