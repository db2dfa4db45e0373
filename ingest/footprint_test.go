package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/memstone/memstone/ingest"
)

func TestAFileThatIsTooMuchForTheIndexesIsRefusedBeforeAnyOfItIsEmbedded(t *testing.T) {
	var words strings.Builder
	for n := range 150_000 {
		fmt.Fprintf(&words, "w%07d ", n)
	}
	d := newDesk(t, map[string]string{"rows.csv": "a,b\n" + strings.Repeat("x,1\n", 300_000), "words.txt": words.String()})
	for _, r := range d.ingest(ingest.Options{MaxIndexed: 1 << 20}, "rows.csv failed; words.txt failed") {
		if !strings.Contains(r.Err.Error(), "1 MiB of indexes; split it, or raise Options.MaxIndexed") {
			t.Error(r.Err)
		}
	}
	if n := d.model.Embedded.Load(); n != 0 {
		t.Errorf("%d chunks were embedded", n)
	}
}
