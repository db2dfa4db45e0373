package main

import (
	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(conflictsCommand) }

func conflictsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "conflicts",
		Short:   "List the pairs of current facts that may contradict each other",
		Example: "  memstone conflicts --scope acme --with-children",
		Args:    cobra.NoArgs,
	}
	r := reachFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withScope(cmd.Context(), a.existing(), func(s *engine.Scope) error {
			disputes, err := s.Conflicts(cmd.Context())
			for i := 0; i < len(disputes) && err == nil; i++ {
				d := disputes[i]
				err = emit(a, d, func() string { return a.describe(d.Old) + "\n" + a.describe(d.New) + describeDecision(d.New.Decision) })
			}
			return err
		}, r.options()...)
	}
	return cmd
}
