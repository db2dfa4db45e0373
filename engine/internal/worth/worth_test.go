package worth

import (
	"testing"

	"github.com/memstone/memstone/engine/internal/judge"
)

func TestTheHeadFitsTheJudgesAdapter(t *testing.T) {
	head, err := builtIn()
	if err != nil || head.Adapter != judge.AdapterDigest() {
		t.Errorf("the judge's adapter has changed; run `go run ./engine/internal/worth/fit` from the top of the repository (%v)", err)
	}
}
