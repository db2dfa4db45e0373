package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/span"
)

func init() {
	register(retentionCommand)
	register(sweepCommand)
}

func retentionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "retention PERIOD",
		Short: "Erase each of a scope's memories this long after it was written; off keeps them",
		Example: `  memstone retention 90d --scope acme/ana/chats
  memstone retention off --scope acme/ana/chats`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var period time.Duration
			if args[0] != "off" {
				if period, err = span.Duration(args[0]); err != nil {
					return usageError{err}
				}
			}
			return a.withScope(cmd.Context(), a.creating(), func(s *engine.Scope) error { return s.SetRetention(cmd.Context(), period) })
		},
	}
}

func sweepCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "sweep",
		Short:   "Erase what has expired, as a store also does when opened and once a minute",
		Example: "  memstone sweep",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withEngine(cmd.Context(), a.existing(), func(e *engine.Engine) error {
				n, err := e.Sweep(cmd.Context())
				if err != nil {
					return err
				}
				return a.emitErased(n)
			})
		},
	}
}
