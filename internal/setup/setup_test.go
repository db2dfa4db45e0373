package setup

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/memstone/memstone/internal/testkit/testenv"
)

func put(t *testing.T, path, text string) {
	t.Helper()
	if err := (File{path, true, []byte(text)}).Write(); err != nil {
		t.Fatal(err)
	}
}

func compact(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil || !json.Valid(data) {
		t.Fatalf("%s: %s, %v", path, data, err)
	}
	return string(encode(json.RawMessage(data)))
}

func apply(t *testing.T, plan func(string, Server) ([]File, error), root string, s Server) (changed int) {
	t.Helper()
	files, err := plan(root, s)
	for _, f := range files {
		if err == nil && f.Changed {
			changed, err = changed+1, f.Write()
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return changed
}

func temporaryHome(t *testing.T) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	return home
}

func TestWorktreesShareAScope(t *testing.T) {
	git, top := testenv.Program(t, "git"), temporaryHome(t)
	for _, command := range []string{"init -q a/app", "init -q b/app", "-C a/app commit -q --allow-empty -m first", "-C a/app worktree add -q ../../branch"} {
		cmd := exec.Command(git, strings.Fields("-c user.name=t -c user.email=t@example.com "+command)...)
		cmd.Dir = top
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %s", command, out)
		}
	}
	put(t, filepath.Join(top, "branch", "deep", "file"), "")
	main, _ := FindProject(filepath.Join(top, "a", "app"))
	branch, _ := FindProject(filepath.Join(top, "branch", "deep"))
	namesake, _ := FindProject(filepath.Join(top, "b", "app"))
	if !strings.HasPrefix(main.Scope, "projects/app-") || branch.Scope != main.Scope || namesake.Scope == main.Scope || filepath.Base(branch.Root) != "branch" {
		t.Errorf("%+v %+v %+v", main, branch, namesake)
	}
}

func TestClaudeKeepsOtherSettings(t *testing.T) {
	home := temporaryHome(t)
	servers, settings := filepath.Join(home, ".claude.json"), filepath.Join(home, ".claude", "settings.json")
	put(t, servers, "\ufeff"+`{"z":12345678901234567890,"mcpServers":{"other":{"command":"a && b"},"memstone":{"env":{"K":"v"}}},"a":1.0}`)
	put(t, settings, `{"hooks":{"SessionStart":[{"matcher":"startup","hooks":[{"command":"cd x; memstone mcp context"}]}]},"model":"m"}`)
	apply(t, Claude, "", Server{Program: "/old place/memstone"})
	s := Server{"/bin/memstone", []string{"--scope", "it's $HOME"}, []string{"--read-only"}}
	if first, second := apply(t, Claude, "", s), apply(t, Claude, "", s); first != 2 || second != 0 {
		t.Errorf("changed %d files, then %d", first, second)
	}
	for path, want := range map[string]string{
		servers: `{"z":12345678901234567890,"mcpServers":{"other":{"command":"a && b"},"memstone":{"env":{"K":"v"},"type":"stdio","command":"/bin/memstone",` +
			`"args":["mcp","--scope","it's $HOME","--read-only"]}},"a":1.0}`,
		settings: `{"hooks":{"SessionStart":[{"matcher":"startup","hooks":[{"command":"cd x; memstone mcp context"}]},` +
			`{"hooks":[{"type":"command","command":"/bin/memstone mcp context --scope 'it'\\''s $HOME'"}]}]},"model":"m"}`,
	} {
		if got := compact(t, path); got != want {
			t.Errorf(" got %s\nwant %s", got, want)
		}
	}
}

func TestSettingsThatCannotBeReadAreRefused(t *testing.T) {
	root := t.TempDir()
	for _, text := range []string{`{"a":1,}`, "// note\n{}", `[]`, `{"hooks":7}`, `{"hooks":{"SessionStart":{}}}`, `{} {}`} {
		put(t, filepath.Join(root, ".claude", "settings.json"), text)
		if _, err := Claude(root, Server{}); err == nil || !strings.Contains(err.Error(), "settings.json") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestCursorWritesThroughALinkAndKeepsAnEditedRule(t *testing.T) {
	root := t.TempDir()
	target, rule := filepath.Join(root, "dotfiles", "mcp.json"), filepath.Join(root, ".cursor", "rules", "memstone.mdc")
	put(t, target, "")
	put(t, rule, `"mine"`)
	if err := os.Symlink(target, filepath.Join(root, ".cursor", "mcp.json")); err != nil {
		t.Skip(err)
	}
	apply(t, Cursor, root, Server{Program: "memstone"})
	if got := compact(t, target); !strings.Contains(got, `["mcp","--project","${workspaceFolder}"]`) || compact(t, rule) != `"mine"` {
		t.Error(got)
	}
}
