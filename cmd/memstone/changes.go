package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(changesCommand) }

func changesCommand(a *app) *cobra.Command {
	var q engine.Query
	cmd := &cobra.Command{
		Use:     "changes [QUERY]",
		Short:   "Show how facts have changed, with old and new values, in order",
		Example: `  memstone changes "what I like to drink" --from 2026-01-01 --to 2026-12-31`,
		Args:    cobra.MaximumNArgs(1),
	}
	r := queryFlags(cmd, &q)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		q.Text = strings.Join(args, "")
		return a.withScope(cmd.Context(), a.existing(), func(s *engine.Scope) error {
			changes, err := s.Changes(cmd.Context(), q)
			for i := 0; i < len(changes) && err == nil; i++ {
				err = emit(a, changes[i], func() string { return describeChange(changes[i]) })
			}
			return err
		}, r.options()...)
	}
	return cmd
}

func describeChange(c engine.Change) string {
	now := "(nothing in its place)"
	if c.New != nil {
		now = c.New.Text
	}
	return strings.TrimSpace(formatTime(c.At)+"  "+c.Old.Key) + "\n" + indent(fmt.Sprintf("was: %s (since %s)\nnow: %s", c.Old.Text, formatTime(c.Old.At), now))
}
