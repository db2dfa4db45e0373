package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(listCommand) }

func listCommand(a *app) *cobra.Command {
	var l engine.Listing
	var sums engine.Aggregate
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List, count or sum memories, in the order written",
		Example: `  memstone list --kind fact --all
  memstone list --match Tbilisi --from 2025-01-01 --to 2025-12-31 --sum Amount --group-by month`,
		Args: cobra.NoArgs,
	}
	filterFlags(cmd, &l.Filter)
	r, f := reachFlags(cmd), cmd.Flags()
	f.BoolVar(&l.All, "all", false, "include superseded, forgotten and future memories")
	f.BoolVar(&l.Reverse, "reverse", false, "start with the last written")
	f.IntVarP(&l.Limit, "limit", "k", 0, "the most to list (default: no cap)")
	count := f.Bool("count", false, "print how many there are")
	f.StringVar(&sums.Sum, "sum", "", "add up this column or metadata key")
	f.StringVar(&sums.GroupBy, "group-by", "", "a column, or year, month, day, document, kind, source, speaker, session or scope")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withScope(cmd.Context(), a.existing(), func(s *engine.Scope) error {
			if !*count && sums == (engine.Aggregate{}) {
				return a.list(cmd.Context(), s, l)
			}
			summary, err := s.Summarize(cmd.Context(), l, sums)
			if err != nil {
				return err
			}
			return emit(a, summary, func() string { return describeSummary(summary) })
		}, r.options()...)
	}
	return cmd
}

func (a *app) list(ctx context.Context, s *engine.Scope, l engine.Listing) error {
	out, buffered := bufio.NewWriter(a.stdout), *a
	buffered.stdout = out
	for m, err := range s.Each(ctx, l) {
		if err == nil {
			err = buffered.emitMemories([]engine.Memory{m}, false)
		}
		if err != nil {
			return errors.Join(err, out.Flush())
		}
	}
	return out.Flush()
}

func describeSummary(s engine.Summary) (text string) {
	total := func(t engine.Total) string {
		if t.Sum == nil {
			return fmt.Sprintf("count %d", t.Count)
		}
		return fmt.Sprintf("count %d, sum %s", t.Count, engine.Number(*t.Sum))
	}
	for _, g := range s.Groups {
		text += fmt.Sprintf("%s: %s\n", g.Value, total(g.Total))
	}
	text += total(s.Total)
	if s.Folded > 0 {
		text += fmt.Sprintf("\n%s that other documents repeat counted once", plural(s.Folded, "row", "rows"))
	}
	if s.Skipped > 0 {
		text += fmt.Sprintf("\n%d had no number to add", s.Skipped)
	}
	return text
}
