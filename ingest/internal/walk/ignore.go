package walk

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/memstone/memstone/internal/bom"
)

const maxIgnoreFile = 1 << 20

// split returns name as a path from the top of the repository.
func (w *walker) split(name string) []string {
	if name == "." {
		return w.prefix
	}
	return slices.Concat(w.prefix, strings.Split(name, "/"))
}

// withOwn adds the patterns of a folder's own .gitignore.
func (w *walker) withOwn(patterns []gitignore.Pattern, folder string, entries []fs.DirEntry) []gitignore.Pattern {
	if w.NoIgnore || !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".gitignore" }) {
		return patterns
	}
	return slices.Concat(patterns, w.patterns(path.Join(folder, ".gitignore"), w.split(folder)))
}

func (t Tree) patterns(name string, domain []string) (patterns []gitignore.Pattern) {
	for line := range strings.Lines(bom.Strip(t.start(name, maxIgnoreFile))) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return patterns
}

// inherited returns the patterns from above the root, if that is inside a git
// repository, and the root's path there. They are dropped if they ignore the root.
func (w *walker) inherited() (patterns []gitignore.Pattern, prefix []string) {
	if w.FS != nil || w.NoIgnore {
		return nil, nil
	}
	top := w.ID
	for ; !exists(filepath.Join(top, ".git")); top = filepath.Dir(top) {
		if top == filepath.Dir(top) {
			return nil, nil
		}
		prefix = slices.Insert(prefix, 0, filepath.Base(top))
	}
	repository := Tree{ID: top}
	patterns = repository.patterns(".git/info/exclude", nil)
	for i := range prefix {
		patterns = append(patterns, repository.patterns(path.Join(path.Join(prefix[:i]...), ".gitignore"), prefix[:i])...)
	}
	if len(prefix) > 0 && gitignore.NewMatcher(patterns).Match(prefix, true) {
		return nil, nil
	}
	return patterns, prefix
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}
