package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/memstone/memstone/internal/bom"
)

// Server says how an editor is to run memstone.
type Server struct {
	Program string
	// Shared are the flags that pick the store and the scopes, which the server and the
	// hook both get. Own are the server's alone.
	Shared, Own []string
}

// File is a file of settings as it should be.
type File struct {
	Path    string `json:"path"`
	Changed bool   `json:"changed"`
	Content []byte `json:"-"`
}

// Write saves the file, whole or not at all, if it has changed.
func (f File) Write() error {
	if !f.Changed {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return err
	}
	// Settings are often a link into a repository of dotfiles.
	return atomic.WriteFile(resolve(f.Path), bytes.NewReader(f.Content))
}

// Claude plans Claude Code's settings: the server, and a hook that loads the context. They
// are those of the project at root, or the user's if root is empty.
func Claude(root string, s Server) ([]File, error) {
	servers, settings := filepath.Join(root, ".mcp.json"), filepath.Join(root, ".claude", "settings.json")
	if root == "" {
		moved := os.Getenv("CLAUDE_CONFIG_DIR")
		home, err := os.UserHomeDir()
		if err != nil && moved == "" {
			return nil, err
		}
		servers = filepath.Join(cmp.Or(moved, home), ".claude.json")
		settings = filepath.Join(cmp.Or(moved, filepath.Join(home, ".claude")), "settings.json")
	}
	first, err := planJSON(servers, s.addServer)
	second, hookErr := planJSON(settings, s.addHook)
	return []File{first, second}, errors.Join(err, hookErr)
}

const cursorRule = `---
description: Long-term memory through memstone
alwaysApply: true
---
At the start of every conversation, call the memstone tool ` + "`context`" + ` and keep what it returns in mind.
Call ` + "`recall`" + ` before you answer about the user, this project or earlier work.
Call ` + "`remember`" + ` when you learn something that will matter in a later conversation.
`

// Cursor is Claude for Cursor, with a rule in place of the hook. Only a project has a
// file of rules, and one that exists is the user's to keep.
func Cursor(root string, s Server) ([]File, error) {
	// Cursor does not promise to start a server in the project's folder.
	s.Own = append(slices.Clone(s.Own), "--project", "${workspaceFolder}")
	var rules []File
	if root == "" {
		var err error
		if root, err = os.UserHomeDir(); err != nil {
			return nil, err
		}
	} else {
		path := filepath.Join(root, ".cursor", "rules", "memstone.mdc")
		_, err := os.Lstat(path)
		rules = []File{{path, err != nil, []byte(cursorRule)}}
	}
	servers, err := planJSON(filepath.Join(root, ".cursor", "mcp.json"), s.addServer)
	return append([]File{servers}, rules...), err
}

func planJSON(path string, change func(*object) error) (File, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return File{}, err
	}
	var settings object
	if data, err = bytes.TrimSpace(bom.Strip(data)), nil; len(data) > 0 {
		err = json.Unmarshal(data, &settings)
	}
	before := encode(settings)
	if err == nil {
		err = change(&settings)
	}
	if err != nil {
		return File{}, fmt.Errorf("cannot read the settings in %s, so nothing was changed: %w; make it plain JSON in UTF-8, with no comments or trailing commas", path, err)
	}
	after := encode(settings)
	var content bytes.Buffer
	err = json.Indent(&content, after, "", "  ")
	return File{path, !bytes.Equal(before, after), append(content.Bytes(), '\n')}, err
}

func (s Server) addServer(settings *object) error {
	return update(settings, "mcpServers", func(servers *object) error {
		return update(servers, "memstone", func(entry *object) error {
			set(entry, "type", "stdio")
			set(entry, "command", s.Program)
			set(entry, "args", slices.Concat([]string{"mcp"}, s.Shared, s.Own))
			return nil
		})
	})
}

// ownHook matches a command that addHook wrote.
var ownHook = regexp.MustCompile(`^('[^']*memstone[^'/]*'|\S*memstone[^\s/]*) mcp context( |$)`)

func (s Server) addHook(settings *object) error {
	return update(settings, "hooks", func(events *object) error {
		return update(events, "SessionStart", func(groups *[]object) error {
			for i := range *groups {
				if found, err := s.renewHook(&(*groups)[i]); found || err != nil {
					return err
				}
			}
			var hook, group object
			set(&hook, "type", "command")
			set(&hook, "command", s.hook())
			set(&group, "hooks", []object{hook})
			*groups = append(*groups, group)
			return nil
		})
	})
}

func (s Server) renewHook(group *object) (found bool, err error) {
	hooks, err := get[[]object](*group, "hooks")
	for i := range hooks {
		command, _ := get[string](hooks[i], "command") // any other shape is someone else's hook
		if ownHook.MatchString(command) || strings.HasPrefix(command, Server{Program: s.Program}.hook()) {
			set(&hooks[i], "command", s.hook())
			set(group, "hooks", hooks)
			return true, nil
		}
	}
	return false, err
}

var plainWord = regexp.MustCompile(`^[\w./:=@+,-]+$`)

// hook is a command for a POSIX shell, which Claude Code uses on Windows too.
func (s Server) hook() string {
	words := slices.Concat([]string{filepath.ToSlash(s.Program), "mcp", "context"}, s.Shared)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
