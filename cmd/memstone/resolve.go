package main

import (
	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/request"
)

func init() { register(resolveCommand) }

func resolveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resolve ID [OTHER]",
		Short: "Settle a conflict in favour of one fact, which supersedes the others",
		Long: "Settle all of a fact's conflicts in its favour, so that it supersedes the others.\n" +
			"With OTHER, settle that pair alone, even if the two were not in conflict.",
		Example: `  memstone resolve 01JC4Q9Z8M2X7V5T3R1N0B6K4D
  memstone resolve 01JC4Q9Z8M2X7V5T3R1N0B6K4D --keep-both
  memstone resolve 01JC4Q9Z8M2X7V5T3R1N0B6K4D 01JB7T2W5H8K3N6Q9S1V4X7Z0C
  memstone resolve 01JC4Q9Z8M2X7V5T3R1N0B6K4D --undo`,
		Args: cobra.RangeArgs(1, 2),
	}
	var ruling request.Ruling
	cmd.Flags().BoolVar(&ruling.KeepBoth, "keep-both", false, "they do not contradict each other: let all stand")
	cmd.Flags().BoolVar(&ruling.Undo, "undo", false, "undo an earlier resolve: restore what it superseded, and reopen the conflict")
	cmd.MarkFlagsMutuallyExclusive("keep-both", "undo")
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		ruling.ID = ids[0]
		if len(ids) == 2 {
			ruling.Other = &ids[1]
		}
		return a.withScope(cmd.Context(), a.existing(), func(s *engine.Scope) error {
			if err := ruling.Apply(cmd.Context(), s); err != nil {
				return err
			}
			return a.emitByID(cmd.Context(), s, ruling.ID)
		})
	}
	return cmd
}
