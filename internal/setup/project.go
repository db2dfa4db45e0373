// Package setup connects memstone to an editor: it names the scope of a git repository,
// and adds the MCP server to the editor's settings.
package setup

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// Project is a git repository.
type Project struct {
	// Root is the top of the working tree.
	Root string
	// Scope is the same for every worktree. It holds a digest of the repository's path,
	// so that two of one name stay apart.
	Scope string
}

// FindProject returns the repository that a folder is in. It reads git's files and does
// not run it, since an editor may start the server with no git on its PATH.
func FindProject(dir string) (Project, bool) {
	for dir = resolve(dir); ; dir = filepath.Dir(dir) {
		if common, ok := commonDir(filepath.Join(dir, ".git")); ok {
			return Project{dir, scopeOf(common)}, true
		}
		if dir == filepath.Dir(dir) {
			return Project{}, false
		}
	}
}

func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// commonDir follows a .git folder or file to the folder that all worktrees share.
func commonDir(git string) (string, bool) {
	if _, err := os.Stat(git); err != nil {
		return "", false
	}
	git = follow(git, git, "gitdir:")
	return resolve(follow(git, filepath.Join(git, "commondir"), "")), true
}

// follow returns the path that a file holds after a prefix, or fallback if it holds none.
func follow(fallback, file, prefix string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return fallback
	}
	f, err := os.Open(file)
	if err != nil {
		return fallback
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, 8<<10))
	path, ok := strings.CutPrefix(string(data), prefix)
	switch path = filepath.FromSlash(strings.TrimSpace(path)); {
	case !ok || path == "":
		return fallback
	case filepath.IsAbs(path):
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

func scopeOf(common string) string {
	name := filepath.Base(common)
	if strings.HasPrefix(name, ".") { // .git, or .bare beside its worktrees
		name = filepath.Base(filepath.Dir(common))
	}
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '.' {
			return r
		}
		return '-'
	}, strings.TrimSuffix(name, ".git"))
	digest := sha256.Sum256([]byte(common))
	return fmt.Sprintf("projects/%.60s-%x", name, digest[:4])
}
