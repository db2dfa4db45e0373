package setup

import (
	"os"
	"path/filepath"
	"slices"
)

// Server says how an editor is to run memstone.
type Server struct {
	Program string
	// Shared are the flags that pick the store and the scopes, which the server and the
	// hooks both get. Own are the server's alone.
	Shared, Own []string
	// Capture adds the hooks that store turns and recall on each prompt.
	Capture bool
}

// serverName is our entry among an editor's servers.
const serverName = "memstone"

// Plan returns the editor's settings with memstone in them. They are those of the project
// at root, or the user's if root is empty. A file that cannot be read fails the whole plan.
func (e Editor) Plan(root string, s Server) ([]File, error) {
	// These do not promise to start a server in the project's folder.
	if e.Name == "cursor" || e.Name == "vscode" && root != "" {
		s.Own = append(slices.Clone(s.Own), "--project", "${workspaceFolder}")
	}
	return e.plan(root, &s)
}

// PlanRemoval is Plan for settings without memstone.
func (e Editor) PlanRemoval(root string) ([]File, error) {
	files, err := e.plan(root, nil)
	return slices.DeleteFunc(files, func(f File) bool { return !f.Changed }), err
}

// plan removes memstone if s is nil.
func (e Editor) plan(root string, s *Server) ([]File, error) {
	p, err := e.paths(root)
	if err != nil {
		return nil, err
	}
	server := func(settings *object) error { return e.putServer(settings, s) }
	hooks := func(settings *object) error { return e.putHooks(settings, s) }

	var first File
	switch {
	case filepath.Ext(p.servers) == ".toml":
		first, err = planTOML(p.servers, s)
	case p.servers == p.hooks:
		first, err = planJSON(p.servers, server, hooks)
	default:
		first, err = planJSON(p.servers, server)
	}
	if err != nil {
		return nil, err
	}
	files := []File{first}
	if p.hooks != "" && p.hooks != p.servers {
		second, err := planJSON(p.hooks, hooks)
		needed := len(e.wantedHooks(s)) > 0
		if err != nil && (needed || s == nil) {
			return nil, err
		}
		if needed || second.Changed {
			files = append(files, second)
		}
	}
	if p.rule != "" {
		files = append(files, planRule(p.rule, s != nil))
	}
	return files, nil
}

func (s Server) args() []string { return slices.Concat([]string{"mcp"}, s.Shared, s.Own) }

func (e Editor) putServer(settings *object, s *Server) error {
	if s == nil {
		return prune(settings, e.serversKey, func(servers *object) error {
			remove(servers, serverName)
			return nil
		})
	}
	return update(settings, e.serversKey, func(servers *object) error {
		return update(servers, serverName, func(entry *object) error {
			if e.typed {
				set(entry, "type", "stdio")
			}
			set(entry, "command", s.Program)
			set(entry, "args", s.args())
			return nil
		})
	})
}

const cursorRule = `---
description: Long-term memory through memstone
alwaysApply: true
---
At the start of every conversation, call the memstone tool ` + "`context`" + ` and keep what it returns in mind.
Call ` + "`recall`" + ` before you answer about the user, this project or earlier work.
Call ` + "`remember`" + ` when you learn something that will matter in a later conversation.
`

// planRule neither overwrites nor removes a rule that the user has edited.
func planRule(path string, wanted bool) File {
	if wanted {
		_, err := os.Lstat(path)
		return File{Path: path, Changed: err != nil, Content: []byte(cursorRule)}
	}
	ours := readSmall(path) == cursorRule
	return File{Path: path, Changed: ours, Removed: ours}
}
