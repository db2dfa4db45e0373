package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lines"
	"github.com/memstone/memstone/internal/request"
	"github.com/memstone/memstone/internal/snippet"
)

func init() { register(recallCommand) }

// queryFlags adds the flags of a search, but not its budget.
func queryFlags(cmd *cobra.Command, q *engine.Query) *reach {
	filterFlags(cmd, &q.Filter)
	f := cmd.Flags()
	f.VarP(parsed{"int", func(s string) (err error) { q.K, err = positive(s); return err }}, "limit", "k", "the most memories to return")
	f.Var(parsed{"mode", func(s string) error {
		if q.Mode = engine.Mode(s); !slices.Contains([]engine.Mode{engine.ModeHybrid, engine.ModeVector, engine.ModeKeyword}, q.Mode) {
			return usagef("use hybrid, vector or keyword")
		}
		return nil
	}}, "mode", "hybrid (the default), vector or keyword")
	f.BoolFunc("no-decay", "give old and new memories the same weight", func(s string) error {
		if s != "false" {
			q.Decay = &decay.Curve{}
		}
		return nil
	})
	f.BoolVar(&q.Rerank, "rerank", false, "have a cross-encoder read the best candidates; slower and better")
	f.Float64Var(&q.MinRelevance, "min-relevance", 0, "drop memories that match less than this, from 0 to 1")
	completeWith(cmd, "mode", "hybrid", "vector", "keyword")
	return reachFlags(cmd)
}

func budgetFlag(cmd *cobra.Command, budget *int, usage string) {
	cmd.Flags().Var(parsed{"tokens", func(s string) (err error) { *budget, err = positive(s); return err }}, "budget", usage)
}

func recallCommand(a *app) *cobra.Command {
	var q engine.Query
	var batch string
	var refs, full bool
	cmd := &cobra.Command{
		Use:   "recall QUERY",
		Short: "Find memories by meaning and by keyword",
		Example: `  memstone recall "where is my home?"
  memstone recall rent --as-of 2025-06-01
  memstone recall "where did I work?" --history
  memstone recall "coffee in Tbilisi" --kind chunk --where "Amount<-20" -k 5 --explain`,
		Args: textOrBatch("the query"),
	}
	r := queryFlags(cmd, &q)
	budgetFlag(cmd, &q.Budget, "the most tokens that the answer may take")
	cmd.Flags().StringVar(&batch, "batch", "", "read JSON Lines from this file, or - for stdin; the other flags give defaults")
	cmd.Flags().BoolVar(&q.Relevant, "relevant", false, "leave out what does not bear on the query")
	cmd.Flags().BoolVar(&q.Explain, "explain", false, "show what each score is made of")
	cmd.Flags().StringVar(&q.Why, "why", "", "say why the memory with this id did or did not come back")
	cmd.Flags().BoolVar(&refs, "refs", false, "print only an id, one line and a token cost for each hit")
	cmd.Flags().BoolVar(&full, "full", false, "print each hit's whole text instead of an excerpt")
	cmd.Flags().BoolVar(&q.PerDocument, "per-document", false, "return only the best passage or row of each document")
	cmd.Flags().BoolVar(&q.History, "history", false, "also find superseded and forgotten memories, marked by their status")
	cmd.MarkFlagsMutuallyExclusive("refs", "batch")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if len(args) == 0 {
			return a.recallBatch(ctx, batch, q, r.options(), full)
		}
		q.Text = args[0]
		return a.withScope(ctx, a.existing(), func(s *engine.Scope) error {
			if err := a.respell(ctx, s, &q.Filter); err != nil {
				return err
			}
			if refs {
				return a.recallReferences(ctx, s, q)
			}
			results, err := s.Search(ctx, q)
			if err != nil {
				return err
			}
			return a.emitResults(results, q.Text, full)
		}, r.options()...)
	}
	return cmd
}

func (a *app) emitResults(results engine.Results, query string, full bool) error {
	if a.json {
		return emit(a, results, nil)
	}
	w := hitWriter{screen: screenOf(a.stdout), query: snippet.NewQuery(query), scope: a.scope, full: full}
	var out []string
	for i, h := range results.Hits {
		out = append(out, w.hit(i+1, h))
	}
	if len(out) == 0 && !results.Truncated {
		a.noteNothingFound()
	}
	if results.Truncated {
		out = append(out, fmt.Sprintf("(cut to fit the budget; %d left out)", results.Omitted))
	}
	if results.MoreRows > 0 {
		out = append(out, fmt.Sprintf("(%d more table rows match; `memstone list --match WORDS` with --count or --sum covers them all)", results.MoreRows))
	}
	if results.Why != "" {
		out = append(out, printable(results.Why))
	}
	if len(out) == 0 {
		return nil
	}
	_, err := fmt.Fprintln(a.stdout, strings.Join(out, "\n"))
	return err
}

// describeParts lists an explanation under its JSON names, rounded.
func describeParts(e *engine.Explanation) string {
	data, _ := json.Marshal(e) // finite numbers always encode
	text := longDecimal.ReplaceAllString(string(data), "$1")
	return strings.NewReplacer(`":`, " ", `,"`, ", ", `{"`, "", "}", "").Replace(text)
}

var longDecimal = regexp.MustCompile(`(\.\d{3})\d+`)

func (a *app) recallReferences(ctx context.Context, s *engine.Scope, q engine.Query) error {
	refs, err := s.References(ctx, q)
	if err != nil {
		return err
	}
	return emit(a, struct {
		Hits []engine.Reference `json:"hits"`
	}{refs}, func() (text string) {
		for _, r := range refs {
			text += fmt.Sprintf("%s  %5d tokens  %s\n", r.ID, r.Tokens, r.Line)
		}
		return text
	})
}

func (a *app) recallBatch(ctx context.Context, path string, defaults engine.Query, reach []engine.ScopeOption, full bool) error {
	return a.withInput(path, func(in io.Reader) error {
		return a.withBoth(ctx, a.existing(), func(e *engine.Engine, _ *engine.Scope) error {
			requests := request.Batch{Engine: e, Scope: a.scope, Reach: append(reach, engine.InZone(a.timeZone))}
			return a.inBatches(ctx, in, 64, func(b *batcher, batch []lines.Line) error {
				return emitAnswers(b, requests.Recall(ctx, batch, defaults), func(results engine.Results) error {
					return b.emitResults(results, "", full)
				})
			})
		}, reach...)
	})
}
