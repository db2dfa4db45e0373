package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/benchmarks/load"
	"github.com/memstone/memstone/benchmarks/machine"
)

func init() { registerBench(benchServeCommand) }

func benchServeCommand(a *app) *cobra.Command {
	o := load.Options{Duration: 5 * time.Minute}
	var compare bool
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Start a server on a temporary store and load it with mixed reads and writes",
		Example: "  memstone bench serve --clients 64 --duration 5m\n  memstone bench serve --compare --duration 20s",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().IntVar(&o.Clients, "clients", 64, "how many, each sending its next request at once")
	durationFlag(cmd, &o.Duration, "duration", "how long (default 5m)")
	durationFlag(cmd, &o.TTL, "ttl", "let each write expire after this long, so that the store stops growing")
	cmd.Flags().BoolVar(&compare, "compare", false, "take turns with a second server, whose requests share no model batches")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if o.Clients < 1 || o.Duration <= 0 {
			return usagef("give at least one client and some time")
		}
		return inWorkspace(func(dir, self string) error {
			o.Dir, o.Memstone, o.Model = dir, self, a.model
			if compare {
				return compareServers(cmd.Context(), a, o)
			}
			r, err := load.Run(cmd.Context(), o)
			if err != nil {
				return err
			}
			return emit(a, r, func() string { return machine.String() + "\n" + describeLoad(o, r) })
		})
	}
	return cmd
}

func compareServers(ctx context.Context, a *app, o load.Options) error {
	c, err := load.Compare(ctx, o)
	if err != nil {
		return err
	}
	return emit(a, c, func() string {
		return fmt.Sprintf("%s\n\nShared batches\n%s\n\nA batch for each request\n%s\n\nSharing gives %.2f times the rate, at %.2f times the p99.",
			machine.String(), describeLoad(o, c.Shared), describeLoad(o, c.Unshared),
			c.Shared.PerSecond/c.Unshared.PerSecond, c.Shared.P99/c.Unshared.P99)
	})
}

func describeLoad(o load.Options, r load.Report) string {
	return fmt.Sprintf("%d clients for %v: %.0f requests/s, p50 %.1f ms, p99 %.1f ms\nstatuses %v\n"+
		"the server's processor time for a request: %.2f ms\nthe server's resident memory at each fifth, MiB: %.0f",
		o.Clients, o.Duration, r.PerSecond, r.P50, r.P99, r.Statuses, r.ProcessorMS, r.ResidentMiB)
}
