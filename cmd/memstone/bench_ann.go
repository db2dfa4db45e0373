package main

import (
	"bytes"
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/benchmarks/ann"
)

func init() { registerBench(benchANNCommand) }

func benchANNCommand(a *app) *cobra.Command {
	var o ann.Options
	var source ann.Source
	var peer, svg string
	cmd := &cobra.Command{
		Use:   "ann",
		Short: "Measure the vector indexes: recall against speed, build time and memory",
		Long: "Build each index on a seeded clustered set or on .fvecs files, and search them turn about on one thread.\n" +
			"With the default set, coder and each of a peer's indexes take a minute or more to build.",
		Example: `  memstone bench ann --vectors 20000 --filters --churn 5
  memstone bench ann --base embeddings.fvecs --index auto,hnsw
  memstone bench ann --peer "python benchmarks/peers/ann_peer.py" --svg ann.svg`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmp.Or(source.Check(), o.Check()); err != nil {
				return usageError{err}
			}
			set, err := source.Load()
			if err != nil {
				return err
			}
			o.Peer, o.Log = strings.Fields(peer), a.stderr
			report, err := ann.Run(cmd.Context(), set, o)
			if err != nil {
				return err
			}
			if err := emit(a, report, report.String); err != nil || svg == "" {
				return err
			}
			var picture bytes.Buffer
			if err := report.WriteSVG(&picture); err != nil {
				return err
			}
			return os.WriteFile(svg, picture.Bytes(), 0o666)
		},
	}
	f := cmd.Flags()
	f.IntVar(&source.Vectors, "vectors", 0, "how many vectors to index (default 100000, or all of --base)")
	f.IntVar(&source.Queries, "queries", 1000, "how many queries to ask")
	f.IntVar(&source.Width, "width", 384, "the width of the clustered set")
	f.Uint64Var(&source.Seed, "seed", 1, "the seed of the clustered set")
	f.StringVar(&source.BaseFile, "base", "", "an .fvecs file to index in place of the clustered set")
	f.StringVar(&source.QueryFile, "query-file", "", "an .fvecs file of queries (default: hold out the last vectors of --base)")
	f.StringSliceVar(&o.Indexes, "index", ann.Names, "which indexes to measure")
	f.IntVar(&o.Threads, "threads", 1, "how many threads each side builds with")
	f.IntVar(&o.Rounds, "rounds", 5, "how many turns each index gets")
	f.BoolVar(&o.Filters, "filters", false, "also search under filters that match 50%, 5% and 0.1%")
	f.IntVar(&o.Churn, "churn", 0, "also delete half and refill, this many times")
	f.StringVar(&peer, "peer", "", "the peer's command, split at spaces")
	f.StringVar(&svg, "svg", "", "draw recall against queries per second into this file")
	completeWith(cmd, "index", ann.Names...)
	return cmd
}
