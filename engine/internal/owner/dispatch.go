package owner

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/rpc"
)

func init() {
	serve(wire.Remember, (*Owner).remember)
	serve(wire.Apply, (*Owner).apply)
	serve(wire.Change, (*Owner).change)
	serve(wire.Settle, (*Owner).settle)
	serve(wire.Review, (*Owner).review)
	serve(wire.Stage, (*Owner).stage)
	serve(wire.Switch, (*Owner).switchDocument)
	serve(wire.Import, (*Owner).importRecords)
	serve(wire.Supply, (*Owner).supply)
	serve(wire.Retain, (*Owner).retain)
	serve(wire.SetQuota, (*Owner).setQuota)
	serve(wire.Erase, (*Owner).erase)

	serve(wire.Get, (*Owner).get)
	serve(wire.History, (*Owner).history)
	serve(wire.Around, (*Owner).around)
	serve(wire.Lookup, (*Owner).lookup)
	serve(wire.List, (*Owner).list)
	serve(wire.Passages, (*Owner).passages)
	serve(wire.Revision, (*Owner).revision)
	serve(wire.Tally, (*Owner).tally)
	serve(wire.Summarize, (*Owner).summarize)
	serve(wire.Respell, (*Owner).respell)
	serve(wire.Recall, (*Owner).recall)
	serve(wire.Context, (*Owner).packContext)
	serve(wire.Profile, (*Owner).profile)
	serve(wire.Changes, (*Owner).changes)
	serve(wire.Export, (*Owner).export)
	serve(wire.Lacking, (*Owner).lacking)

	serve(wire.Space, (*Owner).space)
	serve(wire.Embed, (*Owner).embed)
	serve(wire.Count, (*Owner).count)
	serve(wire.Worth, (*Owner).worth)
	serve(wire.BeginMove, (*Owner).beginMove)
	serve(wire.FinishMove, (*Owner).finishMove)
	serve(wire.Config, (*Owner).config)
	serve(wire.Configure, (*Owner).configure)
	serve(wire.Scopes, (*Owner).scopes)
	serve(wire.Stats, (*Owner).stats)
	serve(wire.Backup, (*Owner).backup)
	serve(wire.Check, (*Owner).check)
	serve(wire.Sweep, (*Owner).sweep)
	serve(wire.Erasures, (*Owner).erasures)
	serve(wire.Replay, (*Owner).replayLog)
	serve(wire.Grant, (*Owner).grant)
	serve(wire.Revoke, (*Owner).revoke)
	serve(wire.Quotas, (*Owner).quotas)
	serve(wire.Tokens, (*Owner).tokens)
}

// method is how the owner carries out one operation.
type method[Request, Reply any] func(*Owner, context.Context, wire.Caller, Request) (Reply, error)

// handler holds an operation's method twice: typed for a direct call, and behind JSON for
// a call from another process.
type handler struct {
	direct  any
	encoded method[json.RawMessage, json.RawMessage]
}

var handlers = map[string]handler{}

func serve[Request, Reply any](op wire.Op[Request, Reply], run method[Request, Reply]) {
	encoded := func(o *Owner, ctx context.Context, who wire.Caller, body json.RawMessage) (json.RawMessage, error) {
		var req Request
		if err := wire.Decode(body, &req); err != nil {
			return nil, err
		}
		reply, err := Call(ctx, o, op, who, req)
		if err != nil {
			return nil, err
		}
		return json.Marshal(reply)
	}
	handlers[op.Name] = handler{run, encoded}
}

// Call carries out an operation for a caller in the owner's own process.
func Call[Request, Reply any](ctx context.Context, o *Owner, op wire.Op[Request, Reply], who wire.Caller, req Request) (reply Reply, err error) {
	defer catch(op.Name, &err)
	return handlers[op.Name].direct.(method[Request, Reply])(o, ctx, who, req)
}

// catch, when deferred, turns a panic into an error that has its stack. One request must
// not end the program, nor the other processes that rely on this owner.
func catch(what string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error in %s: %v\n%s", what, cause, debug.Stack())
	}
}

// Handle implements rpc.Handler.
func (o *Owner) Handle(ctx context.Context, req rpc.Request) (json.RawMessage, error) {
	h, known := handlers[req.Op]
	if !known {
		return nil, fault.New(fault.ErrVersion, "the process that owns the store does not know the request %.40q; restart it with this version of memstone", req.Op)
	}
	who := wire.Caller{Request: req.ID, Retry: req.Retry}
	if err := wire.Decode(req.Access, &who); err != nil {
		return nil, err
	}
	if who.Account.Limit > 0 {
		who.Meter = o.ledger.Open(who.Account)
		defer who.Meter.Close()
	}
	return h.encoded(o, ctx, who, req.Body)
}

// Local implements rpc.Link.
func (o *Owner) Local() rpc.Handler { return o }
