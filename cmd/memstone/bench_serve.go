package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/benchmarks/load"
	"github.com/memstone/memstone/benchmarks/machine"
)

func init() { registerBench(benchServeCommand) }

func benchServeCommand(a *app) *cobra.Command {
	o := load.Options{Duration: 5 * time.Minute}
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Start a server on a temporary store and load it with mixed reads and writes",
		Example: "  memstone bench serve --clients 64 --duration 5m",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().IntVar(&o.Clients, "clients", 64, "how many, each sending its next request at once")
	durationFlag(cmd, &o.Duration, "duration", "how long (default 5m)")
	durationFlag(cmd, &o.TTL, "ttl", "let each write expire after this long, so that the store stops growing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if o.Clients < 1 || o.Duration <= 0 {
			return usagef("give at least one client and some time")
		}
		return inWorkspace(func(dir, self string) error {
			o.Dir, o.Memstone, o.Model = dir, self, a.model
			r, err := load.Run(cmd.Context(), o)
			if err != nil {
				return err
			}
			return emit(a, r, func() string {
				return fmt.Sprintf("%s\n%d clients for %v: %.0f requests/s, p50 %.1f ms, p99 %.1f ms\nstatuses %v\nthe server's resident memory at each fifth, MiB: %.0f",
					machine.String(), o.Clients, o.Duration, r.PerSecond, r.P50, r.P99, r.Statuses, r.ResidentMiB)
			})
		})
	}
	return cmd
}
