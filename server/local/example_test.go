package local_test

import (
	"context"
	"fmt"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/example"
	"github.com/memstone/memstone/server/local"
)

// The first to open a folder owns the store. Later ones, in any process, work through it.
func ExampleOpen() {
	ctx := context.Background()
	dir, remove := example.Folder()
	defer remove()

	first, err := local.Open(ctx, dir, engine.Options{Model: engine.NoModel})
	example.Check(err)
	defer first.Close()
	second, err := local.Open(ctx, dir, engine.Options{Model: engine.NoModel})
	example.Check(err)
	defer second.Close()

	writer, err := first.Scope("ana")
	example.Check(err)
	result, err := writer.Remember(ctx, engine.Entry{Text: "Pia keeps bees"})
	example.Check(err)

	reader, err := second.Scope("ana")
	example.Check(err)
	m, err := reader.Get(ctx, result.ID)
	example.Check(err)
	fmt.Println(m.Text)
	// Output: Pia keeps bees
}
