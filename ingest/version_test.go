package ingest

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

func TestAFileThatAnOlderReaderStoredIsReadAgain(t *testing.T) {
	const content = "Date,Description,Sum\n2025-04-18,BAKERY,6.50\n2025-04-19,TAXI,11.00\n,TBILISI\n"
	store, err := engine.Open(t.Context(), t.TempDir(), engine.Options{Embedder: &testenv.Embedder{}, DisableJudge: true})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	scope, _ := store.Scope("docs")
	// This is the digest, and these are the rows, that version 1 of the reader stored.
	digest := sha256.Sum256([]byte(`[1,"","a.csv","csv","external",null,{},"","",0,false,256]` + "\n" + content))
	_, err = scope.PutDocument(t.Context(), engine.Document{ID: "a.csv", Digest: hex.EncodeToString(digest[:])}, func(yield func(engine.Entry, error) bool) {
		for _, text := range []string{"Date: 2025-04-18; Description: BAKERY; Sum: 6.50", "Date: 2025-04-19; Description: TAXI; Sum: 11.00", "Description: TBILISI"} {
			yield(engine.Entry{Text: text}, nil)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	got, err := Reader(t.Context(), scope, strings.NewReader(content), Document{ID: "a.csv"}, Options{})
	if err != nil || got.Status != Updated || got.Chunks != 2 || got.Embedded != 1 {
		t.Errorf("got %+v: %v", got, err)
	}
}
