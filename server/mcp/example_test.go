package mcp_test

import (
	"context"
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/example"
	"github.com/memstone/memstone/server/mcp"
)

// The server is the official SDK's, so it runs on any of the SDK's transports.
func ExampleNewServer() {
	ctx := context.Background()
	scope, remove := example.Scope(engine.AsAgent()) // from Engine.Scope in a real program
	defer remove()

	serverEnd, clientEnd := sdk.NewInMemoryTransports()
	_, err := mcp.NewServer(scope, mcp.Options{}).Connect(ctx, serverEnd, nil)
	example.Check(err)

	client, err := sdk.NewClient(&sdk.Implementation{Name: "editor"}, nil).Connect(ctx, clientEnd, nil)
	example.Check(err)
	defer client.Close()
	result, err := client.CallTool(ctx, &sdk.CallToolParams{Name: "context"})
	example.Check(err)
	fmt.Println(result.Content[0].(*sdk.TextContent).Text)
	// Output: Nothing is remembered yet.
}
