package format

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/memstone/memstone/ingest/internal/doc"
)

// chat is what the readers of conversations share. They write what was said, and count the rest.
type chat struct {
	w       *doc.Writer
	kind    string
	session string // unless the file names one
	skipped map[string]int
}

func (in *Input) newChat(kind string) *chat {
	return &chat{w: in.w, kind: kind, session: strings.TrimSuffix(in.Name, path.Ext(in.Name)), skipped: map[string]int{}}
}

func (c *chat) noteSkipped() {
	var counts []string
	for _, what := range sortedKeys(c.skipped) {
		counts = append(counts, doc.Count(c.skipped[what], what))
	}
	if len(counts) > 0 {
		c.w.Note("read as a %s; skipped %s", c.kind, strings.Join(counts, ", "))
	}
}

func sortedKeys(counts map[string]int) []string { return slices.Sorted(maps.Keys(counts)) }
