package main

import (
	"bufio"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(listCommand) }

func listCommand(a *app) *cobra.Command {
	var l engine.Listing
	var sums engine.Aggregate
	var groups []string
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
	listFlag(cmd, &groups, "group-by", "a column, or year, month, day, document, kind, source, speaker, session or scope; repeat to divide further")
	f.BoolVar(&sums.CountRepeats, "count-repeats", false, "count a row in every document that has it, as for the equal rows of two accounts")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		sums, err := sums.Grouped(groups...)
		if err != nil {
			return usageError{err}
		}
		return a.withScope(cmd.Context(), a.existing(), func(s *engine.Scope) error {
			if err := a.respell(cmd.Context(), s, &l.Filter); err != nil {
				return err
			}
			if !*count && sums.Sum == "" && len(groups) == 0 {
				return a.list(cmd.Context(), s, l)
			}
			summary, err := s.Summarize(cmd.Context(), l, sums)
			if err != nil {
				return err
			}
			for _, warning := range summary.Warnings {
				a.warnf("%s", warning)
			}
			return emit(a, summary, func() string { return describeSummary(summary) })
		}, r.options()...)
	}
	return cmd
}

// respell lets --where ignore case where nothing matches exactly, and warns of a wrong name.
func (a *app) respell(ctx context.Context, s *engine.Scope, f *engine.Filter) error {
	respelled, warnings, err := s.Respell(ctx, *f)
	*f = respelled
	for _, warning := range warnings {
		a.warnf("%s", warning)
	}
	return err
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
