package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/benchmarks/machine"
	"github.com/memstone/memstone/benchmarks/scale"
	"github.com/memstone/memstone/embed/local"
)

func init() { registerBench(benchHooksCommand) }

func benchHooksCommand(a *app) *cobra.Command {
	var o scale.HookOptions
	cmd := &cobra.Command{
		Use:     "hooks",
		Short:   "Time an editor's hooks in a large store and on a long transcript",
		Example: "  memstone bench hooks --memories 10000 --transcript 5",
		Args:    cobra.NoArgs,
	}
	f := cmd.Flags()
	f.IntVar(&o.Memories, "memories", 100_000, "how many to store")
	f.IntVar(&o.Rounds, "rounds", 15, "how often to run each command")
	megabytes := f.Int("transcript", 50, "the size of the long transcript, in MB")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if o.Memories < 100 || o.Rounds < 1 || *megabytes < 1 || *megabytes > 1000 {
			return usagef("give at least 100 memories and 1 round, and a transcript of 1 to 1000 MB")
		}
		o.TranscriptBytes = *megabytes * 1e6
		o.Model = cmp.Or(a.model, local.DefaultEmbedder)
		a.notef("%d memories, model %s, on %s", o.Memories, o.Model, machine.String())
		return inWorkspace(func(dir, self string) error {
			o.Dir = dir
			o.Memstone = self
			return scale.Hooks(cmd.Context(), o, a.emitFigure)
		})
	}
	return cmd
}
