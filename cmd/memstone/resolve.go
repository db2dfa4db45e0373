package main

import (
	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(resolveCommand) }

func resolveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resolve ID",
		Short: "Settle a conflict in favour of one fact, which supersedes the others",
		Example: `  memstone resolve 01JC4Q9Z8M2X7V5T3R1N0B6K4D
  memstone resolve 01JC4Q9Z8M2X7V5T3R1N0B6K4D --keep-both`,
		Args: cobra.ExactArgs(1),
	}
	both := cmd.Flags().Bool("keep-both", false, "they do not contradict each other: let all stand")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settle := (*engine.Scope).Resolve
		if *both {
			settle = (*engine.Scope).KeepBoth
		}
		return a.withScope(cmd.Context(), a.existing(), func(s *engine.Scope) error {
			if err := settle(s, cmd.Context(), args[0]); err != nil {
				return err
			}
			return a.emitByID(cmd.Context(), s, args[0])
		})
	}
	return cmd
}
