package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(erasuresCommand) }

func erasuresCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "erasures",
		Short: "Print the log of erasures, which holds no text, or replay one on a restored backup",
		Example: `  memstone erasures > erasures.jsonl
  memstone erasures --replay erasures.jsonl --store ./restored`,
		Args: cobra.NoArgs,
	}
	replay := cmd.Flags().String("replay", "", "erase what this log lists; - is stdin")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withEngine(cmd.Context(), a.existing(), func(e *engine.Engine) error {
			if *replay == "" {
				return e.WriteErasures(cmd.Context(), a.stdout)
			}
			return a.withInput(*replay, func(log io.Reader) error {
				n, err := e.ReplayErasures(cmd.Context(), log)
				if err != nil {
					return err
				}
				return a.emitErased(n)
			})
		})
	}
	return cmd
}

func (a *app) emitErased(n int) error {
	return emit(a, struct {
		Count int `json:"count"`
	}{n}, func() string { return "erased " + plural(n, "record", "records") })
}
