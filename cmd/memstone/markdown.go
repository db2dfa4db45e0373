package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/memstone/memstone/agent/markdown"
	"github.com/memstone/memstone/engine"
)

func (a *app) exportMarkdown(ctx context.Context, dir string) error {
	return a.withScope(ctx, a.existing(), func(s *engine.Scope) error {
		r, err := markdown.Export(ctx, s, dir)
		if err != nil {
			return err
		}
		return emit(a, r, func() string {
			text := fmt.Sprintf("wrote %s to %s in %s; MEMORY.md shows %d", plural(r.Facts, "fact", "facts"), plural(len(r.Files), "file", "files"), dir, r.Indexed)
			if r.External > 0 {
				text += "\n" + indent("left out "+plural(r.External, "external fact", "external facts"))
			}
			return text
		})
	})
}

func (a *app) importMarkdown(ctx context.Context, dir string) error {
	folder, err := markdown.Read(dir)
	if err != nil {
		return err
	}
	return a.withScope(ctx, a.creating(), func(s *engine.Scope) error {
		r, err := folder.Import(ctx, s)
		return a.emitPartial(r, describeImport(r), r.Errors, err)
	})
}

func describeImport(r markdown.ImportResult) string {
	text := fmt.Sprintf("added %d, edited %d, forgot %d, unchanged %d", r.Added, r.Edited, len(r.Forgotten), r.Unchanged)
	if len(r.Forgotten) > 0 {
		text += "\n" + indent("to undo the forgetting: memstone restore "+strings.Join(r.Forgotten, " "))
	}
	if len(r.Kept) > 0 {
		text += "\n" + indent("not forgotten, having changed since the export: "+strings.Join(r.Kept, ", "))
	}
	if len(r.Conflicts) > 0 {
		text += "\n" + indent("in conflict: "+strings.Join(r.Conflicts, ", ")+"; settle them with `memstone resolve`")
	}
	return text
}
