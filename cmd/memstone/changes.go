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
	was := struck(c.Old)
	if c.Claim != "" {
		was = c.Claim
	}
	now := "(nothing in its place)"
	if c.New != nil {
		now = struck(*c.New)
	}
	heading := strings.TrimSpace(formatTime(c.Old.Local(c.At)) + "  " + c.Old.Key)
	return heading + "\n" + indent(fmt.Sprintf("was: %s (since %s)\nnow: %s", was, formatTime(c.Old.Local(c.Old.At)), now))
}
