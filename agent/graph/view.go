package graph

import (
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// View is a graph, or a part of one, as it was read. Everything is in the order in
// which it was added.
type View struct {
	Entities  []Entity   `json:"entities"`
	Relations []Relation `json:"relations"`
}

func keep[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(append([]T{}, items...), func(item T) bool { return !wanted(item) })
}

// around returns some entities and the relations that have an end among them.
func (v View) around(wanted func(Entity) bool) View {
	entities, named := keep(v.Entities, wanted), map[string]bool{}
	for _, e := range entities {
		named[e.Name] = true
	}
	return View{entities, keep(v.Relations, func(r Relation) bool { return named[r.From] || named[r.To] })}
}

// Search returns the entities that contain query, in any case, in their name, type or
// an observation, and their relations. To search by meaning, use ordinary recall.
func (v View) Search(query string) View {
	lower := cases.Lower(language.Und)
	query = lower.String(query)
	holds := func(text string) bool { return strings.Contains(lower.String(text), query) }
	return v.around(func(e Entity) bool {
		return holds(e.Name) || holds(e.Type) || slices.ContainsFunc(e.Observations, holds)
	})
}

// Open returns the entities with these names, and their relations.
func (v View) Open(names ...string) View {
	named := setOf(names)
	return v.around(func(e Entity) bool { return named[e.Name] })
}

// Has reports whether name is an entity or an end of a relation.
func (v View) Has(name string) bool {
	return slices.ContainsFunc(v.Entities, func(e Entity) bool { return e.Name == name }) ||
		slices.ContainsFunc(v.Relations, func(r Relation) bool { return r.From == name || r.To == name })
}

// step is how a walk reached a name.
type step struct {
	distance int
	previous string
	via      Relation
}

// walk goes breadth first from a name, along relations in either direction.
func (v View) walk(start string) map[string]step {
	links := map[string][]Relation{}
	for _, r := range v.Relations {
		links[r.From], links[r.To] = append(links[r.From], r), append(links[r.To], r)
	}
	reached := map[string]step{start: {}}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		for _, r := range links[name] {
			for _, next := range []string{r.From, r.To} {
				if _, known := reached[next]; !known {
					reached[next], queue = step{reached[name].distance + 1, name, r}, append(queue, next)
				}
			}
		}
	}
	return reached
}

// Neighbours returns what is at most depth relations away from a name, in either
// direction, and the relations that lead there.
func (v View) Neighbours(name string, depth int) View {
	reached := v.walk(name)
	within := func(name string, depth int) bool {
		s, ok := reached[name]
		return ok && s.distance <= depth
	}
	return View{
		keep(v.Entities, func(e Entity) bool { return within(e.Name, depth) }),
		keep(v.Relations, func(r Relation) bool { return within(r.From, depth-1) || within(r.To, depth-1) }),
	}
}

// Path returns a shortest chain of relations, followed in either direction, from one
// name to another, and whether there is one.
func (v View) Path(from, to string) ([]Relation, bool) {
	reached, path := v.walk(from), []Relation{}
	if _, ok := reached[to]; !ok || !v.Has(to) {
		return path, false
	}
	for name := to; name != from; name = reached[name].previous {
		path = append(path, reached[name].via)
	}
	slices.Reverse(path)
	return path, true
}
