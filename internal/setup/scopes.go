package setup

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/memstone/memstone/engine"
)

// A project keeps writing to the scope that already holds its memory, so that new facts
// still retire old ones. If that is not the scope which its remote names, a link in the
// remote's scope leads other clones to it.

// kindLink is a record whose key is another scope of the same project. The name is stored.
const kindLink engine.Kind = "project_link"

// Scopes say where a project's memory is.
type Scopes struct {
	// Write is the scope to write to, and Read lists the project's others.
	Write string
	Read  []string

	links []string
}

// Scopes looks for the project's memory in a store, which is nil if there is none yet.
func (p Project) Scopes(ctx context.Context, e *engine.Engine) (Scopes, error) {
	s := Scopes{Write: cmp.Or(p.byRemote, p.noted, p.byPath)}
	if e == nil {
		return s, nil
	}
	stored, err := e.Scopes(ctx, "projects")
	if err != nil {
		return s, err
	}
	records := map[string]int{}
	for _, info := range stored {
		records[info.Path] = info.Records
	}
	if records[p.byRemote] > 0 {
		s.links, err = p.readLinks(ctx, e)
		if err != nil {
			return s, err
		}
		records[p.byRemote] -= len(s.links)
	}
	var held []string
	for _, scope := range slices.Concat([]string{p.noted, p.byPath, p.byRemote}, s.links) {
		if records[scope] > 0 && !slices.Contains(held, scope) {
			held = append(held, scope)
		}
	}
	if len(held) > 0 {
		s.Write = held[0]
		s.Read = held[1:]
	}
	return s, nil
}

func (p Project) readLinks(ctx context.Context, e *engine.Engine) ([]string, error) {
	remote, err := e.Scope(p.byRemote)
	if err != nil {
		return nil, err
	}
	found, err := remote.List(ctx, engine.Listing{Filter: engine.Filter{Kinds: []engine.Kind{kindLink}}})
	var links []string
	for _, link := range found {
		if projectScope.MatchString(link.Key) {
			links = append(links, link.Key)
		}
	}
	return links, err
}

// Claim is Scopes for a writer. It also records what it found, in the repository for when
// that is moved, and in the store for when it is cloned.
func (p Project) Claim(ctx context.Context, e *engine.Engine) (Scopes, error) {
	s, err := p.Scopes(ctx, e)
	if err != nil {
		return s, err
	}
	if p.noted != s.Write {
		// A repository that cannot be written to is still known by its remote or its path.
		_ = atomic.WriteFile(filepath.Join(p.common, noteFile), strings.NewReader(s.Write+"\n"))
	}
	if p.byRemote == "" || s.Write == p.byRemote || slices.Contains(s.links, s.Write) {
		return s, nil
	}
	remote, err := e.Scope(p.byRemote)
	if err != nil {
		return s, err
	}
	_, err = remote.Remember(ctx, engine.Entry{Kind: kindLink, Key: s.Write, Unindexed: true})
	return s, err
}
