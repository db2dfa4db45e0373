package intake

import (
	"testing"

	"github.com/memstone/memstone/internal/testenv"
)

func TestBothSidesEmbedTheSameTexts(t *testing.T) {
	model := &testenv.Embedder{}
	speeds, err := Throughput(t.Context(), model, 0.1, 1)
	chunks := 0
	for _, s := range speeds {
		chunks += s.Chunks
	}
	if err != nil || chunks == 0 || model.Embedded.Load() != int64(2*chunks) {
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
