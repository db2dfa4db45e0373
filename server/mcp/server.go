// Package mcp serves the tools of package agent/tools over the Model Context Protocol.
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/memstone/memstone/agent/tools"
	"github.com/memstone/memstone/engine"
)

// Options configure a server. The zero value offers the memory tools.
type Options struct {
	// Groups, ReadOnly and Personal are as in [tools.Options].
	Groups   []tools.Group
	ReadOnly bool
	Personal tools.Opener
	// MaxResultBytes, if above 0, turns a longer result of a tool that only reads into an error.
	MaxResultBytes int64
	// Version is what the server tells clients that it is.
	Version string
}

// NewServer returns a server for a scope, which no call can widen. The handle decides
// what a model may do, so make it with [engine.AsAgent]. A server is cheap enough to
// make for each HTTP request.
func NewServer(scope *engine.Scope, o Options) *sdk.Server {
	return newServer(func(context.Context) (*engine.Scope, error) { return scope, nil }, o)
}

func newServer(open tools.Opener, o Options) *sdk.Server {
	set := tools.NewLazy(open, tools.Options{Groups: o.Groups, ReadOnly: o.ReadOnly, Personal: o.Personal})
	options := &sdk.ServerOptions{Instructions: set.Instructions(), Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}}
	if set.Has(tools.Graph) {
		options.SubscribeHandler = func(_ context.Context, req *sdk.SubscribeRequest) error {
			if req.Params.URI != graphURI {
				return sdk.ResourceNotFoundError(req.Params.URI)
			}
			return nil
		}
		options.UnsubscribeHandler = func(context.Context, *sdk.UnsubscribeRequest) error { return nil }
	}
	s := &server{sdk.NewServer(&sdk.Implementation{Name: "memstone", Version: cmp.Or(o.Version, "devel")}, options), set, map[string]tools.Tool{}, o.MaxResultBytes}
	for _, t := range set.Tools() {
		s.tools[t.Name] = t
		s.AddTool(describe(t), s.call)
	}
	if set.Has(tools.Graph) {
		s.AddResource(&sdk.Resource{URI: graphURI, Name: "knowledge-graph", Description: "Every entity and relation.", MIMEType: "application/json"}, s.readGraph)
	}
	s.AddReceivingMiddleware(s.answerUnknownTools)
	return s.Server
}

const graphURI = "memory://knowledge-graph"

type server struct {
	*sdk.Server
	set       *tools.Set
	tools     map[string]tools.Tool
	maxResult int64
}

func describe(t tools.Tool) *sdk.Tool {
	described := &sdk.Tool{
		Name: t.Name, Description: t.Description, InputSchema: t.InputSchema,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: t.ReadOnly, DestructiveHint: &t.Destructive, OpenWorldHint: new(false)},
	}
	if t.OutputSchema != nil {
		described.OutputSchema = t.OutputSchema
	}
	return described
}

// run calls a tool. The result of a write is never withheld, since the write has been made.
func (s *server) run(ctx context.Context, name string, arguments json.RawMessage) tools.Result {
	r := s.set.Call(ctx, name, arguments)
	if s.maxResult > 0 && s.tools[name].ReadOnly && int64(len(r.Text)) > s.maxResult {
		return tools.Result{IsError: true, Text: fmt.Sprintf("the result has %d bytes and the limit is %d; ask for less at a time", len(r.Text), s.maxResult)}
	}
	return r
}

func (s *server) call(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	name := req.Params.Name
	if unknown, ok := ctx.Value(unknownName{}).(string); ok {
		name = unknown
	}
	r := s.run(ctx, name, req.Params.Arguments)
	result := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: r.Text}}, IsError: r.IsError}
	if r.Structured != nil { // only the graph's results are
		result.StructuredContent = r.Structured
		if !s.tools[name].ReadOnly {
			_ = s.ResourceUpdated(ctx, &sdk.ResourceUpdatedNotificationParams{URI: graphURI}) // the write stands either way
		}
	}
	return result, nil
}

type unknownName struct{}

// answerUnknownTools makes a wrong name a tool error, which reaches the model, and not a
// protocol error, which may not. The call goes on under a name that the SDK knows, since
// only the SDK can finish a result for the protocol version in use.
func (s *server) answerUnknownTools(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		if call, ok := req.(*sdk.CallToolRequest); ok && call.Params != nil && s.tools[call.Params.Name].Name == "" {
			ctx = context.WithValue(ctx, unknownName{}, call.Params.Name)
			for call.Params.Name = range s.tools {
				break
			}
		}
		return next(ctx, method, req)
	}
}

func (s *server) readGraph(ctx context.Context, _ *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
	r := s.run(ctx, "read_graph", nil)
	if r.IsError {
		return nil, errors.New(r.Text)
	}
	return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: graphURI, MIMEType: "application/json", Text: r.Text}}}, nil
}
