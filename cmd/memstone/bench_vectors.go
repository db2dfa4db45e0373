package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/benchmarks/ann"
	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine"
)

func init() { registerBench(benchVectorsCommand) }

func benchVectorsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "vectors SOURCE...",
		Short: "Embed the sentences of text files, as real vectors for `bench ann --base`",
		Long: "Embed the distinct sentences of the sources, in a seeded order, into an .fvecs file.\n" +
			"A source is a .txt, .md, .csv, .tsv, .json or .jsonl file, a folder of them, or a public set to download:\n" +
			"locomo, scifact, xquad.en, xquad.ru or longmemeval.",
		Example: `  memstone bench vectors locomo scifact xquad.en xquad.ru --out real.fvecs
  memstone bench vectors notes/ --vectors 20000 --out notes.fvecs`,
		Args: cobra.MinimumNArgs(1),
	}
	f := cmd.Flags()
	out := f.String("out", "", "the .fvecs file to write")
	most := f.Int("vectors", 101_000, "the most to embed; bench ann holds the last 1000 out as queries")
	seed := f.Uint64("seed", 1, "the seed of their order")
	cmd.RunE = func(cmd *cobra.Command, sources []string) (err error) {
		if *out == "" || *most < 1 {
			return usagef("bench vectors needs --out, and --vectors must be at least 1")
		}
		for i, source := range sources {
			if sources[i], err = a.publicSet(cmd.Context(), source); err != nil {
				return err
			}
		}
		sentences, err := ann.Sentences(sources, *seed)
		if err != nil {
			return err
		}
		a.notef("%d distinct sentences", len(sentences))
		return a.writeVectors(cmd.Context(), sentences[:min(*most, len(sentences))], *out)
	}
	return cmd
}

func (a *app) writeVectors(ctx context.Context, sentences []string, path string) error {
	err := a.withScratch(ctx, a.creating(), func(s *engine.Scope) error {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		return errors.Join(a.embedInto(ctx, s, sentences, file), file.Close())
	})
	if err != nil {
		return err
	}
	written := struct {
		File    string `json:"file"`
		Vectors int    `json:"vectors"`
	}{path, len(sentences)}
	return emit(a, written, func() string { return fmt.Sprintf("wrote %d vectors to %s", written.Vectors, path) })
}

func (a *app) embedInto(ctx context.Context, s *engine.Scope, sentences []string, file io.Writer) error {
	bar := a.bar("embedding", int64(len(sentences)), false)
	for batch := range slices.Chunk(sentences, 256) {
		vectors, err := s.Embed(ctx, embed.Passage, batch...)
		if err != nil {
			return err
		}
		if err := ann.WriteVectors(file, vectors); err != nil {
			return err
		}
		_ = bar.Add(len(batch)) // only a display
	}
	return nil
}
