package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(contextCommand) }

func contextCommand(a *app) *cobra.Command {
	q := engine.ContextQuery{Query: engine.Query{Budget: 1000}}
	cmd := &cobra.Command{
		Use:   "context [QUERY]",
		Short: "Print the profile and the relevant memories as a block for a prompt",
		Example: `  memstone context --budget 500
  memstone context "plans for the trip" --budget 1500 --with shared/docs`,
		Args: cobra.MaximumNArgs(1),
	}
	r := queryFlags(cmd, &q.Query)
	budgetFlag(cmd, &q.Budget, "the most tokens that the block may take (default 1000)")
	cmd.Flags().IntVar(&q.PinnedBudget, "pinned-budget", 0, "the part of it that pinned memories may take (default: half)")
	fillFlag(cmd, &q.Fill)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		q.Text = strings.Join(args, "")
		return a.withScope(cmd.Context(), a.existing(), func(s *engine.Scope) error {
			if err := a.respell(cmd.Context(), s, &q.Filter); err != nil {
				return err
			}
			block, err := s.Context(cmd.Context(), q)
			if err != nil {
				return err
			}
			return emit(a, block, func() string { return block.Text })
		}, r.options()...)
	}
	return cmd
}

func fillFlag(cmd *cobra.Command, fill *bool) {
	cmd.Flags().BoolVar(fill, "fill", false, "fill the budget whatever the relevance")
}
