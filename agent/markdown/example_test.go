package markdown_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/memstone/memstone/agent/markdown"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/example"
)

// A person corrects a line of the export, and the import makes a new version of its fact.
func Example() {
	ctx := context.Background()
	scope, remove := example.Scope() // from Engine.Scope in a real program
	defer remove()
	dir, removeDir := example.Folder()
	defer removeDir()

	_, err := scope.Remember(ctx, engine.Entry{Text: "950 a month", Key: "rent"})
	example.Check(err)
	_, err = markdown.Export(ctx, scope, dir)
	example.Check(err)

	path := filepath.Join(dir, "facts.md")
	text, err := os.ReadFile(path)
	example.Check(err)
	example.Check(os.WriteFile(path, bytes.Replace(text, []byte("950 a"), []byte("990 a"), 1), 0o600))

	folder, err := markdown.Read(dir)
	example.Check(err)
	result, err := folder.Import(ctx, scope)
	example.Check(err)
	rent, err := scope.Lookup(ctx, engine.KindFact, "rent")
	example.Check(err)
	fmt.Println(result.Edited, rent.Text)
	// Output: 1 990 a month
}
