// Package setup connects memstone to an editor: it names the scope of a git repository,
// and adds the MCP server and the hooks to the editor's settings.
package setup

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
)

// Project is a git repository, and the scopes that its memory may be in. All of its
// worktrees have the same ones.
type Project struct {
	// Root is the top of the working tree.
	Root string

	common string // the folder of git's that all worktrees share
	// byPath holds a digest of that folder's path, so that two of one name stay apart.
	byPath string
	// byRemote holds a digest of the remote's address, or is empty if there is none.
	byRemote string
	// noted is the scope that was last written to from here, or is empty.
	noted string
}

// noteFile is in git's folder, so it moves with the repository and is never committed.
const noteFile = "memstone-scope"

var projectScope = regexp.MustCompile(`^projects/[\pL\pN_.-]{0,60}-[0-9a-f]{8}$`)

// FindProject returns the repository that a folder is in. It reads git's files and does
// not run it, since an editor may start the server with no git on its PATH.
func FindProject(dir string) (Project, bool) {
	for dir = resolve(dir); ; dir = filepath.Dir(dir) {
		if common, ok := commonDir(filepath.Join(dir, ".git")); ok {
			p := Project{Root: dir, common: common, byPath: pathScope(common), byRemote: remoteScope(common, dir)}
			if noted := strings.TrimSpace(readSmall(filepath.Join(common, noteFile))); projectScope.MatchString(noted) {
				p.noted = noted
			}
			return p, true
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
	path, ok := strings.CutPrefix(readSmall(file), prefix)
	path = filepath.FromSlash(strings.TrimSpace(path))
	switch {
	case !ok || path == "":
		return fallback
	case filepath.IsAbs(path):
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

// readSmall returns the text of one of git's files, or nothing if it cannot be had.
func readSmall(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > 4<<20 {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}

func pathScope(common string) string {
	name := filepath.Base(common)
	if strings.HasPrefix(name, ".") { // .git, or .bare beside its worktrees
		name = filepath.Base(filepath.Dir(common))
	}
	return scopeOf(name, common)
}

func scopeOf(name, identity string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '.' {
			return r
		}
		return '-'
	}, strings.TrimSuffix(name, ".git"))
	digest := sha256.Sum256([]byte(identity))
	return fmt.Sprintf("projects/%.60s-%x", name, digest[:4])
}
