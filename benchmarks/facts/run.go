package facts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/memstone/memstone/engine"
)

// Counts says how many writes ended in each action.
type Counts struct {
	Added      int `json:"added"`
	Conflict   int `json:"conflict"`
	Superseded int `json:"superseded"`
	Duplicate  int `json:"duplicate"`
}

// Total is the number of writes.
func (c Counts) Total() int { return c.Added + c.Conflict + c.Superseded + c.Duplicate }

func (c *Counts) add(action engine.Action) {
	switch action {
	case engine.Conflict:
		c.Conflict++
	case engine.Superseded:
		c.Superseded++
	case engine.Duplicate:
		c.Duplicate++
	default:
		c.Added++
	}
}

// Row is a line of the confusion table.
type Row struct {
	By     string `json:"by"` // "all", "language" or "kind"
	Group  string `json:"group,omitempty"`
	Expect string `json:"expect"`
	Counts
}

// Miss is a write that did not do what the data expects.
type Miss struct {
	Pair
	Action     engine.Action `json:"action"`
	Confidence float64       `json:"confidence,omitempty"`
	// Outdated is the part of Old that was marked, if Action is "outdated".
	Outdated string `json:"outdated,omitempty"`
}

// Streams is the outcome of writing facts in order into shared scopes.
type Streams struct {
	Writes Counts `json:"writes"`
	// Replaced facts are those that the data says a later one replaces.
	Replaced        int `json:"replaced"`
	ReplacedRetired int `json:"replaced_retired"`
	Others          int `json:"others"`
	OthersRetired   int `json:"others_retired"`
}

// Report is what became of a Set.
type Report struct {
	Set     string   `json:"set"`
	Rows    []Row    `json:"rows,omitempty"`
	Streams *Streams `json:"streams,omitempty"`
	// Measures are the figures of labelled streams.
	Measures []Measure `json:"measures,omitempty"`
	// Misses are the pairs with another outcome than expected, and the facts of
	// plain streams that were retired though the data names no replacement.
	Misses []Miss `json:"misses,omitempty"`
}

// Run writes the set into new scopes below root, which must be empty.
func Run(ctx context.Context, root *engine.Scope, set Set) (Report, error) {
	r := Report{Set: set.Name}
	for i, p := range set.Pairs {
		results, err := write(ctx, root, fmt.Sprint("pair-", i), p.Old, p.New)
		if err != nil {
			return r, fmt.Errorf("pair %d: %w", i+1, err)
		}
		r.count(p, results[1])
	}
	slices.SortFunc(r.Rows, func(a, b Row) int {
		return cmp.Or(groupOrder(a.By)-groupOrder(b.By), slices.Index(expectations, a.Expect)-slices.Index(expectations, b.Expect), cmp.Compare(a.Group, b.Group))
	})
	for i, stream := range set.Streams {
		texts := make([]string, len(stream))
		for n, f := range stream {
			texts[n] = f.Text
		}
		results, err := write(ctx, root, fmt.Sprint("stream-", i), texts...)
		if err != nil {
			return r, fmt.Errorf("stream %d: %w", i+1, err)
		}
		r.countStream(stream, results)
	}
	for i, stream := range set.Labelled {
		scope, err := root.Child(fmt.Sprint("labelled-", i))
		if err != nil {
			return r, err
		}
		if err := r.runStream(ctx, scope.Alone(), stream); err != nil {
			return r, fmt.Errorf("stream %q: %w", stream.Name, err)
		}
	}
	slices.SortFunc(r.Measures, func(a, b Measure) int {
		byName := slices.Index(measureNames, a.Name) - slices.Index(measureNames, b.Name)
		return cmp.Or(groupOrder(a.By)-groupOrder(b.By), byName, cmp.Compare(a.Group, b.Group))
	})
	return r, nil
}

func groupOrder(by string) int { return slices.Index([]string{"all", "language", "kind"}, by) }

func write(ctx context.Context, root *engine.Scope, name string, texts ...string) ([]engine.Result, error) {
	scope, err := root.Child(name)
	if err != nil {
		return nil, err
	}
	entries := make([]engine.Entry, len(texts))
	for i, text := range texts {
		entries[i].Text = text
	}
	return rememberAll(ctx, scope.Alone(), entries)
}

// rememberAll fails if a judge could not be asked, since figures without it would mislead.
func rememberAll(ctx context.Context, scope *engine.Scope, entries []engine.Entry) ([]engine.Result, error) {
	results, err := scope.RememberBatch(ctx, entries)
	if err != nil {
		return nil, err
	}
	for _, result := range results {
		if result.Warning != "" {
			return nil, errors.New(result.Warning)
		}
	}
	return results, nil
}

func (r *Report) count(p Pair, result engine.Result) {
	r.row("kind", p.Kind, p.Expect).add(result.Action)
	action := result.Action
	if p.Kind == "adds-detail" && action == engine.Superseded {
		action = engine.Added // the new fact says all that the old one did, so nothing is lost
	}
	r.row("all", "", p.Expect).add(action)
	r.row("language", p.Lang, p.Expect).add(action)
	right := map[string]engine.Action{ExpectKeep: engine.Added, ExpectSupersede: engine.Superseded, ExpectDuplicate: engine.Duplicate}
	if want, exact := right[p.Expect]; exact && action != want || !exact && action == engine.Duplicate {
		r.Misses = append(r.Misses, Miss{Pair: p, Action: action, Confidence: result.Confidence})
	}
}

// row finds or adds a row. Pairs with no language or kind get none for it.
func (r *Report) row(by, group, expect string) *Counts {
	if by != "all" && group == "" {
		return new(Counts)
	}
	i := slices.IndexFunc(r.Rows, func(row Row) bool { return row.By == by && row.Group == group && row.Expect == expect })
	if i < 0 {
		i, r.Rows = len(r.Rows), append(r.Rows, Row{By: by, Group: group, Expect: expect})
	}
	return &r.Rows[i].Counts
}

func (r *Report) countStream(stream []Fact, results []engine.Result) {
	if r.Streams == nil {
		r.Streams = new(Streams)
	}
	s, written := r.Streams, map[string]Fact{}
	for i, result := range results {
		s.Writes.add(result.Action)
		if stream[i].Replaced {
			s.Replaced++
		} else {
			s.Others++
		}
		if result.Action != engine.Duplicate {
			written[result.ID] = stream[i]
		}
		for _, id := range result.Superseded {
			if old := written[id]; old.Replaced {
				s.ReplacedRetired++
			} else {
				s.OthersRetired++
				pair := Pair{Old: old.Text, New: stream[i].Text, Expect: ExpectKeep}
				r.Misses = append(r.Misses, Miss{Pair: pair, Action: engine.Superseded, Confidence: result.Confidence})
			}
		}
	}
}
