package graph_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/memstone/memstone/agent/graph"
	"github.com/memstone/memstone/engine"
)

func TestReadsByNameAgreeWithTheWholeGraph(t *testing.T) {
	ctx := t.Context()
	e, err := engine.Open(ctx, t.TempDir(), engine.Options{Model: engine.NoModel})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	scope, _ := e.Scope("s")
	g := graph.New(scope, graph.Options{})
	rng := rand.New(rand.NewPCG(1, 1))
	name := func() string { return fmt.Sprint(rng.IntN(25)) }
	for step := range 60 {
		err := g.Merge(ctx, graph.View{
			Entities:  []graph.Entity{{Name: name(), Type: "thing", Observations: []string{fmt.Sprint("seen ", step)}}},
			Relations: []graph.Relation{{From: name(), To: name(), Type: "knows"}},
		})
		if err == nil && step%5 == 0 {
			err = g.DeleteEntities(ctx, name())
		}
		if err != nil {
			t.Fatal(err)
		}
		whole, _ := g.Read(ctx)
		names := []string{name(), name()}
		if got, err := g.Open(ctx, names...); err != nil || !reflect.DeepEqual(got, whole.Open(names...)) {
			t.Fatalf("opening %v: %+v, %v", names, got, err)
		}
		depth := step % 4
		if got, err := g.Neighbours(ctx, time.Time{}, names[0], depth); err != nil || !reflect.DeepEqual(got, whole.Neighbours(names[0], depth)) {
			t.Fatalf("%d around %s: %+v, %v", depth, names[0], got, err)
		}
	}
}
