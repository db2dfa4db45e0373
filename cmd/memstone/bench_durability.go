package main

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/benchmarks/durability"
)

func init() { registerBench(durabilityCommand) }

func durabilityCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "durability",
		Short: "Cut the power, fail the disk, kill the owner and damage the files of a store",
		Long:  "Runs every kind of fault. A count of 0 leaves one out, and once any count is given,\nhand-overs and damage run only if theirs is.",
		Example: `  memstone bench durability
  memstone bench durability --cuts 10000 --errors 10000 --damage 5000`,
		Args: cobra.NoArgs,
	}
	f := cmd.Flags()
	seed := f.Uint64("seed", 1, "seeds the faults and the writes")
	var dir, self string
	type suite struct {
		flag, usage string
		count       int
		optional    bool // it is left out when only other counts are given
		run         func(ctx context.Context, n int) (durability.Report, error)
	}
	suites := []*suite{
		{"cuts", "simulated power cuts", 1000, false, func(ctx context.Context, n int) (durability.Report, error) {
			return durability.PowerCuts(ctx, n, *seed)
		}},
		{"errors", "injected disk errors", 1000, false, func(ctx context.Context, n int) (durability.Report, error) {
			return durability.DiskErrors(ctx, n, *seed)
		}},
		{"kills", "real kills of the owning process", 200, false, func(ctx context.Context, n int) (durability.Report, error) {
			return durability.Kills(ctx, self, filepath.Join(dir, "killed"), n, *seed)
		}},
		{"hand-overs", "histories across a hand-over, checked for linearizability", 200, true, func(ctx context.Context, n int) (durability.Report, error) {
			return durability.HandOvers(ctx, self, dir, n, *seed)
		}},
		{"damage", "stores with a damaged file", 1000, true, func(ctx context.Context, n int) (durability.Report, error) {
			return durability.Damage(ctx, dir, n, *seed)
		}},
	}
	for _, s := range suites {
		f.IntVar(&s.count, s.flag, s.count, s.usage)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		chosen := slices.ContainsFunc(suites, func(s *suite) bool { return f.Changed(s.flag) })
		return inWorkspace(func(workspace, program string) error {
			dir = workspace
			self = program
			for _, s := range suites {
				if s.count <= 0 || chosen && s.optional && !f.Changed(s.flag) {
					continue
				}
				r, err := s.run(cmd.Context(), s.count)
				if err != nil {
					return err
				}
				if err := emit(a, r, func() string { return describeFaults(r) }); err != nil {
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

func describeFaults(r durability.Report) string {
	lines := []string{fmt.Sprintf("%5d × %-22s %8d writes acknowledged, %s", r.Faults, r.Fault, r.Acknowledged, plural(len(r.Problems), "problem", "problems"))}
	for _, outcome := range slices.Sorted(maps.Keys(r.Outcomes)) {
		lines = append(lines, fmt.Sprintf("%13d %s", r.Outcomes[outcome], outcome))
	}
	return strings.Join(append(lines, r.Problems...), "\n")
}
