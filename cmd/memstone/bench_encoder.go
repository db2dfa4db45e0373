package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/benchmarks/encoder"
)

func init() { registerBench(benchEncoderCommand) }

func benchEncoderCommand(a *app) *cobra.Command {
	var o encoder.Options
	var peers []string
	cmd := &cobra.Command{
		Use:   "encoder",
		Short: "Time the local model on a query, messages and passages",
		Long: "Time the local model in float32 and int8, alone or turn about with peers.\n" +
			"With a peer, the default model is the peer's: " + encoder.PeerModel + ".",
		Example: `  memstone bench encoder
  memstone bench encoder --threads 2 --peer "python benchmarks/peers/onnx_peer.py"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.model == "none" || strings.HasPrefix(a.model, "openai:") {
				return usagef("--model must be a local model: a Hugging Face name or a folder")
			}
			if o.Local.Threads < 1 || o.Rounds < 1 {
				return usagef("--threads and --rounds must be at least 1")
			}
			o.Model, o.Local.Dir, o.Local.Progress = a.model, a.modelsDir, a.downloadProgress()
			for _, peer := range peers {
				if command := strings.Fields(peer); len(command) > 0 {
					o.Peers = append(o.Peers, command)
				}
			}
			report, err := encoder.Run(cmd.Context(), o)
			if err != nil {
				return err
			}
			return emit(a, report, report.String)
		},
	}
	cmd.Flags().IntVar(&o.Local.Threads, "threads", 1, "how many threads each side may use")
	cmd.Flags().IntVar(&o.Rounds, "rounds", 5, "how many turns each side gets")
	cmd.Flags().StringArrayVar(&peers, "peer", nil, "a peer's command, split at spaces; may be repeated")
	return cmd
}
