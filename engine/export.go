package engine

import (
	"bufio"
	"context"
	"encoding/json"
	"io"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/span"
)

// Export writes root and the scopes below it, or every scope if root is empty, as JSON
// Lines: records of every kind with their history, links and vectors. Each scope is cut
// at the moment that its export starts. Expired memories are left out. The last line
// counts the memories, so that Import can tell an export that has been cut short.
func (e *Engine) Export(ctx context.Context, w io.Writer, root string) error {
	scopes, err := e.Scopes(ctx, root)
	if err != nil {
		return err
	}
	space, err := e.askSpace(ctx, nil)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(w)
	ex := &exporter{engine: e, out: json.NewEncoder(buffered), generation: space.Generation}
	ex.out.SetEscapeHTML(false)
	if err := ex.out.Encode(exportLine{Version: exportVersion, Model: &space.Model, Custom: space.Custom}); err != nil {
		return err
	}
	for _, s := range scopes {
		if err := ex.writeScope(ctx, s); err != nil {
			return err
		}
	}
	if err := ex.out.Encode(exportLine{End: &exportEnd{Memories: ex.written}}); err != nil {
		return err
	}
	return buffered.Flush()
}

type exporter struct {
	engine     *Engine
	out        *json.Encoder
	generation uint32
	written    int // memories
}

func (ex *exporter) writeScope(ctx context.Context, s ScopeInfo) error {
	if s.Retention > 0 {
		if err := ex.out.Encode(exportLine{RetainScope: s.Path, RetainFor: span.Format(s.Retention)}); err != nil {
			return err
		}
	}
	for cursor := (wire.Cursor{Generation: ex.generation}); !cursor.Done; {
		page, err := callAs(ctx, ex.engine, wire.Caller{Scope: s.Path}, wire.Export, cursor)
		if err != nil {
			return err
		}
		for _, exported := range page.Records {
			if err := ex.out.Encode(lineOf(exported)); err != nil {
				return err
			}
		}
		ex.written += len(page.Records)
		cursor = page.Next
	}
	return nil
}
