package mcp_test

import (
	"context"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/memstone/memstone/agent/tools"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/testenv"
	"github.com/memstone/memstone/server/mcp"
)

func newScope(t *testing.T) *engine.Scope {
	t.Helper()
	e, err := engine.Open(t.Context(), t.TempDir(), engine.Options{Embedder: &testenv.Embedder{}, DisableJudge: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	s, err := e.Scope("ana", engine.AsAgent())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func connect(t *testing.T, o mcp.Options, client *sdk.ClientOptions) *sdk.ClientSession {
	t.Helper()
	near, far := sdk.NewInMemoryTransports()
	if _, err := mcp.NewServer(newScope(t), o).Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	return dial(t, near, client)
}

func dial(t *testing.T, transport sdk.Transport, o *sdk.ClientOptions) *sdk.ClientSession {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, o).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func call(t *testing.T, s *sdk.ClientSession, name string, args any) (*sdk.CallToolResult, string) {
	t.Helper()
	r, err := s.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return r, r.Content[0].(*sdk.TextContent).Text
}

type object = map[string]any

func TestMistakesAreToolErrors(t *testing.T) {
	s := connect(t, mcp.Options{}, nil)
	for _, c := range []struct {
		tool string
		args any
		want string
	}{
		{"memorise", nil, "the tools are remember, recall"},
		{"remember", nil, "text"},
		{"remember", []int{1}, "not one JSON object"},
		{"recall", object{"query": "x", "scope": "ben"}, "scope"},
	} {
		if r, text := call(t, s, c.tool, c.args); !r.IsError || !strings.Contains(text, c.want) {
			t.Errorf("%s %v: error %v, %q", c.tool, c.args, r.IsError, text)
		}
	}
	call(t, s, "remember", object{"text": "Pia keeps bees"})
	if _, text := call(t, s, "recall", object{"query": "bees"}); !strings.Contains(text, "Pia keeps bees") {
		t.Errorf("after the mistakes, recall gave %q", text)
	}
}

func TestDescriptionsFitWhatClientsKeep(t *testing.T) {
	s := connect(t, mcp.Options{Groups: []tools.Group{tools.Memory, tools.Graph, tools.Notes}}, nil)
	if n := len(s.InitializeResult().Instructions); n == 0 || n > 2000 {
		t.Errorf("the instructions are %d bytes long", n)
	}
	for tool, err := range s.Tools(t.Context(), nil) {
		if err != nil || tool.Description == "" || len(tool.Description) > 2000 {
			t.Fatalf("%+v, %v", tool, err)
		}
	}
}

func TestGraphResource(t *testing.T) {
	const uri = "memory://knowledge-graph"
	updated := make(chan string, 1)
	s := connect(t, mcp.Options{Groups: []tools.Group{tools.Graph}}, &sdk.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context, req *sdk.ResourceUpdatedNotificationRequest) {
			select {
			case updated <- req.Params.URI:
			default:
			}
		},
	})
	if err := s.Subscribe(t.Context(), &sdk.SubscribeParams{URI: uri}); err != nil {
		t.Fatal(err)
	}
	// A subscription takes effect some time after it is sent.
	for tries := 0; len(updated) == 0; tries++ {
		if tries == 2000 {
			t.Fatal("no update was announced")
		}
		call(t, s, "create_entities", object{"entities": []object{{"name": "Pia", "entityType": "person", "observations": []string{}}}})
	}
	r, err := s.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: <-updated})
	if err != nil || !strings.Contains(r.Contents[0].Text, `"Pia"`) {
		t.Fatalf("%+v, %v", r, err)
	}
}
