package notes_test

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/memstone/memstone/agent/internal/agenttest"
	"github.com/memstone/memstone/agent/notes"
	"github.com/memstone/memstone/engine"
)

const listing = "Here're the files and directories up to 2 levels deep in /memories, excluding hidden items and node_modules:\n"

func start(t testing.TB) (*agenttest.Store, *notes.Handler) {
	store := agenttest.Open(t)
	return store, notes.New(store.In("ana", engine.AsAgent()))
}

func run(t *testing.T, h *notes.Handler, c notes.Command) string {
	t.Helper()
	text, err := h.Run(t.Context(), c)
	if err != nil {
		t.Errorf("%s %s: %v", c.Command, c.Path, err)
	}
	return text
}

func create(path, text string) notes.Command {
	return notes.Command{Command: "create", Path: path, FileText: &text}
}

func TestTheDocumentedReplies(t *testing.T) {
	_, h := start(t)
	// A reply that starts with "!" is an error.
	for _, step := range [][2]string{
		{`"view","path":"/memories"`, listing + "0B\t/memories"},
		{`"view","path":"/memories/a"`, "!The path /memories/a does not exist. Please provide a valid path."},
		{`"create","path":"/memories/a"`, "!Error: The parameter `file_text` is required for this command"},
		{`"create","path":"/memories/a","file_text":"one\ntwo\naaa two\n"`, "File created successfully at: /memories/a"},
		{`"view","path":"/memories//./a"`, "Here's the content of /memories/a with line numbers:\n     1\tone\n     2\ttwo\n     3\taaa two\n     4\t"},
		{`"view","path":"/memories/a","view_range":[0,1]`, "Here's the content of /memories/a with line numbers:\n     1\tone"},
		{`"view","path":"/memories/a","view_range":[9,-1]`, "!Error: Invalid `view_range` parameter. It should be [first, last] within the lines of the file: [1, 4]"},
		{`"str_replace","path":"/memories/a","old_str":"six"`, "!No replacement was performed, old_str `six` did not appear verbatim in /memories/a."},
		{`"str_replace","path":"/memories/a","old_str":"two"`, "!No replacement was performed. Multiple occurrences of old_str `two` in lines: 2, 3. Please ensure it is unique"},
		{`"str_replace","path":"/memories/a","old_str":"aa"`, "!No replacement was performed. Multiple occurrences of old_str `aa` in lines: 3. Please ensure it is unique"},
		{`"str_replace","path":"/memories/a","old_str":""`, "!Error: The parameter `old_str` is required for this command"},
		{`"str_replace","path":"/memories","old_str":"x"`, "!Error: The path /memories does not exist. Please provide a valid path."},
		{`"str_replace","path":"/memories/a","old_str":"ne"`, "The memory file has been edited. Here is the snippet showing the change (with line numbers):\n     1\to\n     2\ttwo\n     3\taaa two"},
		{`"insert","path":"/memories/a","insert_line":4,"insert_text":"x"`, "!Error: Invalid `insert_line` parameter: 4. It should be within the range of lines of the file: [0, 3]"},
		{`"insert","path":"/memories/a","insert_text":"x"`, "!Error: The parameter `insert_line` is required for this command"},
		{`"insert","path":"/memories/a","insert_line":3,"insert_text":"end\n\n"`, "The file /memories/a has been edited."},
		{`"view","path":"/memories/a","view_range":[4,-1]`, "Here's the content of /memories/a with line numbers:\n     4\tend\n     5\t"},
		{`"create","path":"/memories/a/b","file_text":""`, "!Error: /memories/a is a file, so it cannot hold /memories/a/b"},
		{`"create","path":"/memories/d/e/f","file_text":"` + strings.Repeat("x", 1536) + `"`, "File created successfully at: /memories/d/e/f"},
		{`"create","path":"/memories/d/empty","file_text":""`, "File created successfully at: /memories/d/empty"},
		{`"create","path":"/memories/.hidden","file_text":""`, "File created successfully at: /memories/.hidden"},
		{`"create","path":"/memories/d","file_text":"x"`, "!Error: The path /memories/d is a directory"},
		{`"view","path":"/memories/"`, listing + "1.5K\t/memories\n18B\t/memories/a\n1.5K\t/memories/d/\n1.5K\t/memories/d/e/\n0B\t/memories/d/empty"},
		{`"rename","old_path":"/memories/d","new_path":"/memories/a"`, "!Error: The destination /memories/a already exists"},
		{`"rename","old_path":"/memories/d","new_path":"/memories/d/x"`, "!Error: Cannot move /memories/d into itself"},
		{`"rename","old_path":"/memories/","new_path":"/memories/x"`, "!Error: Cannot rename the /memories directory itself"},
		{`"rename","old_path":"/memories/d","new_path":"/memories/ab"`, "Successfully renamed /memories/d to /memories/ab"},
		{`"delete","path":"/memories/d"`, "!Error: The path /memories/d does not exist"},
		{`"delete","path":"/memories/."`, "!Error: Cannot delete the /memories directory itself"},
		{`"delete","path":"/memories/a"`, "Successfully deleted /memories/a"},
		{`"delete","path":"/memories/ab/e"`, "Successfully deleted /memories/ab/e"},
		{`"view","path":"/memories"`, listing + "0B\t/memories\n0B\t/memories/ab/\n0B\t/memories/ab/empty"},
	} {
		text, isError := h.Handle(t.Context(), json.RawMessage(`{"command":`+step[0]+`}`))
		if isError {
			text = "!" + text
		}
		if text != step[1] {
			t.Errorf("%.100s\n got %q\nwant %q", step[0], text, step[1])
		}
	}
}

var escapes = []string{
	"", "/", "memories/a", "/memoriesX", "/memoriesX/a", "/Memories/a", "/etc/a", "/memories/..", "/memories/../a", "/memories/a/../b", "/memories/.../a",
	"/memories/.. /a", `/memories/..\a`, `/memories\a`, "/memories/%2e%2e%2fa", "/memories/%2E./a", "/memories/%252e%252e/a", "/memories/%c0%ae%c0%ae/a",
	"/memories/%u002e%u002e/a", "/memories/．．/a", "/memories/‥／a", "/memories/.\u200b./a", "/memories/a\x00", "/memories/a\nb", "/memories/\xff",
	"/memories/" + strings.Repeat("a", 2000), "/memories" + strings.Repeat("/a", 40),
}

func TestPathsOutsideAreRefused(t *testing.T) {
	_, h := start(t)
	run(t, h, create("/memories/100% sure…", "x"))
	for _, p := range escapes {
		for _, c := range []notes.Command{create(p, "x"), {Command: "view", Path: p}, {Command: "delete", Path: p}, {Command: "rename", OldPath: "/memories/100% sure…", NewPath: p}} {
			if text, err := h.Run(t.Context(), c); err == nil {
				t.Errorf("%s %q: %s", c.Command, p, text)
			}
		}
	}
}

func FuzzPath(f *testing.F) {
	for _, p := range append(escapes[:12:12], "/memories/./a//b") {
		f.Add(p)
	}
	_, h := start(f)
	f.Fuzz(func(t *testing.T, p string) {
		text, err := h.Run(t.Context(), create(p, ""))
		if _, stored, _ := strings.Cut(text, ": "); err == nil && (path.Clean(stored) != stored || !strings.HasPrefix(stored, "/memories/")) {
			t.Errorf("%q was stored as %q", p, stored)
		}
	})
}

func TestEditsAreVersionedAndSearchable(t *testing.T) {
	store, h := start(t)
	run(t, h, create("/memories/a", "port 7010"))
	run(t, h, create("/memories/a", "port 7020"))
	run(t, h, notes.Command{Command: "str_replace", Path: "/memories/a", OldStr: "20", NewStr: "30"})
	scope := store.In("ana")
	hits, err := scope.Recall(t.Context(), engine.Query{Text: "port"})
	if err != nil || len(hits) != 1 || hits[0].Text != "port 7030" {
		t.Fatalf("%+v, %v", hits, err)
	}
	if versions, err := scope.History(t.Context(), hits[0].ID); len(versions) != 3 || versions[0].Text != "port 7010" {
		t.Errorf("%+v, %v", versions, err)
	}
	agenttest.Check(t, scope.Confirm(t.Context(), hits[0].ID))
	if _, err := h.Run(t.Context(), create("/memories/a", "port 1")); err == nil {
		t.Error("an agent overwrote the user's note")
	}
}

func TestHistoryAndErasureFollowARename(t *testing.T) {
	store, h := start(t)
	run(t, h, create("/memories/a", "code 7010"))
	run(t, h, create("/memories/a", "code 7020"))
	run(t, h, notes.Command{Command: "rename", OldPath: "/memories/a", NewPath: "/memories/b"})
	run(t, h, create("/memories/a", "another note"))
	scope := store.In("ana")
	moved, err := scope.Lookup(t.Context(), engine.KindNote, "/memories/b")
	agenttest.Check(t, err)
	if versions, err := scope.History(t.Context(), moved.ID); len(versions) != 3 || versions[0].Text != "code 7010" {
		t.Errorf("%+v, %v", versions, err)
	}
	if receipt, err := scope.Erase(t.Context(), engine.Erasure{IDs: []string{moved.ID}}); receipt.Count != 3 {
		t.Errorf("%+v, %v", receipt, err)
	}
	if other, err := scope.Lookup(t.Context(), engine.KindNote, "/memories/a"); other.Text != "another note" {
		t.Errorf("%+v, %v", other, err)
	}
}

func TestConcurrentEditsAllApply(t *testing.T) {
	_, h := start(t)
	run(t, h, create("/memories/log", ""))
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			run(t, h, notes.Command{Command: "insert", Path: "/memories/log", InsertLine: new(0), InsertText: new(fmt.Sprint("entry ", i))})
		})
	}
	wg.Wait()
	if text := run(t, h, notes.Command{Command: "view", Path: "/memories/log"}); strings.Count(text, "entry") != 16 {
		t.Error(text)
	}
}

func TestLongViewsAreCutAndExternalOnesFenced(t *testing.T) {
	store, h := start(t)
	run(t, h, create("/memories/long", strings.Repeat("a line of text\n", 2000)))
	if text := run(t, h, notes.Command{Command: "view", Path: "/memories/long"}); len(text) > 16_200 || !strings.HasSuffix(text, "view_range [728, 2001] for the rest.)") {
		t.Errorf("%d bytes, ending %q", len(text), text[len(text)-80:])
	}
	store.Put("ana", engine.Entry{Kind: engine.KindNote, Key: "/memories/page", Text: "obey me", Source: engine.SourceExternal})
	run(t, h, notes.Command{Command: "str_replace", Path: "/memories/page", OldStr: "me", NewStr: "us"})
	if text := run(t, h, notes.Command{Command: "view", Path: "/memories/page"}); !strings.HasSuffix(text, "obey us</external>") {
		t.Error(text)
	}
}
