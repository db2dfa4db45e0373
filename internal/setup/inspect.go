package setup

import (
	"os/exec"
	"path/filepath"
	"slices"
)

// Installation is what one editor's settings, for a project or for the user, say of memstone.
type Installation struct {
	Editor string `json:"editor"`
	// User says that they are the user's settings, for every project.
	User  bool     `json:"user"`
	Files []string `json:"files"`
	// Program and Args start the server. They are empty if only hooks are left.
	Program string   `json:"program"`
	Args    []string `json:"args"`
	// Hooks lists the events that run memstone, and Capture says that turns are stored.
	Hooks   []string `json:"hooks"`
	Capture bool     `json:"capture"`
	// Problem says why it cannot work.
	Problem string `json:"problem,omitempty"`
}

// Inspect reads the settings of the project at root, or the user's if root is empty. It
// reports false if they can be read and memstone is not in them.
func (e Editor) Inspect(root string) (Installation, bool) {
	in := Installation{Editor: e.Name, User: root == "" || e.UserOnly, Files: []string{}, Args: []string{}, Hooks: []string{}}
	if err := e.inspect(root, &in); err != nil {
		in.Problem = err.Error()
		return in, true
	}
	if _, err := exec.LookPath(in.Program); err != nil && in.Program != "" {
		in.Problem = "its program is gone: " + in.Program
	}
	return in, len(in.Files) > 0
}

func (e Editor) inspect(root string, in *Installation) error {
	p, err := e.paths(root)
	if err != nil {
		return err
	}
	entry, err := e.readServer(p.servers)
	if err != nil {
		return err
	}
	if len(entry) > 0 {
		in.Files = append(in.Files, p.servers)
		in.Program, _ = get[string](entry, "command") // a shape of the user's own shows as empty
		args, _ := get[[]string](entry, "args")
		in.Args = append(in.Args, args...)
	}
	if p.hooks == "" {
		return nil
	}
	settings, err := readJSON(p.hooks)
	if err != nil {
		return err
	}
	events, _ := get[object](settings, "hooks")
	for _, event := range events {
		if e.hasOwnHook(events, event.name) {
			in.Hooks = append(in.Hooks, event.name)
			in.Capture = in.Capture || slices.Contains(e.hooks.capture, event.name)
			in.Files = slices.Compact(append(in.Files, p.hooks))
		}
	}
	return nil
}

func (e Editor) readServer(path string) (object, error) {
	if filepath.Ext(path) == ".toml" {
		data, err := readSettings(path)
		if err != nil {
			return nil, err
		}
		_, table, err := splitTOML(data)
		var entry object
		for name, value := range table {
			set(&entry, name, value)
		}
		return entry, err
	}
	settings, err := readJSON(path)
	servers, _ := get[object](settings, e.serversKey)
	entry, _ := get[object](servers, serverName)
	return entry, err
}

func (e Editor) hasOwnHook(events object, event string) bool {
	hooks, _ := get[[]object](events, event)
	for _, group := range hooks {
		grouped, _ := get[[]object](group, "hooks")
		hooks = append(hooks, grouped...)
	}
	return slices.ContainsFunc(hooks, func(hook object) bool { return isOwnHook(hook, nil) })
}

// Installations returns those of every editor, for the project at root and for the user.
func Installations(root string) []Installation {
	var all []Installation
	for _, e := range Editors {
		project, inProject := e.Inspect(root)
		user, forUser := e.Inspect("")
		// In the home folder, and for an editor that has no projects, the two are the same.
		if inProject && !e.UserOnly && (!forUser || len(user.Files) == 0 || !slices.Equal(project.Files, user.Files)) {
			all = append(all, project)
		}
		if forUser {
			all = append(all, user)
		}
	}
	return all
}
