package recall

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/memstone/memstone/benchmarks/recall/dataset"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest"
)

// Load stores a corpus in an empty scope, and returns its memories by the ids that
// the store gave them. progress is told how many more have been stored.
func Load(ctx context.Context, scope *engine.Scope, c *dataset.Corpus, progress func(int)) (map[string]dataset.Memory, error) {
	stored := make(map[string]dataset.Memory, len(c.Memories))
	for _, folder := range c.Folders {
		if err := loadFolder(ctx, scope, folder, stored); err != nil {
			return nil, err
		}
	}
	for batch := range slices.Chunk(c.Memories, 128) {
		entries := make([]engine.Entry, len(batch))
		for i, m := range batch {
			entries[i] = engine.Entry{Text: m.Text, Kind: engine.Kind(m.Kind), Speaker: m.Speaker, Session: m.Session, At: m.At}
		}
		results, _ := scope.RememberBatch(ctx, entries) // each result has its own error
		for i, res := range results {
			if res.Err != nil {
				return nil, fmt.Errorf("memory %s: %w", batch[i].ID, res.Err)
			}
			if _, merged := stored[res.ID]; !merged {
				stored[res.ID] = batch[i]
			}
		}
		progress(len(batch))
	}
	return stored, nil
}

// loadFolder ingests a folder, and adds its passages to stored.
func loadFolder(ctx context.Context, scope *engine.Scope, folder string, stored map[string]dataset.Memory) error {
	// A document's id is its real path.
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return err
	}
	summary, err := ingest.Paths(ctx, scope, []string{folder}, ingest.Options{})
	if err != nil {
		return err
	}
	if len(summary.Failed) > 0 {
		return fmt.Errorf("%s: %w", summary.Failed[0].ID, summary.Failed[0].Err)
	}
	for m, err := range scope.Each(ctx, engine.Listing{}) {
		if err != nil {
			return err
		}
		if _, known := stored[m.ID]; known {
			continue
		}
		name, err := filepath.Rel(folder, m.Document)
		if err != nil {
			return err
		}
		id := filepath.ToSlash(name)
		if m.Place.Row > 0 {
			id += "#" + strconv.Itoa(m.Place.Row)
		}
		stored[m.ID] = dataset.Memory{ID: id, Text: m.Text, Kind: string(m.Kind), Speaker: m.Speaker}
	}
	return nil
}
