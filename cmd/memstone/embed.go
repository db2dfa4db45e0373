package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lines"
	"github.com/memstone/memstone/internal/request"
)

func init() { register(embedCommand) }

func embedCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "embed TEXT",
		Short: "Print the model's vector for a text",
		Example: `  memstone embed "where is my home?" --query --json
  memstone embed --batch texts.jsonl --model sentence-transformers/all-MiniLM-L6-v2 --json`,
		Args: textOrBatch("the text"),
	}
	batch := cmd.Flags().String("batch", "", `read JSON Lines of {"text"} from this file, or - for stdin`)
	query := cmd.Flags().Bool("query", false, "embed it as a query, not as a passage")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, purpose := cmd.Context(), embed.Passage
		if *query {
			purpose = embed.Query
		}
		return a.withModel(ctx, func(s *engine.Scope) error {
			if len(args) == 0 {
				return a.withInput(*batch, func(in io.Reader) error {
					return a.inBatches(ctx, in, 256, func(b *batcher, batch []lines.Line) error { return embedLines(ctx, b, s, purpose, batch) })
				})
			}
			vectors, err := s.Embed(ctx, purpose, args[0])
			if err != nil {
				return err
			}
			return a.emitVector(vectors[0])
		})
	}
	return cmd
}

func (a *app) emitVector(v []float32) error {
	return emit(a, struct {
		Vector []float32 `json:"vector"`
	}{v}, func() string { return strings.Trim(fmt.Sprint(v), "[]") })
}

func embedLines(ctx context.Context, b *batcher, s *engine.Scope, purpose embed.Purpose, batch []lines.Line) error {
	answers, err := request.Embed(ctx, s, purpose, batch)
	if err != nil {
		return err
	}
	return emitAnswers(b, answers, b.emitVector)
}
