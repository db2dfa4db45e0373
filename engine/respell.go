package engine

import (
	"context"
	"fmt"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/store"
)

// Respell prepares a filter that a person has typed. A condition that no memory meets as it
// is written comes to ignore the case of its key and its text. A key that no memory has in
// any case gets a warning, which lists the keys that there are.
//
// Conditions are otherwise exact, since a program may keep people apart by them. Respell
// reads every memory that the rest of the filter selects, unless all conditions are met.
func (s *Scope) Respell(ctx context.Context, f Filter) (respelled Filter, warnings []string, err error) {
	f.respelled = nil
	selection, err := f.selection()
	if err != nil || len(f.Where) == 0 {
		return f, nil, err
	}
	reply, err := call(ctx, s, wire.Respell, selection)
	if err != nil {
		return f, nil, err
	}
	f.respelled = map[Condition][]store.Comparison{}
	for i, found := range reply.Spellings {
		switch c := f.Where[i]; {
		case found.Exact:
		case len(found.Keys) > 0:
			f.respelled[c] = inAnySpelling(selection.Filter.Where[i], found)
		case reply.Columns != "":
			warnings = append(warnings, fmt.Sprintf("no memory has a column %q; there are %s", c.Key, reply.Columns))
		}
	}
	return f, warnings, nil
}

// inAnySpelling returns comparisons that must all hold. Equality holds for any spelling of
// the text, and inequality only for all of them.
func inAnySpelling(c store.Comparison, found wire.Spellings) []store.Comparison {
	if len(found.Texts) == 0 {
		found.Texts = []string{c.Text}
	}
	var all, either []store.Comparison
	for i, text := range found.Texts {
		for _, key := range found.Keys {
			c.Key = key
			c.Text = text
			either = append(either, c)
		}
		if c.Op == store.NotEqual || i == len(found.Texts)-1 {
			first := either[0]
			first.Or = either[1:]
			all = append(all, first)
			either = nil
		}
	}
	return all
}
