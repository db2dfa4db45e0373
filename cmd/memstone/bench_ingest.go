package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/benchmarks/intake"
	"github.com/memstone/memstone/benchmarks/machine"
	"github.com/memstone/memstone/embed/local"
)

func init() { registerBench(benchIngestCommand) }

func benchIngestCommand(a *app) *cobra.Command {
	var size float64
	var rounds int
	var scaling bool
	cmd := &cobra.Command{
		Use:   "ingest",
		Short: "Time ingest beside the embedder alone, or at two sizes",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !(size > 0 && size <= 1000) || rounds < 1 {
				return usagef("--size must be above 0 and at most 1000, and --rounds at least 1")
			}
			if scaling || a.model == "none" {
				growth, err := intake.Scaling(cmd.Context(), size)
				return errors.Join(err, emitIntake(a, "none", growth))
			}
			return a.benchThroughput(cmd.Context(), size, rounds)
		},
	}
	cmd.Flags().BoolVar(&scaling, "scaling", false, "measure time and memory at one size and at ten times that, with no model")
	cmd.Flags().Float64Var(&size, "size", 1, "multiply the workloads")
	cmd.Flags().IntVar(&rounds, "rounds", 3, "how many turns each side gets")
	return cmd
}

func (a *app) benchThroughput(ctx context.Context, size float64, rounds int) error {
	name := cmp.Or(a.model, local.DefaultEmbedder)
	model, err := local.Open(ctx, name, local.Options{Dir: a.modelsDir, Progress: a.downloadProgress()})
	if err != nil {
		return err
	}
	defer model.Close()
	speeds, err := intake.Throughput(ctx, model, size, rounds)
	return errors.Join(err, emitIntake(a, name, speeds))
}

func emitIntake[T fmt.Stringer](a *app, model string, results []T) error {
	if len(results) == 0 {
		return nil
	}
	out := struct {
		Model   string `json:"model"`
		Machine string `json:"machine"`
		Results []T    `json:"results"`
	}{model, machine.String(), results}
	return emit(a, out, func() string {
		text := fmt.Sprintf("model %s on %s\n", out.Model, out.Machine)
		for _, r := range results {
			text += r.String() + "\n"
		}
		return text
	})
}
