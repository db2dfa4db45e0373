package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/benchmarks/machine"
	"github.com/memstone/memstone/benchmarks/scale"
	"github.com/memstone/memstone/embed/local"
)

func init() {
	registerBench(benchStoreCommand)
	registerBench(benchScopesCommand)
	registerBench(benchCapacityCommand)
}

// inWorkspace runs a benchmark that needs a temporary folder and the path of this program.
func inWorkspace(run func(dir, self string) error) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "memstone-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return run(dir, self)
}

func (a *app) emitFigure(f scale.Figure) {
	// A closed stdout ends the process by itself.
	_ = emit(a, f, func() string { return fmt.Sprintf("%-56s %10.3f %s", f.Name, f.Value, f.Unit) })
}

func benchStoreCommand(a *app) *cobra.Command {
	var o scale.Options
	cmd := &cobra.Command{
		Use:     "store",
		Short:   "Fill one scope and measure latency, cold starts, memory, erasure and recovery",
		Example: `  memstone bench store --memories 100000 --ann-peer "python benchmarks/peers/ann_peer.py hnswlib"`,
		Args:    cobra.NoArgs,
	}
	f := cmd.Flags()
	f.IntVar(&o.Memories, "memories", 100_000, "how many to store")
	f.IntVar(&o.Queries, "queries", 2000, "how many to time")
	scan := f.String("scan-peer", "", "a command like benchmarks/peers/chromem/scan")
	graph := f.String("ann-peer", "", "a command like benchmarks/peers/ann_peer.py")
	cold := f.String("cold-peer", "", "a command like benchmarks/peers/cold_peer.py")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if o.Memories < 100 || o.Queries < 1 {
			return usagef("give at least 100 memories and 1 query")
		}
		o.Model, o.ScanPeer, o.ANNPeer, o.ColdPeer = cmp.Or(a.model, local.DefaultEmbedder), strings.Fields(*scan), strings.Fields(*graph), strings.Fields(*cold)
		a.notef("%d memories, model %s, on %s", o.Memories, o.Model, machine.String())
		return inWorkspace(func(dir, self string) error {
			o.Dir, o.Memstone = dir, self
			return scale.Large(cmd.Context(), o, a.emitFigure)
		})
	}
	return cmd
}

func benchScopesCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "scopes",
		Short:   "Measure many small scopes under a memory budget, and writers that share a sync",
		Example: "  memstone bench scopes --scopes 5000",
		Args:    cobra.NoArgs,
	}
	f := cmd.Flags()
	scopes, budget := f.Int("scopes", 50_000, "how many, of 20 memories each"), f.Int64("memory", 128, "the store's memory budget, in MiB")
	writes := f.Int("writes", 200, "durable writes by each goroutine")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *scopes < 1 || *budget < 1 || *writes < 1 {
			return usagef("--scopes, --memory and --writes must be at least 1")
		}
		a.notef("%d scopes, a budget of %d MiB, on %s", *scopes, *budget, machine.String())
		return inWorkspace(func(dir, _ string) error {
			if err := scale.Many(cmd.Context(), dir, *scopes, *budget<<20, a.emitFigure); err != nil {
				return err
			}
			return scale.GroupCommit(cmd.Context(), dir, *writes, a.emitFigure)
		})
	}
	return cmd
}

func benchCapacityCommand(a *app) *cobra.Command {
	var o scale.CapacityOptions
	cmd := &cobra.Command{
		Use:   "capacity",
		Short: "Measure a store of many large scopes under the default memory budget",
		Long: "Fill a store with large scopes, and measure it beside a store with one of them alone.\n" +
			"The default of ten million memories needs about 35 GB of disk and an hour.",
		Example: "  memstone bench capacity --scopes 20 --dir /var/tmp/capacity",
		Args:    cobra.NoArgs,
	}
	f := cmd.Flags()
	f.IntVar(&o.Scopes, "scopes", 100, "how many")
	f.IntVar(&o.ScopeSize, "memories", 100_000, "how many in each")
	f.StringVar(&o.Dir, "dir", "", "keep the stores in this folder, and go on from what it holds")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if o.Scopes < 1 || o.ScopeSize < 100 {
			return usagef("give at least 1 scope of 100 memories")
		}
		a.notef("%d scopes of %d memories, on %s", o.Scopes, o.ScopeSize, machine.String())
		bar := a.bar("filling scopes", int64(o.Scopes), false)
		o.Progress = func(scopes int) { _ = bar.Set(scopes) } // only a display
		return inWorkspace(func(dir, _ string) error {
			o.Dir = cmp.Or(o.Dir, dir)
			return scale.Capacity(cmd.Context(), o, a.emitFigure)
		})
	}
	return cmd
}
