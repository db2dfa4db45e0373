package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/benchmarks/durability"
)

func init() { registerBench(durabilityCommand) }

func durabilityCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "durability",
		Short:   "Cut the power, fail the disk and kill the owner under concurrent writers",
		Example: "  memstone bench durability --cuts 100 --errors 100 --kills 20",
		Args:    cobra.NoArgs,
	}
	f := cmd.Flags()
	cuts, failures := f.Int("cuts", 1000, "simulated power cuts"), f.Int("errors", 1000, "injected disk errors")
	kills, seed := f.Int("kills", 200, "real kills of the owning process"), f.Uint64("seed", 1, "seeds the faults and the writes")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		return inWorkspace(func(dir, self string) error {
			for _, run := range []func() (durability.Report, error){
				func() (durability.Report, error) { return durability.PowerCuts(ctx, *cuts, *seed) },
				func() (durability.Report, error) { return durability.DiskErrors(ctx, *failures, *seed) },
				func() (durability.Report, error) { return durability.Kills(ctx, self, dir, *kills, *seed) },
			} {
				r, err := run()
				if err == nil {
					err = emit(a, r, func() string {
						return fmt.Sprintf("%5d × %-22s %8d writes acknowledged, %s\n%s", r.Faults, r.Fault, r.Acknowledged, plural(len(r.Problems), "problem", "problems"), strings.Join(r.Problems, "\n"))
					})
				}
				if err != nil {
					return err
				}
				if len(r.Problems) > 0 {
					return errReported
				}
			}
			return nil
		})
	}
	return cmd
}
