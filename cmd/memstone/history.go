package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(historyCommand) }

func historyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "history ID",
		Short:   "Show every version of a memory, oldest first",
		Example: "  memstone history 01JC4Q9Z8M2X7V5T3R1N0B6K4D",
		Args:    cobra.ExactArgs(1),
	}
	r := reachFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withScope(cmd.Context(), a.existing(), func(s *engine.Scope) error {
			versions, err := s.History(cmd.Context(), args[0])
			return errors.Join(err, a.emitMemories(versions, true))
		}, r.options()...)
	}
	return cmd
}
