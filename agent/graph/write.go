package graph

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
)

// Every record has a key made of what it says, so the store itself refuses a second
// copy, and writers need to agree only on whether an entity exists.

// retry runs a write again for as long as others get in between its read and its
// commit. Each failure means that another writer has succeeded.
func retry(ctx context.Context, write func() error) error {
	for {
		if err := write(); !errors.Is(err, engine.ErrChanged) {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
}

// presence returns a precondition that an entity stays as it is. Its Version is 0 if
// there is no such entity.
func (g *Graph) presence(ctx context.Context, name string) (engine.Precondition, error) {
	p := engine.Precondition{Kind: KindEntity, Key: key(name)}
	m, err := g.scope.Lookup(ctx, p.Kind, p.Key)
	if errors.Is(err, engine.ErrNotFound) {
		return p, nil
	}
	p.Version = m.Version
	return p, err
}

// CreateEntities adds entities and returns those that are new. A name that exists is
// skipped, and its observations are not merged.
func (g *Graph) CreateEntities(ctx context.Context, entities ...Entity) ([]Entity, error) {
	return g.putEntities(ctx, entities, false)
}

func (g *Graph) putEntities(ctx context.Context, entities []Entity, merge bool) (created []Entity, err error) {
	err = retry(ctx, func() error {
		var t engine.Transaction
		created = []Entity{}
		met := map[string]bool{}
		for _, e := range entities {
			p, err := g.presence(ctx, e.Name)
			if err != nil {
				return err
			}
			isNew := p.Version == 0 && !met[e.Name]
			met[e.Name], e.Observations = true, unique(e.Observations)
			if isNew {
				created, t.Put = append(created, e), append(t.Put, g.entityEntry(e))
			} else if !merge {
				continue
			}
			t.If = append(t.If, p)
			for _, content := range e.Observations {
				t.Put = append(t.Put, g.observationEntry(e.Name, content))
			}
		}
		_, err := g.scope.Apply(ctx, t)
		return err
	})
	if err != nil {
		return nil, err
	}
	return created, nil
}

func unique(texts []string) []string {
	kept, seen := []string{}, map[string]bool{}
	for _, text := range texts {
		if !seen[text] {
			kept, seen[text] = append(kept, text), true
		}
	}
	return kept
}

// AddObservations returns, for each of its arguments, the contents that are new. If an
// entity does not exist it saves nothing and returns [engine.ErrNotFound].
func (g *Graph) AddObservations(ctx context.Context, wanted ...Observations) ([]Observations, error) {
	var results []engine.Result
	err := retry(ctx, func() (err error) {
		var t engine.Transaction
		for _, o := range wanted {
			p, err := g.presence(ctx, o.Entity)
			if err != nil {
				return err
			}
			if p.Version == 0 {
				return fault.New(engine.ErrNotFound, "Entity with name %s not found", o.Entity)
			}
			t.If = append(t.If, p)
			for _, content := range o.Contents {
				t.Put = append(t.Put, g.observationEntry(o.Entity, content))
			}
		}
		results, err = g.scope.Apply(ctx, t)
		return err
	})
	if err != nil {
		return nil, err
	}
	added := make([]Observations, len(wanted))
	for i, o := range wanted {
		added[i] = Observations{o.Entity, newOnes(o.Contents, results)}
		results = results[len(o.Contents):]
	}
	return added, nil
}

func newOnes[T any](written []T, results []engine.Result) []T {
	kept := []T{}
	for i, item := range written {
		if results[i].Action != engine.Duplicate {
			kept = append(kept, item)
		}
	}
	return kept
}

// CreateRelations adds relations and returns those that are new.
func (g *Graph) CreateRelations(ctx context.Context, relations ...Relation) ([]Relation, error) {
	var t engine.Transaction
	for _, r := range relations {
		t.Put = append(t.Put, g.relationEntry(r))
	}
	results, err := g.scope.Apply(ctx, t)
	if err != nil {
		return nil, err
	}
	return newOnes(relations, results), nil
}

// Derive adds relations that are drawn from a fact of the graph's scope, and returns
// those that are new. They hold for as long as the fact does: they end when it is
// superseded or forgotten, or the claim whose words they use is outdated, and are erased
// with it. One that several facts state lasts until the last of them ends.
func (g *Graph) Derive(ctx context.Context, factID string, relations ...Relation) (created []Relation, err error) {
	err = retry(ctx, func() error {
		fact, err := g.scope.Get(ctx, factID)
		if err != nil {
			return err
		}
		neverHeld := !fact.Until.IsZero() && !fact.Until.After(fact.At)
		if created = []Relation{}; neverHeld || fact.Status == engine.StatusForgotten || fact.Status == engine.StatusExpired {
			return nil
		}
		t := engine.Transaction{If: []engine.Precondition{{ID: fact.ID, Version: fact.Version}}}
		for _, r := range relations {
			e := g.relationEntry(r)
			e.At, e.Until, e.From, e.Dependent = fact.At, fact.Until, []string{fact.ID}, true
			if !fact.Expires.IsZero() {
				e.TTL = fact.Expires.Sub(fact.Recorded)
			}
			t.Put = append(t.Put, e)
		}
		results, err := g.scope.Apply(ctx, t)
		if err == nil {
			created = newOnes(relations, results)
		}
		return err
	})
	return created, err
}

// ids returns the ids of the graph's memories that a listing selects and match accepts.
func (g *Graph) ids(ctx context.Context, l engine.Listing, match func(engine.Memory) bool) (ids []string, err error) {
	for m, err := range g.scope.Each(ctx, l) {
		if err != nil {
			return nil, err
		}
		if ours(m) && match(m) {
			ids = append(ids, m.ID)
		}
	}
	return ids, nil
}

// end ends, in one commit, the current memories that name any of some entities and match.
func (g *Graph) end(ctx context.Context, kinds []engine.Kind, names []string, match func(engine.Memory) bool, provided ...engine.Precondition) error {
	if len(names) == 0 {
		return nil
	}
	ids, err := g.ids(ctx, engine.Listing{Filter: about(engine.Filter{Kinds: kinds}, names)}, match)
	if err == nil && len(ids) > 0 {
		_, err = g.scope.Apply(ctx, engine.Transaction{If: provided, End: ids})
	}
	return err
}

// naming matches the memories that are about any of some entities.
func naming(names []string) func(engine.Memory) bool {
	named := setOf(names)
	return func(m engine.Memory) bool {
		if m.Kind == KindRelation {
			r := relationOf(m)
			return named[r.From] || named[r.To]
		}
		return named[entityOf(m)]
	}
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// DeleteEntities ends entities, their observations and the relations that name them.
// Like the other deletions, it ignores what is not there.
func (g *Graph) DeleteEntities(ctx context.Context, names ...string) error {
	if err := g.end(ctx, allKinds, names, naming(names)); err != nil {
		return err
	}
	// An observation may have been added between that read and its commit. None can
	// be now, unless the entity has been created again.
	return retry(ctx, func() error {
		var gone []string
		var still []engine.Precondition
		for _, name := range names {
			p, err := g.presence(ctx, name)
			if err != nil {
				return err
			}
			if p.Version == 0 {
				gone, still = append(gone, name), append(still, p)
			}
		}
		return g.end(ctx, []engine.Kind{KindObservation}, gone, naming(gone), still...)
	})
}

// DeleteObservations ends observations, given by their exact text.
func (g *Graph) DeleteObservations(ctx context.Context, unwanted ...Observations) error {
	contents := map[string][]string{}
	for _, o := range unwanted {
		contents[o.Entity] = append(contents[o.Entity], o.Contents...)
	}
	return g.end(ctx, []engine.Kind{KindObservation}, slices.Collect(maps.Keys(contents)), func(m engine.Memory) bool { return slices.Contains(contents[entityOf(m)], contentOf(m)) })
}

// DeleteRelations ends relations now. Reads of an earlier time still show them.
func (g *Graph) DeleteRelations(ctx context.Context, relations ...Relation) error {
	keys := map[string]bool{}
	var starts []string
	for _, r := range relations {
		keys[r.key()] = true
		starts = append(starts, r.From)
	}
	return g.end(ctx, []engine.Kind{KindRelation}, starts, func(m engine.Memory) bool { return keys[m.Key] })
}

// Erase removes entities for good, with every observation and relation, past or
// present, that names them. See [engine.Scope.Erase].
func (g *Graph) Erase(ctx context.Context, names ...string) (engine.Receipt, error) {
	ids, err := g.ids(ctx, engine.Listing{Filter: about(engine.Filter{Kinds: allKinds}, names), All: true}, naming(names))
	if err != nil {
		return engine.Receipt{}, err
	}
	if len(ids) == 0 {
		return engine.Receipt{}, fault.New(engine.ErrNotFound, "nothing in the graph has that name; names are case-sensitive")
	}
	return g.scope.Erase(ctx, engine.Erasure{IDs: ids})
}
