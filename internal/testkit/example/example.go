// Package example keeps the runnable examples short.
package example

import (
	"context"
	"log"
	"os"

	"github.com/memstone/memstone/engine"
)

// Check ends the example if there is an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Folder returns an empty folder, and a function that removes it.
func Folder() (dir string, remove func()) {
	dir, err := os.MkdirTemp("", "example")
	Check(err)
	return dir, func() { Check(os.RemoveAll(dir)) }
}

// Store opens an empty store that needs no model, and returns a function that removes it.
func Store() (mem *engine.Engine, remove func()) {
	dir, removeFolder := Folder()
	mem, err := engine.Open(context.Background(), dir, engine.Options{Model: engine.NoModel})
	Check(err)
	return mem, func() {
		Check(mem.Close())
		removeFolder()
	}
}

// Scope returns the scope "ana" of such a store.
func Scope(options ...engine.ScopeOption) (scope *engine.Scope, remove func()) {
	mem, remove := Store()
	scope, err := mem.Scope("ana", options...)
	Check(err)
	return scope, remove
}
