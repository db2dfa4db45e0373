package engine_test

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage"
)

// Whatever is imported must be readable, exportable and erasable.
func FuzzImport(f *testing.F) {
	export, err := os.ReadFile("testdata/format-1.jsonl")
	check(f, err)
	f.Add(strings.Join(strings.SplitAfter(string(export), "\n")[:8], ""))
	f.Fuzz(func(t *testing.T, data string) {
		ctx := t.Context()
		e, err := engine.OpenStore(ctx, store.On(vfs.NewMem(), storage.Folder("s", storage.Options{})), engine.Options{Model: engine.NoModel})
		check(t, err)
		defer e.Close()
		if _, err := e.Import(ctx, strings.NewReader(data)); err != nil && !errors.Is(err, engine.ErrInvalid) && !errors.Is(err, engine.ErrVersion) {
			t.Fatal(err)
		}
		check(t, e.Export(ctx, new(bytes.Buffer), ""))
		scopes, err := e.Scopes(ctx, "")
		check(t, err)
		for _, info := range scopes {
			s := scopeOf(t, e, info.Path)
			all, err := s.List(ctx, engine.Listing{All: true})
			check(t, err)
			for _, m := range all {
				if err := erase(s, engine.Erasure{IDs: []string{m.ID}}); err != nil && !errors.Is(err, engine.ErrNotFound) {
					t.Fatal(err)
				}
			}
			if n := total(t, s); n != 0 {
				t.Fatalf("%d memories cannot be erased", n)
			}
		}
	})
}
