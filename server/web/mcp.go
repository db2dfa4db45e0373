package web

import (
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/memstone/memstone/agent/tools"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/server/mcp"
)

// serveMCP keeps no sessions, so each request is judged by its own token.
func serveMCP(c *call) error {
	if err := c.open([]parameter{{"tools", "array", ""}}, engine.AsAgent()); err != nil {
		return err
	}
	o := mcp.Options{ReadOnly: !c.token.Write, MaxResultBytes: c.limits.replyBytes}
	for _, name := range c.params["tools"] {
		group := tools.Group(name)
		if group != tools.Memory && group != tools.Graph && group != tools.Notes {
			return fault.Invalid("tools must be memory, graph or notes")
		}
		o.Groups = append(o.Groups, group)
	}
	sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return mcp.NewServer(c.scope, o) }, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, PropagateRequestCancellation: true, MaxRequestBodyBytes: c.MaxBodyBytes,
		DisableLocalhostProtection: true, // checkSender has done that, and knows the allowed names
	}).ServeHTTP(c.w, c.r.WithContext(c.ctx))
	return nil
}
