package graph

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/memstone/memstone/engine"
)

// Reads by name, whose cost follows what they return and not the size of the graph.

// maxNamed is the most names that are looked up. For more, the whole graph is read.
const maxNamed = 1000

// about narrows a filter to the memories that name any of some entities.
func about(f engine.Filter, names []string) engine.Filter {
	if len(names) > 0 && len(names) <= maxNamed {
		f.AnyOf = map[string][]string{metaEntity: names, metaFrom: names, metaTo: names}
	}
	return f
}

// Open is [View.Open] of the graph as it is now.
func (g *Graph) Open(ctx context.Context, names ...string) (View, error) {
	if len(names) == 0 {
		return assemble(nil), nil
	}
	v, err := g.read(ctx, about(g.filterAt(time.Time{}), names))
	return v.Open(names...), err
}

// Neighbours is [View.Neighbours] of the graph as it was at a time, or now if that is zero.
func (g *Graph) Neighbours(ctx context.Context, at time.Time, name string, depth int) (View, error) {
	reached := map[string]bool{name: true}
	for distance := 0; ; distance++ {
		// Each round reads all the names so far, so the last is one consistent view.
		v, err := g.read(ctx, about(g.filterAt(at), slices.Collect(maps.Keys(reached))))
		if err != nil {
			return View{}, err
		}
		before := len(reached)
		for _, r := range v.Relations {
			reached[r.From] = true
			reached[r.To] = true
		}
		if distance >= depth || len(reached) == before || before > maxNamed {
			return v.Neighbours(name, depth), nil
		}
	}
}
