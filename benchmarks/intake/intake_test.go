package intake

import (
	"testing"

	"github.com/memstone/memstone/internal/testkit/testenv"
)

func TestAllThreeSidesEmbedEveryChunk(t *testing.T) {
	model := &testenv.Embedder{}
	speeds, err := Throughput(t.Context(), model, 0.1, 1)
	chunks := 0
	for _, s := range speeds {
		if chunks += s.Chunks; min(s.Ingest, s.Embedder, s.SameTexts) <= 0 {
			t.Error(s)
		}
	}
	if err != nil || chunks == 0 || model.Embedded.Load() < int64(3*chunks) {
		t.Errorf("%d chunks, %d texts embedded: %v", chunks, model.Embedded.Load(), err)
	}
}

func TestTheLargeRunIsTenTimesTheSmall(t *testing.T) {
	growth, err := Scaling(t.Context(), 0.006)
	if err != nil || len(growth) != 2*len(workloads) {
		t.Fatal(growth, err)
	}
	for _, g := range growth {
		if g.Large.Chunks < 8*g.Small.Chunks || g.Large.Chunks > 12*g.Small.Chunks {
			t.Error(g)
		}
	}
}
