package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/memstone/memstone/internal/testkit/testenv"
)

// mcpClient is the official Go client of a real process.
type mcpClient struct {
	*sdk.ClientSession
	t       *testing.T
	process *exec.Cmd
}

func mcpArgs(store string, more ...string) []string {
	return append([]string{"mcp", "--store", store, "--scope", "ana", "--model", "none"}, more...)
}

func startMCP(t *testing.T, cmd *exec.Cmd) mcpClient {
	t.Helper()
	cmd.Env = append(cmd.Environ(), "GORACE=atexit_sleep_ms=0")
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: cmd}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return mcpClient{session, t, cmd}
}

func (c mcpClient) call(tool, args string) (*sdk.CallToolResult, string) {
	c.t.Helper()
	r, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
	if err != nil {
		c.t.Fatalf("%s %s: %v", tool, args, err)
	}
	return r, r.Content[0].(*sdk.TextContent).Text
}

func (c mcpClient) expect(tool, args, want string) string {
	c.t.Helper()
	_, text := c.call(tool, args)
	if !strings.Contains(text, want) {
		c.t.Errorf("%s %s: want %q, got %q", tool, args, want, text)
	}
	return text
}

var (
	mcpCallsFile = filepath.Join("testdata", "mcp", "calls.json")
	mcpStoredID  = regexp.MustCompile(`^Stored as (\w+)`)
)

type mcpStep struct {
	Tool, Want string
	Args       json.RawMessage // in which $ID is the last memory stored
	Fails      bool
}

type mcpReply struct {
	Text   string
	Failed bool
}

type mcpTranscript struct {
	Tools   []string
	Replies []mcpReply
}

func mcpSteps(t *testing.T) (steps []mcpStep) {
	data, err := os.ReadFile(mcpCallsFile)
	if err = cmp.Or(err, json.Unmarshal(data, &steps)); err != nil {
		t.Fatal(err)
	}
	return steps
}

func (got mcpTranscript) check(t *testing.T) {
	steps, uncalled := mcpSteps(t), slices.Clone(got.Tools)
	if len(got.Tools) != 21 || len(got.Replies) != len(steps) {
		t.Fatalf("%+v", got)
	}
	for i, step := range steps {
		if r := got.Replies[i]; r.Failed != step.Fails || !strings.Contains(r.Text, step.Want) {
			t.Errorf("%s %s: %+v", step.Tool, step.Args, r)
		}
		uncalled = slices.DeleteFunc(uncalled, func(name string) bool { return name == step.Tool })
	}
	if len(uncalled) > 0 {
		t.Errorf("%s calls none of %v", mcpCallsFile, uncalled)
	}
}

func TestMCPGoClientCallsEveryTool(t *testing.T) {
	c := startMCP(t, exec.Command("memstone", mcpArgs(t.TempDir(), "--tools", "memory,graph,notes")...))
	var got mcpTranscript
	for tool, err := range c.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		got.Tools = append(got.Tools, tool.Name)
	}
	id := ""
	for _, step := range mcpSteps(t) {
		r, text := c.call(step.Tool, strings.ReplaceAll(string(step.Args), "$ID", id))
		if stored := mcpStoredID.FindStringSubmatch(text); stored != nil {
			id = stored[1]
		}
		got.Replies = append(got.Replies, mcpReply{text, r.IsError})
	}
	got.check(t)
}

func TestMCPPythonClientCallsEveryTool(t *testing.T) {
	if testing.Short() {
		t.Skip("runs Python")
	}
	python := testenv.Program(t, cmp.Or(os.Getenv("MEMSTONE_TEST_PYTHON"), "python3"))
	testenv.Need(t, "mcp==2.4.1 from PyPI, in MEMSTONE_TEST_PYTHON or python3",
		exec.Command(python, "-c", "import importlib.metadata as m; assert m.version('mcp').startswith('2.')").Run())
	args := []string{filepath.Join("testdata", "mcp", "client.py"), mcpCallsFile, testenv.Program(t, "memstone")}
	cmd := exec.Command(python, append(args, mcpArgs(t.TempDir(), "--tools", "memory,graph,notes")...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	var got [2]mcpTranscript
	if err = cmp.Or(err, json.Unmarshal(out, &got)); err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	for _, transcript := range got {
		transcript.check(t)
	}
}

func TestMCPServersShareAStoreAndSurviveAKill(t *testing.T) {
	store, file := t.TempDir(), filepath.Join(t.TempDir(), "key.txt")
	first := startMCP(t, exec.Command("memstone", mcpArgs(store)...))
	first.expect("remember", `{"text":"Pia keeps bees"}`, "added")
	if err := os.WriteFile(file, []byte("The spare key is under the heron."), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("memstone", "ingest", file, "--store", store, "--scope", "ana").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	second := startMCP(t, exec.Command("memstone", mcpArgs(store)...))
	second.expect("recall", `{"query":"bees"}`, "Pia keeps bees")
	second.expect("remember", `{"text":"Gate code is 7713"}`, "added")
	first.expect("recall", `{"query":"gate"}`, "7713")

	if err := first.process.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	second.expect("recall", `{"query":"heron"}`, "under the heron.</external>")
	second.expect("remember", `{"text":"Tomas speaks Welsh"}`, "added")
	third := startMCP(t, exec.Command("memstone", mcpArgs(store, "--read-only")...))
	third.expect("list", `{}`, "count 4")
	third.expect("remember", `{"text":"x"}`, "no tool")
}

func TestMCPTrustFlag(t *testing.T) {
	store := t.TempDir()
	out, err := exec.Command("memstone", "remember", "Pia keeps bees", "--store", store, "--scope", "ana", "--model", "none").Output()
	if err != nil {
		t.Fatal(err)
	}
	args := fmt.Sprintf(`{"ids":[%q]}`, strings.Fields(string(out))[1])
	startMCP(t, exec.Command("memstone", mcpArgs(store)...)).expect("forget", args, "ask the user")
	startMCP(t, exec.Command("memstone", mcpArgs(store, "--trust-agent")...)).expect("forget", args, "Forgot")
}

// The store has to be recovered after a kill, and the model's download never ends.
func TestMCPAnswersAndExitsWhileTheModelDownloads(t *testing.T) {
	asked := make(chan struct{})
	once := sync.OnceFunc(func() { close(asked) })
	hub := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { once(); <-r.Context().Done() }))
	t.Cleanup(hub.Close)
	store := t.TempDir()
	server := func() *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "memstone", "mcp", "--store", store, "--scope", "ana")
		cmd.Env = append(cmd.Environ(), "HF_ENDPOINT="+hub.URL, "HF_HUB_CACHE="+t.TempDir(), "HF_HUB_OFFLINE=0", "GORACE=atexit_sleep_ms=0")
		return cmd
	}
	killed := startMCP(t, server())
	<-asked
	killed.expect("context", `{}`, "Nothing is remembered")
	_ = killed.process.Process.Kill()

	cmd := server()
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(out)
	for i, request := range []string{
		`"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}`,
		`"tools/list"`, `"tools/call","params":{"name":"context"}`,
	} {
		_, _ = fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":%s}`+"\n", i+1, request)
		if want := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":`, i+1); !lines.Scan() || !strings.HasPrefix(lines.Text(), want) {
			t.Fatalf("got %q", lines.Text())
		}
	}
	if _ = in.Close(); lines.Scan() || cmd.Wait() != nil {
		t.Errorf("it printed %q and ended with %v", lines.Text(), cmd.ProcessState)
	}
}
