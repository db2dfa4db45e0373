package mcp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/server/mcp"
)

func TestBadLinesDoNotEndTheSession(t *testing.T) {
	scope := newScope(t)
	in := strings.Join([]string{
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		`{"jsonrpc":"2.0","id":2,"method":`, ``, `[]`, `{"id":3}`, strings.Repeat(" ", 17<<20),
		`{"jsonrpc":"2.0","id":4,"method":"tools/call"}`,
		`{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"remember","arguments":{"text":"Pia keeps bees"}}}`,
	}, "\r\n")
	var out bytes.Buffer
	err := mcp.Serve(t.Context(), strings.NewReader(in), &out, func(context.Context) (*engine.Scope, error) { return scope, nil }, mcp.Options{})
	results, refusals := 0, 0
	for line := range strings.Lines(out.String()) {
		var reply struct{ Result, Error json.RawMessage }
		if err := json.Unmarshal([]byte(line), &reply); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		results, refusals = results+min(len(reply.Result), 1), refusals+min(len(reply.Error), 1)
	}
	// The last request is answered although the input ends right after it.
	if err != nil || results != 2 || refusals != 5 || !strings.Contains(out.String(), "Stored as") {
		t.Errorf("%v:\n%s", err, out.String())
	}
}

func TestNeitherHandshakeNorShutdownWaitsForTheStore(t *testing.T) {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	ctx, stop := context.WithCancel(t.Context())
	asked, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		defer serverOut.Close()
		_ = mcp.Serve(ctx, serverIn, serverOut, func(ctx context.Context) (*engine.Scope, error) {
			close(asked)
			<-ctx.Done()
			return nil, ctx.Err()
		}, mcp.Options{})
	}()
	s := dial(t, &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	if listed, err := s.ListTools(t.Context(), nil); err != nil || len(listed.Tools) != 11 {
		t.Fatalf("%+v, %v", listed, err)
	}
	go func() { <-asked; stop() }()
	if r, err := s.CallTool(t.Context(), &sdk.CallToolParams{Name: "context"}); err == nil && !r.IsError {
		t.Errorf("a call succeeded with no store: %+v", r)
	}
	<-done
}
