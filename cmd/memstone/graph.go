package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/agent/graph"
	"github.com/memstone/memstone/engine"
)

func init() { register(graphCommand) }

// graphFileVariable names the reference MCP memory server's file.
const graphFileVariable = "MEMORY_FILE_PATH"

func graphCommand(a *app) *cobra.Command {
	var asOf time.Time
	cmd := &cobra.Command{
		Use:   "graph [NAME [OTHER]]",
		Short: "Show the knowledge graph, an entity's neighbours, or the path between two",
		Example: `  memstone graph
  memstone graph Ana --depth 2 --as-of 2026-03-01
  memstone graph Ana Tbilisi
  memstone graph -- export   # an entity that is named like a subcommand`,
		Args: cobra.MaximumNArgs(2),
	}
	depth := 1
	cmd.Flags().Var(parsed{"int", func(s string) (err error) { depth, err = positive(s); return err }}, "depth", "how many relations away a neighbour may be (default 1)")
	timeFlag(cmd, &asOf, "as-of", "show the graph as it was at this time")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		return a.withScope(cmd.Context(), a.existing(), func(s *engine.Scope) error {
			zone, err := s.Zone(cmd.Context())
			if err != nil {
				return err
			}
			g := graph.New(s, graph.Options{})
			var v graph.View
			if len(names) == 1 {
				v, err = g.Neighbours(cmd.Context(), asOf, names[0], depth)
			} else {
				v, err = g.ReadAt(cmd.Context(), asOf)
			}
			if err != nil {
				return err
			}
			return a.showGraph(v, names, zone)
		})
	}
	cmd.AddCommand(graphImportCommand(a), graphExportCommand(a), graphEraseCommand(a))
	return cmd
}

// withGraph gives what is written the agent's trust: a graph's file is a model's work,
// and its tools must still be able to delete from it.
func (a *app) withGraph(ctx context.Context, o engine.Options, use func(*graph.Graph) error) error {
	return a.withScope(ctx, o, func(s *engine.Scope) error { return use(graph.New(s, graph.Options{Source: engine.SourceAgent})) })
}

type datedRelation struct {
	graph.Relation
	ID    string    `json:"id"`
	At    time.Time `json:"at"`
	Until time.Time `json:"until,omitzero"`
}

type graphResult struct {
	Entities  []graph.Entity  `json:"entities"`
	Relations []datedRelation `json:"relations"`
}

func (a *app) showGraph(v graph.View, names []string, zone *time.Location) error {
	for _, name := range names {
		if !v.Has(name) {
			return fmt.Errorf("%q is not found in the graph of the scope %s; names are case-sensitive", name, a.scope)
		}
	}
	if len(names) == 2 {
		path, ok := v.Path(names[0], names[1])
		if v = (graph.View{Entities: []graph.Entity{}, Relations: path}); !ok {
			a.notef("no path leads from %q to %q", names[0], names[1])
		}
	}
	r := graphResult{v.Entities, []datedRelation{}}
	for _, relation := range v.Relations {
		r.Relations = append(r.Relations, datedRelation{relation, relation.ID, relation.At, relation.Until})
	}
	return emit(a, r, func() string { return r.describe(zone) })
}

func (r graphResult) describe(zone *time.Location) string {
	var b strings.Builder
	for _, e := range r.Entities {
		fmt.Fprintf(&b, "%s (%s)\n", e.Name, e.Type)
		for _, content := range e.Observations {
			b.WriteString(indent(content) + "\n")
		}
	}
	for _, relation := range r.Relations {
		fmt.Fprintf(&b, "%s --%s--> %s  since %s", relation.From, relation.Type, relation.To, formatTime(relation.At.In(zone)))
		if !relation.Until.IsZero() {
			b.WriteString(" until " + formatTime(relation.Until.In(zone)))
		}
		b.WriteString("\n")
	}
	return b.String()
}

func graphImportCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "import [FILE]",
		Short: "Merge the reference MCP memory server's file (default: " + graphFileVariable + "); - is stdin",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := append(args, os.Getenv(graphFileVariable))[0]
			if path == "" {
				return usagef("name the file, or set %s", graphFileVariable)
			}
			var v graph.View
			if err := a.withInput(path, func(in io.Reader) (err error) { v, err = graph.Decode(in); return err }); err != nil {
				return err
			}
			if err := a.withGraph(cmd.Context(), a.creating(), func(g *graph.Graph) error { return g.Merge(cmd.Context(), v) }); err != nil {
				return err
			}
			return emit(a, map[string]int{"entities": len(v.Entities), "relations": len(v.Relations)}, func() string {
				return fmt.Sprintf("merged %s and %s into the scope %s", plural(len(v.Entities), "entity", "entities"), plural(len(v.Relations), "relation", "relations"), a.scope)
			})
		},
	}
}

func graphExportCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "export [FILE]",
		Short:   "Write the graph as the reference MCP memory server's file (default: stdout)",
		Example: `  memstone graph export "$` + graphFileVariable + `"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withGraph(cmd.Context(), a.existing(), func(g *graph.Graph) error {
				v, err := g.Read(cmd.Context())
				switch {
				case err != nil:
					return err
				case len(args) == 0 || args[0] == "-":
					return v.Encode(a.stdout)
				case len(v.Entities)+len(v.Relations) == 0:
					return fmt.Errorf("the scope %s has no graph, so %s was not written; check --scope", a.scope, args[0])
				}
				return replaceFile(args[0], v.Encode)
			})
		},
	}
}

func graphEraseCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "erase NAME...",
		Short: "Remove entities for good, with every observation and relation that ever named them",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			return a.withGraph(cmd.Context(), a.existing(), func(g *graph.Graph) error {
				receipt, err := g.Erase(cmd.Context(), names...)
				if err != nil {
					return err
				}
				return emit(a, receipt, func() string { return describeReceipt(receipt) })
			})
		},
	}
}
