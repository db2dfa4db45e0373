package graph_test

import (
	"context"
	"fmt"

	"github.com/memstone/memstone/agent/graph"
	"github.com/memstone/memstone/internal/testkit/example"
)

func Example() {
	ctx := context.Background()
	scope, remove := example.Scope() // from Engine.Scope in a real program
	defer remove()

	g := graph.New(scope, graph.Options{})
	_, err := g.CreateEntities(ctx, graph.Entity{Name: "Ana", Type: "person"}, graph.Entity{Name: "Acme", Type: "company"}, graph.Entity{Name: "Brno", Type: "city"})
	example.Check(err)
	_, err = g.CreateRelations(ctx, graph.Relation{From: "Ana", Type: "works_at", To: "Acme"}, graph.Relation{From: "Acme", Type: "is_in", To: "Brno"})
	example.Check(err)

	view, err := g.Read(ctx)
	example.Check(err)
	path, _ := view.Path("Ana", "Brno")
	for _, r := range path {
		fmt.Println(r.From, r.Type, r.To)
	}
	// Output:
	// Ana works_at Acme
	// Acme is_in Brno
}
