package main

import (
	"github.com/spf13/cobra"

	"github.com/memstone/memstone/benchmarks/scale"
)

func init() { registerBench(growthCommand) }

func growthCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "growth",
		Short:   "Measure how expiry, erasure, versions, notes and the graph cost at ten times the size",
		Example: "  memstone bench growth --share 0.1",
		Args:    cobra.NoArgs,
	}
	share := cmd.Flags().Float64("share", 1, "the share of the full sizes to use")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !(*share > 0 && *share <= 100) {
			return usagef("--share must be above 0 and at most 100")
		}
		return inWorkspace(func(dir, _ string) error { return scale.Growth(cmd.Context(), dir, *share, a.emitFigure) })
	}
	return cmd
}
