package web

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/search"

	"github.com/memstone/memstone/agent/graph"
)

// Finding a scope or an entity by a part of its name, as a person types it.

// indexOf returns where a word is in a name, whatever its case and accents, or -1.
func indexOf(name, word string) int {
	start, _ := search.New(language.Und, search.Loose).IndexString(name, word)
	return start
}

func holdsWords(name, words string) bool {
	for word := range strings.FieldsSeq(words) {
		if indexOf(name, word) < 0 {
			return false
		}
	}
	return true
}

type nameList struct {
	Names []string `json:"names"`
}

func graphNames(c *call, _ none) (nameList, error) {
	at, err := c.asOf()
	if err != nil {
		return nameList{}, err
	}
	view, err := graph.New(c.scope, graph.Options{}).ReadAt(c.ctx, at)
	if err != nil {
		return nameList{}, err
	}
	words := c.params.Get("search")
	first, _, _ := strings.Cut(strings.TrimSpace(words), " ")
	starts := map[string]int{} // where each name that matches has the first word
	for _, name := range namesOf(view) {
		if holdsWords(name, words) {
			starts[name] = indexOf(name, first)
		}
	}
	names := slices.SortedFunc(maps.Keys(starts), func(a, b string) int {
		return cmp.Or(cmp.Compare(starts[a], starts[b]), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	return nameList{orEmpty(names[:min(len(names), c.number("limit", maxPage))])}, nil
}

// namesOf returns each name in a graph once. An end of a relation need not be an entity.
func namesOf(view graph.View) []string {
	var names []string
	for _, e := range view.Entities {
		names = append(names, e.Name)
	}
	for _, r := range view.Relations {
		names = append(names, r.From, r.To)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
