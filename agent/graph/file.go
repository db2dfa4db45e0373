package graph

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/lines"
)

type entityLine struct {
	Kind string `json:"type"`
	Entity
}

type relationLine struct {
	Kind string `json:"type"`
	Relation
}

// Encode writes the view as the reference server's file: JSON Lines, entities first.
func (v View) Encode(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	out := json.NewEncoder(buffered)
	out.SetEscapeHTML(false)
	for _, e := range v.Entities {
		e.Observations = append([]string{}, e.Observations...)
		if err := out.Encode(entityLine{"entity", e}); err != nil {
			return err
		}
	}
	for _, r := range v.Relations {
		if err := out.Encode(relationLine{"relation", r}); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// Decode reads the reference server's file. Like that server, it skips other types of
// line and unknown fields, and fails on one malformed line. It also fails if no line is
// of the graph, which is then some other file.
func Decode(r io.Reader) (View, error) {
	v, skipped := View{[]Entity{}, []Relation{}}, 0
	for line, err := range lines.Read(r) {
		var raw json.RawMessage
		if err == nil {
			err = lines.Decode(line, &raw)
		}
		if err != nil {
			return View{}, err
		}
		if added, err := v.add(raw); err != nil {
			return View{}, fault.Invalid("line %d: %v", line.Number, err)
		} else if !added {
			skipped++
		}
	}
	if skipped > 0 && len(v.Entities)+len(v.Relations) == 0 {
		return View{}, fault.Invalid(`no line has the type "entity" or "relation", so this is not a graph's file`)
	}
	return v, nil
}

func (v *View) add(raw json.RawMessage) (bool, error) {
	var head struct{ Type any }
	err := json.Unmarshal(raw, &head)
	kind := strings.ToLower(strings.TrimSpace(fmt.Sprint(head.Type)))
	if err != nil || kind != "entity" && kind != "relation" {
		return false, err
	}
	var l struct {
		Name, From, To, RelationType *string
		EntityType                   string
		Observations                 []string
	}
	switch err := json.Unmarshal(raw, &l); {
	case err != nil:
		return false, err
	case kind == "entity" && l.Name != nil:
		v.Entities = append(v.Entities, Entity{*l.Name, l.EntityType, append([]string{}, l.Observations...)})
	case kind == "relation" && l.From != nil && l.To != nil && l.RelationType != nil:
		v.Relations = append(v.Relations, Relation{From: *l.From, To: *l.To, Type: *l.RelationType})
	default:
		return false, errors.New("an entity needs a name, and a relation needs from, to and relationType")
	}
	return true, nil
}

// Merge adds what the graph lacks of a view. An entity that exists, or that the view
// repeats, keeps its type and gains the observations. A large view takes several
// commits; if they are cut short, merging it again finishes the work.
func (g *Graph) Merge(ctx context.Context, v View) error {
	const perCommit = 200
	if err := g.validate(v); err != nil {
		return err
	}
	for part := range slices.Chunk(v.Entities, perCommit) {
		if _, err := g.putEntities(ctx, part, true); err != nil {
			return err
		}
	}
	for part := range slices.Chunk(v.Relations, perCommit) {
		if _, err := g.CreateRelations(ctx, part...); err != nil {
			return err
		}
	}
	return nil
}

func (g *Graph) validate(v View) error {
	for _, e := range v.Entities {
		entries := []engine.Entry{g.entityEntry(e)}
		for _, content := range e.Observations {
			entries = append(entries, g.observationEntry(e.Name, content))
		}
		for _, entry := range entries {
			if err := entry.Validate(); err != nil {
				return fmt.Errorf("entity %.80q: %w", e.Name, err)
			}
		}
	}
	for _, r := range v.Relations {
		if err := g.relationEntry(r).Validate(); err != nil {
			return fmt.Errorf("relation from %.80q: %w", r.From, err)
		}
	}
	return nil
}

// kindAdopted marks a file that Adopt has read.
const kindAdopted engine.Kind = "graph-file"

// Adopt merges the reference server's file the first time that it is given that path,
// and never again, so that what is deleted later stays deleted. It does not change the
// file, and a missing one is an empty graph.
func (g *Graph) Adopt(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if _, err := g.scope.Lookup(ctx, kindAdopted, key(path)); !errors.Is(err, engine.ErrNotFound) {
		return err
	}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	v, err := Decode(f)
	if err == nil {
		err = g.Merge(ctx, v)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	_, err = g.scope.Remember(ctx, engine.Entry{Kind: kindAdopted, Key: key(path), Unindexed: true, Source: g.options.Source})
	return err
}
