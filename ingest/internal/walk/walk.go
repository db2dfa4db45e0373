// Package walk lists the files of a folder that are to be ingested, and says why
// the others are not.
package walk

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/format"
)

const maxDepth = 100

// Rules say what to leave out.
type Rules struct {
	Include, Exclude              []string
	Hidden, NoIgnore, FollowLinks bool
}

// Check refuses a malformed pattern.
func (r Rules) Check() error {
	for _, pattern := range slices.Concat(r.Include, r.Exclude) {
		if !doublestar.ValidatePattern(filepath.ToSlash(pattern)) {
			return fmt.Errorf("the pattern %q is malformed; close its brackets and braces", pattern)
		}
	}
	return nil
}

// Walk lists the tree in order of names, and calls enter before reading a folder.
// The root was asked for by name, so it may be hidden, ignored or a link.
func (t Tree) Walk(ctx context.Context, rules Rules, enter func(id string)) ([]Entry, error) {
	w := walker{Tree: t, Rules: rules, ctx: ctx, enter: enter, entered: map[string]bool{}}
	info, err := t.stat(".")
	switch {
	case err != nil:
		w.add(".", nil, err)
	case info.IsDir():
		patterns, prefix := w.inherited()
		w.prefix = prefix
		w.folder(".", patterns)
	case t.FS == nil && Tree{ID: filepath.Dir(t.ID)}.isStore("."):
		w.add(".", info, errStore)
	default:
		w.add(".", info, w.refuseFile(path.Base(filepath.ToSlash(t.ID)), ".", info))
	}
	return w.entries, ctx.Err()
}

type walker struct {
	Tree
	Rules
	ctx     context.Context
	enter   func(string)
	prefix  []string        // the root's path in its git repository
	entered map[string]bool // real paths
	entries []Entry
}

const errStore = doc.Skip("memstone store")

func (w *walker) add(name string, info fs.FileInfo, err error) {
	w.entries = append(w.entries, Entry{w.id(name), info, Cause(err), w.Tree, name})
}

func (w *walker) folder(name string, patterns []gitignore.Pattern) {
	if err := w.refuseFolder(name); err != nil {
		w.add(name, nil, err)
		return
	}
	if w.enter != nil {
		w.enter(w.id(name))
	}
	entries, err := w.readDir(name)
	if err != nil {
		w.add(name, nil, err)
	}
	patterns = w.withOwn(patterns, name, entries)
	for _, e := range entries {
		if w.ctx.Err() != nil {
			return
		}
		child := path.Join(name, e.Name())
		switch info, err := w.admit(child, e, patterns); {
		case err != nil:
			w.add(child, nil, err)
		case info.IsDir():
			w.folder(child, patterns)
		default:
			w.add(child, info, w.refuseFile(child, child, info))
		}
	}
}

func (w *walker) refuseFolder(name string) error {
	if strings.Count(name, "/") >= maxDepth {
		return fmt.Errorf("it is nested past the limit of %d folders", maxDepth)
	}
	if w.isStore(name) {
		return errStore
	}
	if !w.FollowLinks || w.FS != nil {
		return nil
	}
	resolved, err := filepath.EvalSymlinks(w.id(name))
	if err != nil {
		return err
	}
	root, _ := filepath.EvalSymlinks(w.ID)
	// A folder inside the root is read under its own name, and one above it is a loop.
	elsewhere := resolved != filepath.Join(root, name) && (within(resolved, root) || within(root, resolved))
	if w.entered[resolved] || elsewhere {
		return doc.Skip("link that leads back")
	}
	w.entered[resolved] = true
	return nil
}

func within(inner, outer string) bool {
	rel, err := filepath.Rel(outer, inner)
	return err == nil && filepath.IsLocal(rel)
}

// admit applies the rules that hold for files and folders alike.
func (w *walker) admit(name string, e fs.DirEntry, patterns []gitignore.Pattern) (fs.FileInfo, error) {
	switch {
	case isHidden(e.Name()) && (!w.Hidden || e.Name() == ".git"):
		return nil, doc.Skip("hidden")
	case matches(w.Exclude, name):
		return nil, doc.Skip("excluded")
	case gitignore.NewMatcher(patterns).Match(w.split(name), e.IsDir()):
		return nil, doc.Skip("in .gitignore")
	case e.Type()&fs.ModeSymlink == 0:
		return e.Info()
	case !w.FollowLinks:
		return nil, doc.Skip("symbolic link (see Options.FollowLinks)")
	}
	info, err := w.stat(name)
	if err != nil {
		return nil, doc.Skip("link that leads nowhere")
	}
	if info.IsDir() && w.FS != nil {
		return nil, doc.Skip("link to a folder") // an fs.FS cannot tell whether it is a loop
	}
	return info, nil
}

// refuseFile matches patterns against shown, the name as the user knows it.
func (w *walker) refuseFile(shown, name string, info fs.FileInfo) error {
	target := shown
	if w.FS == nil && (w.FollowLinks || name == ".") {
		target, _ = filepath.EvalSymlinks(w.id(name))
	}
	switch {
	case !info.Mode().IsRegular():
		return doc.Skip("not a regular file (give a pipe as -)")
	case format.IsKeyName(path.Base(shown)) || format.IsKeyName(filepath.Base(target)):
		return doc.Skip("key file")
	case matches(w.Exclude, shown):
		return doc.Skip("excluded")
	case len(w.Include) > 0 && !matches(w.Include, shown):
		return doc.Skip("not included")
	}
	return nil
}

// isHidden also covers the lock files that Office keeps beside an open document.
func isHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") }

// matches reports whether a pattern matches name or a folder above it. As in
// .gitignore, a pattern without a slash matches at any depth.
func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if pattern = strings.TrimSuffix(filepath.ToSlash(pattern), "/"); !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
		for at := name; at != "."; at = path.Dir(at) {
			if doublestar.MatchUnvalidated(pattern, at) {
				return true
			}
		}
		return false
	})
}
