package main

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(eraseCommand) }

func eraseCommand(a *app) *cobra.Command {
	var e engine.Erasure
	var filter engine.Filter
	cmd := &cobra.Command{
		Use:   "erase [ID...]",
		Short: "Remove memories from every file of the store, for good",
		Example: `  memstone erase 01JC4Q9Z8M2X7V5T3R1N0B6K4D
  memstone erase --tag medical --dry-run
  memstone erase --document ~/notes/diary.md
  memstone erase --all --yes --recursive --scope acme/ana`,
	}
	filterFlags(cmd, &filter)
	f := cmd.Flags()
	f.BoolVar(&e.Only, "only", false, "take just that version, not its whole history")
	f.BoolVar(&e.All, "all", false, "take the whole scope, which must be named with --scope")
	f.BoolVar(&e.Recursive, "recursive", false, "with --all, take the scopes below it too")
	f.BoolVar(&e.DryRun, "dry-run", false, "show what would be erased, and erase nothing")
	yes := f.Bool("yes", false, "confirm --all")
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		e.IDs = ids
		switch {
		case reflect.DeepEqual(filter, engine.Filter{}):
		case reflect.DeepEqual(filter, engine.Filter{Document: filter.Document}):
			e.Documents = []string{filter.Document}
		default:
			e.Filter = &filter
		}
		switch selected := len(e.Documents) > 0 || e.Filter != nil; {
		case e.All && (selected || len(ids) > 0), !e.All && selected == (len(ids) > 0):
			return usagef("say what to erase in one way: ids, a filter, --document or --all")
		case e.Recursive && !e.All:
			return usagef("--recursive goes with --all")
		case e.All && !cmd.Flag("scope").Changed:
			return usagef("--all needs the scope to be named with --scope")
		case e.All && !*yes && !e.DryRun:
			return usagef("--all cannot be undone; add --yes, or --dry-run to see what it would take")
		}
		return a.withScope(cmd.Context(), a.existing(), func(s *engine.Scope) error {
			receipt, err := s.Erase(cmd.Context(), e)
			if err != nil {
				return err
			}
			return emit(a, receipt, func() string { return describeReceipt(receipt) })
		})
	}
	return cmd
}

func describeReceipt(r engine.Receipt) string {
	text := "erased "
	if r.DryRun {
		text = "would erase "
	}
	text += plural(r.Count, "memory", "memories")
	if r.Documents > 0 {
		text += ", " + plural(r.Documents, "document", "documents")
	}
	if r.Scopes > 0 {
		text += ", " + plural(r.Scopes, "scope", "scopes")
	}
	const most = 20
	if len(r.IDs) > most {
		return fmt.Sprintf("%s\n%s\n    and %d more; --json lists them all", text, indent(strings.Join(r.IDs[:most], "\n")), len(r.IDs)-most)
	}
	return strings.TrimSpace(text + "\n" + indent(strings.Join(r.IDs, "\n")))
}
