package ingest

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/hex"
	"os"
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

// releasedVault is what the first release's command ingested into testdata/release-1-vault.zip.
// It then stored 256 messages, so that it saved its indexes, and one fact after those.
var releasedVault = map[string]string{
	"Dune.md":     "---\nauthor: Frank Herbert\nrating: 5\nstatus: finished\n---\n",
	"Landlord.md": "---\naliases: [Giorgi]\nphone: \"555 0100\"\ndescription: owner of the flat\n---\nPrefers cash on the first of the month. #rent\n",
	"Sessions.md": "The client calls refreshAccessToken when a session lapses.\n",
}

func openReleasedVault(t *testing.T) *engine.Engine {
	archive, err := zip.OpenReader("testdata/release-1-vault.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	dir := t.TempDir()
	if err := os.CopyFS(dir, archive); err != nil {
		t.Fatal(err)
	}
	store, err := engine.Open(t.Context(), dir, engine.Options{Model: engine.NoModel})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func TestAStoreOfTheFirstReleaseGainsNamesAndParts(t *testing.T) {
	store := openReleasedVault(t)
	scope, _ := store.Scope("docs")
	finds := func(q engine.Query, text string) {
		t.Helper()
		hits, err := scope.Recall(t.Context(), q)
		if err != nil || len(hits) == 0 || !strings.Contains(hits[0].Text, text) {
			t.Errorf("%q found %+v, %v", q.Text, hits, err)
		}
	}
	findsNames := func() {
		t.Helper()
		for query, text := range map[string]string{
			"access token":      "refreshAccessToken",
			"invoice date":      "parseInvoiceDate",
			"Dune":              "Frank Herbert",
			"Landlord":          "Prefers cash",
			"Giorgi":            "Prefers cash",
			"owner of the flat": "Prefers cash",
			"255":               "entry 255",
		} {
			finds(engine.Query{Text: query}, text)
		}
	}
	findsNames()

	for id, content := range releasedVault {
		got, err := Reader(t.Context(), scope, strings.NewReader(content), Document{ID: id}, Options{})
		if err != nil || got.Status != Updated {
			t.Fatalf("%s: got %+v: %v", id, got, err)
		}
	}
	findsNames()
	finds(engine.Query{Text: "cash", Filter: engine.Filter{Tags: []string{"rent"}}}, "Prefers cash")
	if problems, err := store.Check(t.Context()); len(problems) > 0 || err != nil {
		t.Errorf("got %v, %v", problems, err)
	}
}
