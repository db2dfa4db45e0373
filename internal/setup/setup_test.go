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
	if err := (File{Path: path, Changed: true, Content: []byte(text)}).Write(); err != nil {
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

func editor(name string) Editor {
	e, _ := FindEditor(name)
	return e
}

func apply(t *testing.T, name, root string, s Server) (changed int) {
	t.Helper()
	files, err := editor(name).Plan(root, s)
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
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, "")
	}
	t.Setenv("AppData", home)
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
	if !strings.HasPrefix(main.byPath, "projects/app-") || branch.byPath != main.byPath || namesake.byPath == main.byPath || filepath.Base(branch.Root) != "branch" {
		t.Errorf("%+v %+v %+v", main, branch, namesake)
	}
}

func TestClaudeKeepsOtherSettings(t *testing.T) {
	home := temporaryHome(t)
	servers, settings := filepath.Join(home, ".claude.json"), filepath.Join(home, ".claude", "settings.json")
	put(t, servers, "\ufeff"+`{"z":12345678901234567890,"mcpServers":{"other":{"command":"a && b"},"memstone":{"env":{"K":"v"}}},"a":1.0}`)
	put(t, settings, `{"hooks":{"SessionStart":[{"matcher":"startup","hooks":[{"command":"cd x; memstone mcp context"}]}]},"model":"m"}`)
	apply(t, "claude", "", Server{Program: "/old place/memstone"})
	s := Server{Program: "/bin/memstone", Shared: []string{"--scope", "it's $HOME"}, Own: []string{"--read-only"}}
	if first, second := apply(t, "claude", "", s), apply(t, "claude", "", s); first != 2 || second != 0 {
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
		if _, err := editor("claude").Plan(root, Server{}); err == nil || !strings.Contains(err.Error(), "settings.json") {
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
	apply(t, "cursor", root, Server{Program: "memstone"})
	if got := compact(t, target); !strings.Contains(got, `["mcp","--project","${workspaceFolder}"]`) || compact(t, rule) != `"mine"` {
		t.Error(got)
	}
}

func removeFrom(t *testing.T, e Editor, root string) {
	t.Helper()
	files, err := e.PlanRemoval(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		if err := f.Write(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRemovalLeavesNoFileBehind(t *testing.T) {
	for _, e := range Editors {
		home := temporaryHome(t)
		for _, root := range []string{filepath.Join(home, "app"), ""} {
			s := Server{Program: "/it's here/memstone", Capture: e.CanCapture()}
			if first, second := apply(t, e.Name, root, s), apply(t, e.Name, root, s); first == 0 || second != 0 {
				t.Errorf("%s: changed %d files, then %d", e.Name, first, second)
			}
			if in, ok := e.Inspect(root); !ok || in.Capture != s.Capture || in.Program != s.Program || !strings.Contains(in.Problem, "gone") {
				t.Errorf("%+v", in)
			}
			removeFrom(t, e, root)
		}
		_ = filepath.WalkDir(home, func(path string, entry os.DirEntry, _ error) error {
			if !entry.IsDir() {
				t.Errorf("%s left %s", e.Name, path)
			}
			return nil
		})
	}
}

func TestCaptureComesAndGoesBesideOtherHooks(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, ".claude", "settings.json")
	const own = `{"hooks":{"Stop":[{"matcher":"","hooks":[{"command":"say done"}]}]},"model":"m"}`
	put(t, path, own)
	apply(t, "claude", root, Server{Program: "/bin/memstone"})
	plain := compact(t, path)
	apply(t, "claude", root, Server{Program: "/bin/memstone", Capture: true})
	if got := compact(t, path); strings.Count(got, "memstone hook claude") != 5 || strings.Contains(got, "mcp context") {
		t.Error(got)
	}
	if apply(t, "claude", root, Server{Program: "/bin/memstone"}); compact(t, path) != plain {
		t.Error(compact(t, path))
	}
	if removeFrom(t, editor("claude"), root); compact(t, path) != own {
		t.Error(compact(t, path))
	}
}

func TestCodexKeepsCommentsAndOtherKeys(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, ".codex", "config.toml")
	const before, after = "# mine\nmodel = 'm'\n\n", "# theirs\n[mcp_servers.other]\ncommand = 'x'\n"
	put(t, path, before+"[mcp_servers.memstone]\nargs = [\n  'mcp',\n]\ntool_timeout_sec = 9\ncommand = 'old'\n[mcp_servers.memstone.env]\nK = 'v'\n"+after)
	apply(t, "codex", root, Server{Program: `C:\memstone`})
	want := before + "[mcp_servers.memstone]\ncommand = \"C:\\\\memstone\"\nargs = [\"mcp\"]\ntool_timeout_sec = 9\n[mcp_servers.memstone.env]\nK = 'v'\n" + after
	if got := readSmall(path); got != want {
		t.Error(got)
	}
	if removeFrom(t, editor("codex"), root); readSmall(path) != before+after {
		t.Error(readSmall(path))
	}
	for _, text := range []string{"model = ", "mcp_servers = { other = { command = 'x' } }"} {
		put(t, path, text)
		if _, err := editor("codex").Plan(root, Server{}); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
