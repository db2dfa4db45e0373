package setup

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

// Editor is a program whose settings memstone can join.
type Editor struct {
	Name string
	// UserOnly says that it has no settings for a project.
	UserOnly bool

	// project and user give the paths of its settings.
	project func(root string) paths
	user    func(home string) paths
	// serversKey is the member of a JSON file that lists servers.
	serversKey string
	// typed says that a server's entry names its transport.
	typed bool
	hooks hookStyle
}

// paths are an editor's files. Those that it lacks are empty, and two may be the same.
type paths struct{ servers, hooks, rule string }

// Editors lists them.
var Editors = []Editor{
	{
		Name: "claude", serversKey: "mcpServers", typed: true,
		hooks: hookStyle{start: "SessionStart", capture: []string{"UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"}, timeout: hookSeconds},
		project: func(root string) paths {
			return paths{servers: filepath.Join(root, ".mcp.json"), hooks: filepath.Join(root, ".claude", "settings.json")}
		},
		user: func(home string) paths {
			moved := os.Getenv("CLAUDE_CONFIG_DIR")
			return paths{
				servers: filepath.Join(cmp.Or(moved, home), ".claude.json"),
				hooks:   filepath.Join(cmp.Or(moved, filepath.Join(home, ".claude")), "settings.json"),
			}
		},
	},
	{
		Name:    "codex",
		hooks:   hookStyle{start: "SessionStart", capture: []string{"UserPromptSubmit", "Stop", "PreCompact"}, timeout: hookSeconds},
		project: func(root string) paths { return codexPaths(filepath.Join(root, ".codex")) },
		user: func(home string) paths {
			return codexPaths(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")))
		},
	},
	{
		Name: "gemini", serversKey: "mcpServers",
		hooks:   hookStyle{start: "SessionStart", capture: []string{"BeforeAgent", "AfterAgent", "PreCompress"}, timeout: 1000 * hookSeconds},
		project: geminiPaths,
		user:    func(home string) paths { return geminiPaths(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home)) },
	},
	{
		Name: "cursor", serversKey: "mcpServers", typed: true,
		hooks: hookStyle{capture: []string{"sessionStart", "beforeSubmitPrompt", "afterAgentResponse", "stop"}, timeout: hookSeconds, flat: true},
		project: func(root string) paths {
			p := cursorPaths(root)
			p.rule = filepath.Join(root, ".cursor", "rules", "memstone.mdc")
			return p
		},
		user: cursorPaths,
	},
	{
		Name: "vscode", serversKey: "servers", typed: true,
		project: func(root string) paths { return paths{servers: filepath.Join(root, ".vscode", "mcp.json")} },
		user:    func(home string) paths { return paths{servers: appFile(home, "Code", "User", "mcp.json")} },
	},
	{
		Name: "claude-desktop", UserOnly: true, serversKey: "mcpServers",
		user: func(home string) paths { return paths{servers: appFile(home, "Claude", "claude_desktop_config.json")} },
	},
}

func codexPaths(dir string) paths {
	return paths{servers: filepath.Join(dir, "config.toml"), hooks: filepath.Join(dir, "hooks.json")}
}

func geminiPaths(dir string) paths {
	file := filepath.Join(dir, ".gemini", "settings.json")
	return paths{servers: file, hooks: file}
}

func cursorPaths(dir string) paths {
	return paths{servers: filepath.Join(dir, ".cursor", "mcp.json"), hooks: filepath.Join(dir, ".cursor", "hooks.json")}
}

// appFile returns the path of a desktop program's file.
func appFile(home string, names ...string) string {
	dir, err := os.UserConfigDir()
	if err != nil {
		dir = filepath.Join(home, ".config")
	}
	return filepath.Join(dir, filepath.Join(names...))
}

// FindEditor returns the editor with a name.
func FindEditor(name string) (Editor, bool) {
	i := slices.IndexFunc(Editors, func(e Editor) bool { return e.Name == name })
	if i < 0 {
		return Editor{}, false
	}
	return Editors[i], true
}

// CanCapture reports whether the editor has hooks.
func (e Editor) CanCapture() bool { return len(e.hooks.capture) > 0 }

// paths returns the files of the project at root, or the user's if root is empty.
func (e Editor) paths(root string) (paths, error) {
	if root != "" && !e.UserOnly {
		return e.project(root), nil
	}
	home, err := os.UserHomeDir()
	p := e.user(home)
	if err != nil && !filepath.IsAbs(p.servers) { // unless a variable has moved them
		return paths{}, err
	}
	return p, nil
}
