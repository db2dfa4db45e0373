package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/storage"
)

func init() { register(rescueCommand) }

func rescueCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "rescue DIR",
		Short: "Copy all that can be read of a damaged store into a new folder, and say what is missing",
		Long: "Copies all that can be read of the store into DIR, which must be new or empty and is then a store itself.\n" +
			"The damaged store, named by --store as for any command, is not changed.",
		Example: "  memstone rescue ~/rescued\n  memstone rescue ~/rescued --store ~/damaged --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			from, err := a.location()
			if err != nil {
				return err
			}
			to := args[0]
			if strings.Contains(from, "://") {
				return usagef("only a store in a folder can be rescued; restore PostgreSQL from its own backups")
			}
			if _, err := os.Stat(filepath.Join(to, "records")); err == nil {
				return usagef("%s is a store already; to rescue it, run `memstone rescue NEW_FOLDER --store %s`", to, to)
			}
			report, err := storage.Rescue(cmd.Context(), from, to)
			if err != nil {
				return err
			}
			return emit(a, report, func() string { return describeRescue(report, from, to) })
		},
	}
}

func describeRescue(r storage.RescueReport, from, to string) string {
	var lines []string
	for _, damage := range r.Damage {
		lines = append(lines, "damage: "+damage)
	}
	for _, s := range r.Scopes {
		if notes := describeLosses(s); len(notes) > 0 {
			lines = append(lines, fmt.Sprintf("scope %s: %s", s.Path, strings.Join(notes, "; ")))
		}
	}
	summary := fmt.Sprintf("rescued %s in %s into %s; ", plural(r.Records, "record", "records"), plural(len(r.Scopes), "scope", "scopes"), to)
	switch {
	case r.Missing > 0:
		summary += fmt.Sprintf("at least %d missing (--json lists the ids that are known)", r.Missing)
	case len(r.Damage) > 0:
		summary += "none is known to be missing"
	default:
		summary += "nothing is missing"
	}
	return strings.Join(append(lines, summary, fmt.Sprintf("to use it, move %s aside and put %s in its place", from, to)), "\n")
}

func describeLosses(s storage.RescuedScope) (notes []string) {
	if s.NameLost {
		notes = append(notes, "its name and retention period are lost")
	}
	if s.Missing > 0 {
		notes = append(notes, plural(s.Missing, "record is", "records are")+" missing")
	}
	if len(s.Doubtful) > 0 {
		notes = append(notes, plural(len(s.Doubtful), "record", "records")+" may have changed since")
	}
	if len(s.Unembedded) > 0 {
		notes = append(notes, fmt.Sprintf("%s may have lost vectors, which `memstone reembed --model M` makes again", plural(len(s.Unembedded), "record", "records")))
	}
	return notes
}
