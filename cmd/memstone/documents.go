package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest"
)

func init() { register(documentsCommand) }

type documentLine struct {
	Path string `json:"path"`
	engine.Document
}

func documentsCommand(a *app) *cobra.Command {
	with := func(use func(context.Context, *engine.Scope, []engine.Document, []string) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, names []string) error {
			if slices.Contains(names, "") {
				return usagef("a path is empty")
			}
			return a.withScope(cmd.Context(), a.existing(), func(s *engine.Scope) error {
				all, err := s.Documents(cmd.Context())
				if err != nil {
					return err
				}
				slices.SortFunc(all, func(x, y engine.Document) int { return strings.Compare(x.ID, y.ID) })
				return use(cmd.Context(), s, all, names)
			})
		}
	}
	cmd := &cobra.Command{
		Use:   "documents",
		Short: "List or remove the documents that were ingested",
		Example: `  memstone documents
  memstone documents list ~/statements
  memstone documents remove ~/notes/old.md`,
		Args: cobra.NoArgs, RunE: with(a.listDocuments),
	}
	cmd.AddCommand(&cobra.Command{
		Use: "list [PATH...]", Aliases: []string{"ls"}, Short: "List the documents, or those under the paths", RunE: with(a.listDocuments),
	}, &cobra.Command{
		Use: "remove PATH...", Aliases: []string{"rm"}, Args: cobra.MinimumNArgs(1), RunE: with(a.removeDocuments),
		Short: "Erase documents, by file, folder or id, with all their chunks; the files stay",
	})
	return cmd
}

// namedDocuments picks the documents that the names stand for. The error is errReported if
// a name stands for none.
func (a *app) namedDocuments(all []engine.Document, names []string) (picked []engine.Document, err error) {
	chosen := map[string]bool{}
	for _, name := range names {
		path, _ := filepath.Abs(name) // the file may be gone
		folder := strings.TrimSuffix(path, string(filepath.Separator)) + string(filepath.Separator)
		isID := slices.ContainsFunc(all, func(d engine.Document) bool { return d.ID == name })
		found := false
		for _, d := range all {
			if d.ID == name || !isID && path != "" && (d.ID == path || strings.HasPrefix(d.ID, folder)) {
				chosen[d.ID], found = true, true
			}
		}
		if !found {
			a.errorf("document %q not found in scope %s", name, a.scope)
			err = errReported
		}
	}
	return slices.DeleteFunc(all, func(d engine.Document) bool { return len(names) > 0 && !chosen[d.ID] }), err
}

func (a *app) listDocuments(ctx context.Context, s *engine.Scope, all []engine.Document, names []string) error {
	zone, err := s.Zone(ctx)
	if err != nil {
		return err
	}
	documents, missing := a.namedDocuments(all, names)
	for _, d := range documents {
		human := func() string {
			return fmt.Sprintf("%-16s %13s  %s", formatTime(d.Updated.In(zone)), plural(d.Chunks, "chunk", "chunks"), d.ID)
		}
		if err := emit(a, documentLine{d.ID, d}, human); err != nil {
			return err
		}
	}
	return missing
}

func (a *app) removeDocuments(ctx context.Context, s *engine.Scope, all []engine.Document, names []string) error {
	// An interrupted ingest leaves passages out of sight, and those go too.
	unfinished, err := s.UnfinishedDocuments(ctx)
	if err != nil {
		return err
	}
	for _, id := range unfinished {
		if !slices.ContainsFunc(all, func(d engine.Document) bool { return d.ID == id }) {
			all = append(all, engine.Document{ID: id})
		}
	}
	documents, missing := a.namedDocuments(all, names)
	if len(documents) == 0 {
		return missing
	}
	var gone engine.Erasure
	for _, d := range documents {
		gone.Documents = append(gone.Documents, d.ID)
	}
	if _, err := s.Erase(ctx, gone); err != nil {
		return err
	}
	for _, d := range documents {
		human := func() string { return fmt.Sprintf("removed %s (%s)", d.ID, plural(d.Chunks, "chunk", "chunks")) }
		if err := emit(a, ingestLine{Path: d.ID, Status: ingest.Removed, Chunks: d.Chunks}, human); err != nil {
			return err
		}
	}
	return missing
}
