package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(statsCommand) }

type statsReport struct {
	engine.Stats
	Scope    string        `json:"scope"`
	Memories engine.Counts `json:"memories"` // of that scope
}

func statsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stats",
		Short:   "Show the store's model and size, and count the scope's memories",
		Example: "  memstone stats --scope acme --with-children",
		Args:    cobra.NoArgs,
	}
	r := reachFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withBoth(cmd.Context(), a.existing(), func(e *engine.Engine, s *engine.Scope) (err error) {
			report := statsReport{Scope: s.Path()}
			if report.Stats, err = e.Stats(cmd.Context()); err == nil {
				report.Memories, err = s.Count(cmd.Context(), engine.Filter{})
			}
			if err != nil {
				return err
			}
			return emit(a, report, report.describe)
		}, r.options()...)
	}
	return cmd
}

func (r statsReport) describe() string {
	text := fmt.Sprintf("model    %s, width %d\n", r.Model.Name, r.Model.Width)
	if r.MovingTo != "" {
		text += fmt.Sprintf("         a move to %s is unfinished; `memstone reembed` resumes it\n", r.MovingTo)
	}
	text += fmt.Sprintf("store    %s in %s, %.1f MB\n", plural(r.Records, "record", "records"), plural(r.Scopes, "scope", "scopes"), float64(r.Bytes)/1e6)
	text += fmt.Sprintf("scope    %s: %s%s", r.Scope, plural(r.Memories.Total, "memory", "memories"), listCounts(r.Memories.ByStatus))
	if len(r.Memories.ByKind) > 0 {
		text += "\ncurrent " + listCounts(r.Memories.ByKind)
	}
	return text
}

func listCounts[K ~string](counts map[K]int) (text string) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		text += fmt.Sprintf(" [%s %d]", name, counts[name])
	}
	return text
}
