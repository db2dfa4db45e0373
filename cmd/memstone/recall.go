package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lines"
	"github.com/memstone/memstone/internal/span"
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
	var refs bool
	cmd := &cobra.Command{
		Use:   "recall QUERY",
		Short: "Find memories by meaning and by keyword",
		Example: `  memstone recall "where is my home?"
  memstone recall rent --as-of 2025-06-01
  memstone recall "coffee in Tbilisi" --kind chunk --where "Amount<-20" -k 5 --explain`,
		Args: textOrBatch("the query"),
	}
	r := queryFlags(cmd, &q)
	budgetFlag(cmd, &q.Budget, "the most tokens that the answer may take")
	cmd.Flags().StringVar(&batch, "batch", "", "read JSON Lines from this file, or - for stdin; the other flags give defaults")
	cmd.Flags().BoolVar(&q.Explain, "explain", false, "show what each score is made of")
	cmd.Flags().StringVar(&q.Why, "why", "", "say why the memory with this id did or did not come back")
	cmd.Flags().BoolVar(&refs, "refs", false, "print only an id, one line and a token cost for each hit")
	cmd.MarkFlagsMutuallyExclusive("refs", "batch")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if len(args) == 0 {
			return a.recallBatch(ctx, batch, q, r.options())
		}
		q.Text = args[0]
		return a.withScope(ctx, a.existing(), func(s *engine.Scope) error {
			if refs {
				return a.recallReferences(ctx, s, q)
			}
			results, err := s.Search(ctx, q)
			if err != nil {
				return err
			}
			return a.emitResults(results)
		}, r.options()...)
	}
	return cmd
}

func (a *app) emitResults(results engine.Results) error {
	return emit(a, results, func() string {
		var out []string
		for i, h := range results.Hits {
			text := fmt.Sprintf("%d. %.2f  %s", i+1, h.Score, a.describe(h.Memory))
			if h.Explanation != nil {
				text += "\n" + indent(describeParts(h.Explanation))
			}
			out = append(out, text)
		}
		if len(out) == 0 && !results.Truncated {
			a.notef("nothing found")
		}
		if results.Truncated {
			out = append(out, fmt.Sprintf("(cut to fit the budget; %d left out)", results.Omitted))
		}
		if results.MoreRows > 0 {
			out = append(out, fmt.Sprintf("(%d more table rows match; `memstone list --match WORDS` with --count or --sum covers them all)", results.MoreRows))
		}
		return strings.Join(append(out, results.Why), "\n")
	})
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

type queryLine struct {
	Query  string       `json:"query"`
	Scope  *string      `json:"scope"`
	K      *int         `json:"k"`
	Now    string       `json:"now"`
	AsOf   string       `json:"as_of"`
	Vector lines.Vector `json:"vector"`
}

func (a *app) recallLine(ctx context.Context, e *engine.Engine, line lines.Line, q engine.Query, reach []engine.ScopeOption) (results engine.Results, err error) {
	var l queryLine
	line, l.Vector = line.CutVector()
	if err := lines.Decode(line, &l); err != nil {
		return results, err
	}
	q.Text, q.Vector, q.K = l.Query, l.Vector, *cmp.Or(l.K, &q.K)
	s, err := e.Scope(*cmp.Or(l.Scope, &a.scope), reach...)
	if l.K != nil && *l.K == 0 {
		err = usagef("k must be at least 1")
	}
	if err == nil && l.Now != "" {
		q.Now, err = span.Time(l.Now)
	}
	if err == nil && l.AsOf != "" {
		q.AsOf, err = span.Time(l.AsOf)
	}
	if err == nil {
		results, err = s.Search(ctx, q)
	}
	return results, onLine(line, err)
}

func (a *app) recallBatch(ctx context.Context, path string, defaults engine.Query, reach []engine.ScopeOption) error {
	return a.withInput(path, func(in io.Reader) error {
		return a.withBoth(ctx, a.existing(), func(e *engine.Engine, _ *engine.Scope) error {
			return a.inBatches(ctx, in, 64, func(b *batcher, batch []lines.Line) (err error) {
				results, errs := make([]engine.Results, len(batch)), make([]error, len(batch))
				var readers errgroup.Group
				workers := min(runtime.GOMAXPROCS(0), len(batch))
				for first := range workers {
					readers.Go(func() error {
						for i := first; i < len(batch); i += workers {
							results[i], errs[i] = a.recallLine(ctx, e, batch[i], defaults, reach)
						}
						return nil
					})
				}
				_ = readers.Wait() // each line has its own error
				for i := 0; i < len(batch) && err == nil; i++ {
					if errs[i] != nil {
						err = b.fail(errs[i])
					} else {
						err = b.emitResults(results[i])
					}
				}
				return err
			})
		}, reach...)
	})
}
