// Package transcript ingests one chat transcript so that facts can be drawn from it.
package transcript

import (
	"cmp"
	"context"
	"fmt"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest"
	"github.com/memstone/memstone/internal/fault"
)

// Transcript is a file that has been read and not stored.
type Transcript struct {
	// Document is the id that the file has in a store.
	Document string
	Turns    []engine.Memory
	Warnings []string

	path   string
	source engine.Source
}

// Read reads a file with the scope's model, and stores nothing. source may be empty.
func Read(ctx context.Context, scope *engine.Scope, path string, source engine.Source) (*Transcript, error) {
	t := &Transcript{path: path, source: source}
	warnings, err := t.ingest(ctx, scope, ingest.Options{Source: source, DryRun: t.add})
	if err != nil {
		return nil, err
	}
	if len(t.Turns) == 0 {
		return nil, fault.Advise(fault.Invalid("%s is not a chat transcript with roles", path), fault.StoreTurns)
	}
	t.Warnings = warnings
	return t, nil
}

func (t *Transcript) add(document string, e engine.Entry) {
	t.Document = document
	if e.Kind == engine.KindMessage {
		source := cmp.Or(e.Source, engine.SourceExternal)
		t.Turns = append(t.Turns, engine.Memory{Text: e.Text, At: e.At, Source: source, Speaker: e.Speaker, Session: e.Session})
	}
}

// Store ingests the file. One that was ingested before keeps its tags and metadata, and
// its source unless Read was given another.
func (t *Transcript) Store(ctx context.Context, scope *engine.Scope) error {
	before, err := scope.List(ctx, engine.Listing{Filter: engine.Filter{Document: t.Document}, Limit: 1})
	if err != nil {
		return err
	}
	o := ingest.Options{Source: t.source}
	if len(before) > 0 {
		o.Source = cmp.Or(t.source, before[0].Source)
		o.Tags = before[0].Tags
		o.Meta = before[0].Meta
	}
	_, err = t.ingest(ctx, scope, o)
	return err
}

func (t *Transcript) ingest(ctx context.Context, scope *engine.Scope, o ingest.Options) (warnings []string, err error) {
	var result ingest.Result
	o.OnResult = func(r ingest.Result) { result = r }
	// The file was asked for by name, so no rule may skip it.
	o.Hidden = true
	o.NoIgnore = true
	if _, err := ingest.Paths(ctx, scope, []string{t.path}, o); err != nil {
		return nil, err
	}
	if result.Err != nil {
		return nil, fmt.Errorf("%s: %w", t.path, result.Err)
	}
	return result.Warnings, nil
}
