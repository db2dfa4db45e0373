package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/memstone/memstone/agent/graph"
	"github.com/memstone/memstone/engine"
)

// The names, arguments and results here are those of the reference MCP memory server.

func isGraphKind(k engine.Kind) bool {
	return k == graph.KindEntity || k == graph.KindObservation || k == graph.KindRelation
}

type (
	entityList struct {
		Entities []graph.Entity `json:"entities"`
	}
	relationList struct {
		Relations []graph.Relation `json:"relations"`
	}
	addObservationsArgs struct {
		Observations []struct {
			Entity   string   `json:"entityName"`
			Contents []string `json:"contents"`
		} `json:"observations"`
	}
	addedObservations struct {
		Entity   string   `json:"entityName"`
		Contents []string `json:"addedObservations"`
	}
	addedList struct {
		Results []addedObservations `json:"results"`
	}
	deleteEntitiesArgs struct {
		Names []string `json:"entityNames"`
	}
	deleteObservationsArgs struct {
		Deletions []struct {
			Entity   string   `json:"entityName"`
			Contents []string `json:"observations"`
		} `json:"deletions"`
	}
	deleted struct {
		Success bool   `json:"success"`
		Message string `json:"message"`
	}
	searchArgs struct {
		Query string `json:"query" jsonschema:"Text to find, in any case, within a name, a type or an observation."`
	}
	openArgs struct {
		Names []string `json:"names" jsonschema:"The exact names of entities."`
	}
)

var graphTools = sync.OnceValue(func() []*definition {
	return []*definition{
		graphTool(Tool{Name: "create_entities", Description: "Add entities to the knowledge graph. A name that exists is skipped; use add_observations to say more of it."},
			func(ctx context.Context, g *graph.Graph, args entityList) (entityList, error) {
				created, err := g.CreateEntities(ctx, args.Entities...)
				return entityList{created}, err
			}),
		graphTool(Tool{Name: "create_relations", Description: "Link entities in the knowledge graph. Name each relation in the active voice, such as works_at."},
			func(ctx context.Context, g *graph.Graph, args relationList) (relationList, error) {
				created, err := g.CreateRelations(ctx, args.Relations...)
				return relationList{created}, err
			}),
		graphTool(Tool{Name: "add_observations", Description: "Add statements to entities that are in the knowledge graph already."}, addObservations),
		graphTool(Tool{Name: "delete_entities", Destructive: true, Description: "Remove entities from the knowledge graph, with their observations and relations."},
			func(ctx context.Context, g *graph.Graph, args deleteEntitiesArgs) (deleted, error) {
				return deleted{true, "Entities deleted successfully"}, g.DeleteEntities(ctx, args.Names...)
			}),
		graphTool(Tool{Name: "delete_observations", Destructive: true, Description: "Remove statements from entities, by their exact text."}, deleteObservations),
		graphTool(Tool{Name: "delete_relations", Destructive: true, Description: "Remove links between entities."},
			func(ctx context.Context, g *graph.Graph, args relationList) (deleted, error) {
				return deleted{true, "Relations deleted successfully"}, g.DeleteRelations(ctx, args.Relations...)
			}),
		graphTool(Tool{Name: "read_graph", ReadOnly: true, Description: "Return the whole knowledge graph."},
			func(ctx context.Context, g *graph.Graph, _ struct{}) (graph.View, error) { return g.Read(ctx) }),
		graphTool(Tool{Name: "search_nodes", ReadOnly: true, Description: "Find the entities that contain some text, with their relations."},
			func(ctx context.Context, g *graph.Graph, args searchArgs) (graph.View, error) {
				all, err := g.Read(ctx)
				return all.Search(args.Query), err
			}),
		graphTool(Tool{Name: "open_nodes", ReadOnly: true, Description: "Return entities by name, with their relations."},
			func(ctx context.Context, g *graph.Graph, args openArgs) (graph.View, error) {
				return g.Open(ctx, args.Names...)
			}),
	}
})

func addObservations(ctx context.Context, g *graph.Graph, args addObservationsArgs) (addedList, error) {
	var wanted []graph.Observations
	for _, o := range args.Observations {
		wanted = append(wanted, graph.Observations(o))
	}
	added, err := g.AddObservations(ctx, wanted...)
	list := addedList{[]addedObservations{}}
	for _, o := range added {
		list.Results = append(list.Results, addedObservations(o))
	}
	return list, err
}

func deleteObservations(ctx context.Context, g *graph.Graph, args deleteObservationsArgs) (deleted, error) {
	var unwanted []graph.Observations
	for _, o := range args.Deletions {
		unwanted = append(unwanted, graph.Observations(o))
	}
	return deleted{true, "Observations deleted successfully"}, g.DeleteObservations(ctx, unwanted...)
}

// graphTool defines a tool with a structured result. Like the reference server's, it
// ignores arguments that it does not know. Its results have no room for a fence, so
// they leave out what is external.
func graphTool[A, R any](t Tool, run func(context.Context, *graph.Graph, A) (R, error)) *definition {
	output, broken := schemaOf[R]()
	t.OutputSchema, _ = json.Marshal(output) // an inferred schema always encodes
	return define(t, func(ctx context.Context, s session, args A) (Result, error) {
		if broken != nil {
			return Result{}, broken
		}
		out, err := run(ctx, graph.New(s.scope, graph.Options{Source: engine.SourceAgent, SkipExternal: true}), args)
		if err != nil {
			return Result{}, err
		}
		return structured(out)
	}, func(schema *jsonschema.Schema) {
		walk(schema, func(s *jsonschema.Schema) { s.AdditionalProperties = nil })
	})
}

// structured gives a result as an object, and as text without a list's wrapper.
func structured[R any](out R) (Result, error) {
	object, err := json.Marshal(out)
	if err != nil {
		return Result{}, err
	}
	var bare any = out
	switch out := bare.(type) {
	case deleted:
		return Result{Text: out.Message, Structured: object}, nil
	case entityList:
		bare = out.Entities
	case relationList:
		bare = out.Relations
	case addedList:
		bare = out.Results
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(bare)
	return Result{Text: string(bytes.TrimSpace(text.Bytes())), Structured: object}, err
}
