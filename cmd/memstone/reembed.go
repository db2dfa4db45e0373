package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(reembedCommand) }

func reembedCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "reembed --model M",
		Short:   "Move the store to another model; run it again to resume",
		Example: "  memstone reembed --model sentence-transformers/all-MiniLM-L6-v2",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, o := cmd.Context(), a.existing()
			o.Model, o.DisableJudge = "", true
			return a.withEngine(ctx, o, func(e *engine.Engine) error {
				stats, err := e.Stats(ctx)
				if err != nil {
					return err
				}
				target := a.model
				if target == "" {
					if target = stats.MovingTo; target == "" {
						return usagef("name the model to move to with --model")
					}
				}
				bar := a.bar("embedding", int64(max(stats.Records, 1)), false)
				defer bar.Close()
				n, err := e.Reembed(ctx, engine.ReembedOptions{Model: target, Progress: func(done, _ int) { _ = bar.Set(done) }})
				if err != nil {
					return err
				}
				return emit(a, struct {
					Model    string `json:"model"`
					Embedded int    `json:"embedded"`
				}{target, n}, func() string {
					return fmt.Sprintf("embedded %s; the store now uses %s", plural(n, "memory", "memories"), target)
				})
			})
		},
	}
}
