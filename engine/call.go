package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/rpc"
)

// Each public method has two halves. The caller's half checks the input and runs
// the caller's own models. The owner's half, a method of core, touches the store.
// An op joins them: directly in one process, as JSON between two.

// caller is who is asking: the rights of a handle, and the request's identity.
type caller struct {
	Scope    string   `json:"scope,omitempty"`
	With     []string `json:"with,omitempty"`  // other scopes that it reads
	Trees    []string `json:"trees,omitempty"` // scopes whose children it reads
	ReadOnly bool     `json:"read_only,omitempty"`
	Agent    bool     `json:"agent,omitempty"`
	Clock    *int64   `json:"clock,omitempty"` // the time by the caller's own clock

	request string // empty unless the request may be sent again
	retry   bool
}

func (who caller) now() int64 {
	if who.Clock != nil {
		return *who.Clock
	}
	return time.Now().UnixMicro()
}

type op[Req, Resp any] struct {
	name string
	run  func(*core, context.Context, caller, Req) (Resp, error)
}

type nothing struct{}

var handlers = map[string]func(*core, context.Context, caller, json.RawMessage) (json.RawMessage, error){}

func newOp[Req, Resp any](name string, run func(*core, context.Context, caller, Req) (Resp, error)) op[Req, Resp] {
	o := op[Req, Resp]{name, run}
	handlers[name] = func(c *core, ctx context.Context, who caller, body json.RawMessage) (json.RawMessage, error) {
		var req Req
		if err := json.Unmarshal(body, &req); err != nil {
			return nil, fault.Invalid("a %s request is malformed: %w", name, err)
		}
		resp, err := o.direct(ctx, c, who, req)
		if err != nil {
			return nil, err
		}
		return json.Marshal(resp)
	}
	return o
}

func (o op[Req, Resp]) direct(ctx context.Context, c *core, who caller, req Req) (resp Resp, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("internal error in %s: %v", o.name, p)
		}
	}()
	return o.run(c, ctx, who, req)
}

// on runs the op for a scope's handle.
func (o op[Req, Resp]) on(ctx context.Context, s *Scope, req Req) (Resp, error) {
	return o.call(ctx, s.engine, s.who, req)
}

// whole runs an op that concerns the whole store.
func (o op[Req, Resp]) whole(ctx context.Context, e *Engine, req Req) (Resp, error) {
	return o.call(ctx, e, caller{}, req)
}

func (o op[Req, Resp]) call(ctx context.Context, e *Engine, who caller, req Req) (resp Resp, err error) {
	if e.options.Clock != nil {
		who.Clock = new(e.options.Clock().UnixMicro())
	}
	if c, ok := e.link.Local().(*core); ok {
		return o.direct(ctx, c, who, req)
	}
	request := rpc.Request{Op: o.name, ID: newID().String()}
	if request.Access, err = json.Marshal(who); err == nil {
		request.Body, err = json.Marshal(req)
	}
	if err != nil {
		return resp, fault.Invalid("cannot send a %s request: %w", o.name, err)
	}
	reply, err := e.link.Handle(ctx, request)
	if err != nil {
		return resp, err
	}
	return resp, json.Unmarshal(reply, &resp)
}

// Handle implements rpc.Handler.
func (c *core) Handle(ctx context.Context, req rpc.Request) (json.RawMessage, error) {
	handle := handlers[req.Op]
	if handle == nil {
		return nil, fault.New(ErrVersion, "the process that owns the store does not know the request %.40q; restart it with this version of memstone", req.Op)
	}
	who := caller{request: req.ID, retry: req.Retry}
	if err := json.Unmarshal(req.Access, &who); err != nil {
		return nil, fault.Invalid("a %s request is malformed: %w", req.Op, err)
	}
	return handle(c, ctx, who, req.Body)
}

// Local implements rpc.Link.
func (c *core) Local() rpc.Handler { return c }
