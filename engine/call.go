package engine

import (
	"context"
	"encoding/json"
	"time"

	"github.com/memstone/memstone/engine/internal/owner"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/meter"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/rpc"
)

// Each public method has two halves. This package is the caller's: it checks the input
// and runs the caller's own models. Package owner is the other, and touches the store.
// The functions here join them: directly in one process, and as JSON between two.

// call runs an operation with the rights of a handle.
func call[Request, Reply any](ctx context.Context, s *Scope, op wire.Op[Request, Reply], req Request) (Reply, error) {
	return callAs(ctx, s.engine, s.who, op, req)
}

// callStore runs an operation that concerns the whole store.
func callStore[Request, Reply any](ctx context.Context, e *Engine, op wire.Op[Request, Reply], req Request) (Reply, error) {
	return callAs(ctx, e, wire.Caller{}, op, req)
}

func callAs[Request, Reply any](ctx context.Context, e *Engine, who wire.Caller, op wire.Op[Request, Reply], req Request) (Reply, error) {
	start := time.Now()
	reply, err := deliver(ctx, e, who, op, req)
	if e.isObserved(ctx) {
		event := Event{Op: op.Name, Scope: who.Scope, Start: start, Err: err}
		event.describe(req, reply)
		e.observe(ctx, event)
	}
	return reply, err
}

func deliver[Request, Reply any](ctx context.Context, e *Engine, who wire.Caller, op wire.Op[Request, Reply], req Request) (Reply, error) {
	if e.options.Clock != nil {
		who.Clock = new(e.options.Clock().UnixMicro())
	}
	if op.Metered {
		who.Meter = meter.From(ctx)
	}
	if o, ok := e.link.Local().(*owner.Owner); ok {
		return owner.Call(ctx, o, op, who, req)
	}

	var reply Reply
	if who.Meter != nil {
		who.Account = who.Meter.Account
	}
	access, _ := json.Marshal(who) // strings, booleans and integers always encode
	body, err := json.Marshal(req)
	if err != nil {
		return reply, fault.Invalid("cannot send a %s request: %w", op.Name, err)
	}
	answer, err := e.link.Handle(ctx, rpc.Request{Op: op.Name, ID: record.NewID().String(), Access: access, Body: body})
	if err != nil {
		return reply, err
	}
	if err := who.Meter.Charge(len(answer)); err != nil {
		return reply, err
	}
	err = wire.Decode(answer, &reply)
	return reply, err
}
