package ingest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAWatchLeavesDescriptorsForTheStore(t *testing.T) {
	small, large := t.TempDir(), t.TempDir()
	events, err := newFolderEvents()
	if err != nil {
		t.Fatal(err)
	}
	defer events.Close()
	events.perFile = true
	pass := func() []string {
		events.startPass()
		events.room = 3
		events.follow(large)
		events.follow(small)
		return events.WatchList()
	}
	if got := pass(); len(got) != 2 || events.partial {
		t.Errorf("two empty folders are followed as %q", got)
	}
	for _, name := range []string{"a", "b", "c"} {
		if err := os.WriteFile(filepath.Join(large, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got := pass(); !slices.Equal(got, []string{small}) || !events.partial {
		t.Errorf("once a folder has grown, %q are followed", got)
	}
}
