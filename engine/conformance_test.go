package engine_test

import (
	"path/filepath"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/conformance"
)

func TestConformance(t *testing.T) {
	conformance.Run(t, func(t *testing.T) conformance.Open {
		dir := filepath.Join(t.TempDir(), "store")
		return func(o engine.Options) (*engine.Engine, error) { return engine.Open(t.Context(), dir, o) }
	})
}
