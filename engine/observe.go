package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/memstone/memstone/engine/internal/wire"
)

// Event is one request to the store, or to a judge of the caller's. A method may make
// several. An event holds no text of a memory or a query, though its Err may quote input.
type Event struct {
	// Op is such as "remember", "recall", "context", "list", "erase" or "judge". More may be added.
	Op string
	// Scope is empty for a request that is not one scope's.
	Scope    string
	Start    time.Time
	Duration time.Duration
	Err      error
	// Writes are the results of what it wrote, without their reasons, which may quote a fact.
	Writes []Result
	// Found lists the memories that a recall or a context returned.
	Found []string
}

func (e *Event) describe(request, reply any) {
	switch reply := reply.(type) {
	case wire.RememberReply:
		if request, _ := request.(wire.RememberRequest); request.DryRun {
			e.Op = "preview"
			return
		}
		for _, outcome := range reply.Outcomes {
			if outcome.Err == nil && len(outcome.Questions) == 0 {
				e.addWrite(outcome.Result)
			}
		}
	case wire.ApplyReply:
		for _, result := range reply.Results {
			e.addWrite(result)
		}
	case wire.RecallReply:
		for _, hit := range reply.Hits {
			e.Found = append(e.Found, hit.Found.Record.ID.String())
		}
	case wire.ContextReply:
		if reply.Block != nil {
			e.Found = reply.Block.IDs
		}
	}
}

func (e *Event) addWrite(written wire.Result) {
	result := resultOf(written)
	result.Reason = ""
	e.Writes = append(e.Writes, result)
}

func (e *Engine) isObserved(ctx context.Context) bool {
	return e.options.Observe != nil || e.options.Logger != nil && e.options.Logger.Enabled(ctx, slog.LevelDebug)
}

// observe reports an event that has just ended.
func (e *Engine) observe(ctx context.Context, event Event) {
	event.Duration = time.Since(event.Start)
	if e.options.Observe != nil {
		e.options.Observe(ctx, event)
	}
	log := e.options.Logger
	if log == nil {
		return
	}
	log.DebugContext(ctx, "memstone request", "op", event.Op, "scope", event.Scope, "duration", event.Duration, "found", len(event.Found), "failed", event.Err != nil)
	for _, w := range event.Writes {
		log.DebugContext(ctx, "memstone write", "scope", event.Scope, "id", w.ID, "action", w.Action, "judge", w.Judge,
			"confidence", w.Confidence, "superseded", w.Superseded, "amended", w.Amended, "conflicts", w.Conflicts)
	}
}

// warner returns a function that tells both Warn and Logger, or nil if there is neither.
func (o Options) warner() func(message string) {
	if o.Logger == nil {
		return o.Warn
	}
	return func(message string) {
		o.Logger.Warn(message)
		if o.Warn != nil {
			o.Warn(message)
		}
	}
}
