package engine_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/memstone/memstone/engine"
)

func TestExpiryLeavesTheFilesWithinADayAndCostsNoReaderBefore(t *testing.T) {
	const secret = "Qx7Zr4Wk9Jv2"
	dir := t.TempDir()
	now := day(0)
	options := engine.Options{Model: engine.NoModel, Clock: func() time.Time { return now }}
	e := openDir(t, dir, options)
	// The payloads make the store too large to be swept at each opening.
	entries := []engine.Entry{{Kind: engine.KindMessage, Text: secret, TTL: time.Hour}}
	for range 40 {
		payload := make([]byte, 30<<10)
		_, _ = rand.Read(payload)
		entries = append(entries, engine.Entry{Kind: engine.KindMessage, Text: "ballast", Payload: payload})
	}
	_, err := scopeOf(t, e, "s").RememberBatch(t.Context(), entries)
	check(t, err)
	check(t, e.Close())

	readAt := func(at time.Time) (inFiles bool) {
		now = at
		e := openDir(t, dir, options)
		if visible, err := scopeOf(t, e, "s").List(t.Context(), engine.Listing{}); err != nil || len(visible) != 40 {
			t.Errorf("%d memories are visible: %v", len(visible), err)
		}
		check(t, e.Close())
		paths, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
		for _, path := range paths {
			data, _ := os.ReadFile(path)
			inFiles = inFiles || strings.Contains(string(data), secret)
		}
		return inFiles
	}
	if !readAt(day(0).Add(2 * time.Hour)) {
		t.Error("a reader has rewritten the store")
	}
	if readAt(day(0).Add(25 * time.Hour)) {
		t.Error("the text is still there a day after it expired")
	}
}
