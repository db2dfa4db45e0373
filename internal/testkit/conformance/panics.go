package conformance

import (
	"context"
	"testing"

	"github.com/memstone/memstone/internal/store"
)

// SurvivesPanics panics in each of a backend's callbacks, more often than a pool has
// connections, and then needs every lock. If one is still held, the test does not end.
func SurvivesPanics(t *testing.T, b store.Backend) {
	calls := map[string]func(ctx context.Context, inside func()) error{
		"View": func(ctx context.Context, inside func()) error {
			return b.View(ctx, []string{"s"}, func(store.Reader) error { inside(); return nil })
		},
		"Update": func(ctx context.Context, inside func()) error {
			return b.Update(ctx, "s", func(r store.Reader) (*store.Changes, error) {
				inside()
				return &store.Changes{Seq: r.Head().Seq + 1}, nil
			})
		},
		"UpdateSettings": func(ctx context.Context, inside func()) error {
			return b.UpdateSettings(ctx, func(*store.Settings) error { inside(); return nil })
		},
	}
	for name, call := range calls {
		for range 40 {
			if cause := panicOf(func() { _ = call(t.Context(), func() { panic(name) }) }); cause != name {
				t.Fatalf("the panic in %s came out as %v", name, cause)
			}
		}
		for next, call := range calls {
			if err := call(t.Context(), func() {}); err != nil {
				t.Errorf("%s after a panic in %s: %v", next, name, err)
			}
		}
	}
	if err := b.Close(); err != nil {
		t.Error(err)
	}
}

func panicOf(run func()) (cause any) {
	defer func() { cause = recover() }()
	run()
	return nil
}
