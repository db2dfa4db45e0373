// Package graph keeps a knowledge graph in a scope: entities, observations about them,
// and relations between them. Its operations and its file are those of the reference
// MCP memory server.
//
// Each entity, observation and relation is a memory of its own, so ordinary recall
// finds it, and deleting ends it and leaves it in history. Every write is one commit.
package graph

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/memstone/memstone/engine"
)

// The kinds of the graph's memories.
const (
	KindEntity      engine.Kind = "entity"
	KindObservation engine.Kind = "observation"
	KindRelation    engine.Kind = "relation"
)

// Entity is a person or thing. Names are case-sensitive.
type Entity struct {
	Name         string   `json:"name" jsonschema:"Its unique name."`
	Type         string   `json:"entityType" jsonschema:"What it is, such as person or project."`
	Observations []string `json:"observations" jsonschema:"Statements about it, one fact each."`
}

// Relation leads from one name to another. Neither has to be an entity.
type Relation struct {
	From string `json:"from" jsonschema:"The name of the entity that it leads from."`
	To   string `json:"to" jsonschema:"The name of the entity that it leads to."`
	Type string `json:"relationType" jsonschema:"A verb, such as works_at."`
	// At and Until are when it holds. In a write they default to now and for good.
	At    time.Time `json:"-"`
	Until time.Time `json:"-"`
	// ID is that of its memory. Reads set it and writes ignore it.
	ID string `json:"-"`
}

// Observations are statements about one entity.
type Observations struct {
	Entity   string
	Contents []string
}

// Options configure a Graph.
type Options struct {
	// Source is that of what is written, as in [engine.Entry].
	Source engine.Source
	// SkipExternal leaves out of reads what came from [engine.SourceExternal].
	SkipExternal bool
}

// Graph is the knowledge graph of one scope, whatever else the handle reads. It holds
// no state, and is safe for concurrent use by goroutines and processes.
type Graph struct {
	scope   *engine.Scope
	options Options
}

// New returns the graph of a scope.
func New(scope *engine.Scope, o Options) *Graph { return &Graph{scope.Alone(), o} }

// Read returns the graph as it is now.
func (g *Graph) Read(ctx context.Context) (View, error) { return g.ReadAt(ctx, time.Time{}) }

// ReadAt returns the graph as it was at a time.
func (g *Graph) ReadAt(ctx context.Context, t time.Time) (View, error) {
	return g.read(ctx, g.filterAt(t))
}

func (g *Graph) filterAt(t time.Time) engine.Filter {
	f := engine.Filter{Kinds: allKinds, AsOf: t}
	if g.options.SkipExternal {
		f.Sources = []engine.Source{engine.SourceUser, engine.SourceAgent}
	}
	return f
}

func (g *Graph) read(ctx context.Context, f engine.Filter) (View, error) {
	memories, err := g.scope.List(ctx, engine.Listing{Filter: f})
	return assemble(memories), err
}

var allKinds = []engine.Kind{KindEntity, KindObservation, KindRelation}

// The metadata of the graph's memories. Their text is for search and for people.
const (
	metaEntity = "entity"
	metaType   = "type"
	metaFrom   = "from"
	metaTo     = "to"
)

// key identifies a record by its parts, which may be empty or longer than a key can be.
func key(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(h, "%d:%s", len(part), part) // a hash takes every write
	}
	return base64.RawURLEncoding.EncodeToString(h.Sum(nil)[:15])
}

func (g *Graph) entityEntry(e Entity) engine.Entry {
	return engine.Entry{
		Kind: KindEntity, Key: key(e.Name), Text: e.Name + " (" + e.Type + ")", Source: g.options.Source,
		Meta: map[string]engine.Value{metaEntity: engine.String(e.Name), metaType: engine.String(e.Type)},
	}
}

func (g *Graph) observationEntry(entity, content string) engine.Entry {
	return engine.Entry{
		Kind: KindObservation, Key: key(entity, content), Text: entity + ": " + content, Source: g.options.Source,
		Meta: map[string]engine.Value{metaEntity: engine.String(entity)},
	}
}

func (r Relation) key() string { return key(r.From, r.Type, r.To) }

func (g *Graph) relationEntry(r Relation) engine.Entry {
	text := r.From + " " + strings.ReplaceAll(r.Type, "_", " ") + " " + r.To
	return engine.Entry{
		Kind: KindRelation, Key: r.key(), Text: text, Unindexed: strings.TrimSpace(text) == "",
		At: r.At, Until: r.Until, Source: g.options.Source,
		Meta: map[string]engine.Value{metaFrom: engine.String(r.From), metaType: engine.String(r.Type), metaTo: engine.String(r.To)},
	}
}

func entityOf(m engine.Memory) string { return m.Meta[metaEntity].String() }

// contentOf reads an observation from its text, so that a person's edit shows.
func contentOf(m engine.Memory) string { return strings.TrimPrefix(m.Text, entityOf(m)+": ") }

func relationOf(m engine.Memory) Relation {
	return Relation{From: m.Meta[metaFrom].String(), To: m.Meta[metaTo].String(), Type: m.Meta[metaType].String(), At: m.At, Until: m.Until, ID: m.ID}
}

// ours is false for a memory that someone else gave one of the graph's kinds.
func ours(m engine.Memory) bool {
	_, named := m.Meta[metaEntity]
	_, linked := m.Meta[metaFrom]
	return m.Kind == KindRelation && linked || m.Kind != KindRelation && named
}

// assemble joins memories into a view. Versions in conflict are shown once.
func assemble(memories []engine.Memory) View {
	v := View{Entities: []Entity{}, Relations: []Relation{}}
	observations, seen := map[string][]string{}, map[[4]string]bool{}
	first := func(parts [4]string) bool {
		known := seen[parts]
		seen[parts] = true
		return !known
	}
	for _, m := range memories {
		switch name, r := entityOf(m), relationOf(m); {
		case !ours(m):
		case m.Kind == KindEntity && first([4]string{"e", name}):
			v.Entities = append(v.Entities, Entity{Name: name, Type: m.Meta[metaType].String()})
		case m.Kind == KindObservation && first([4]string{"o", name, contentOf(m)}):
			observations[name] = append(observations[name], contentOf(m))
		case m.Kind == KindRelation && first([4]string{"r", r.From, r.Type, r.To}):
			v.Relations = append(v.Relations, r)
		}
	}
	for i, e := range v.Entities {
		v.Entities[i].Observations = append([]string{}, observations[e.Name]...)
	}
	return v
}
