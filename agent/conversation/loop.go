package conversation

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/memstone/memstone/agent/extract"
	"github.com/memstone/memstone/agent/internal/talk"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/redact"
)

const memoriesTitle = "What you remember from earlier:\n"

// queryBytes is how much of a long message is searched for.
const queryBytes = 2000

// Prepare returns the messages to send for the user's next ones: Policy.System with the
// profile and the memories that bear on them, the window, and then those messages. It does
// not store them, so a failed call to the model leaves nothing behind; give them to Record
// with the reply. With no message it goes on from the last stored one, as after a tool's result.
func (c *Conversation) Prepare(ctx context.Context, p Policy, next ...Message) (Window, error) {
	if err := p.check(); err != nil {
		return Window{}, err
	}
	incoming := make([]*turn, len(next))
	for i, m := range next {
		if err := m.check(); err != nil {
			return Window{}, err
		}
		if m.Role != User {
			return Window{}, fault.Invalid("only the user's messages can be prepared; record the model's and the tools' first")
		}
		incoming[i] = &turn{Message: m, fenced: m.Source == engine.SourceExternal && !p.Unfenced}
	}
	if err := c.meter.price(ctx, incoming...); err != nil {
		return Window{}, err
	}
	if costOf(incoming) >= p.Budget {
		return Window{}, fault.Invalid("the message takes %d tokens, and the budget is %d; raise it", costOf(incoming), p.Budget)
	}
	p.Budget -= costOf(incoming)
	block, err := c.recall(ctx, p, next)
	if err != nil {
		return Window{}, err
	}
	if len(block.IDs) > 0 {
		p.System = strings.TrimSpace(p.System + "\n\n" + memoriesTitle + block.Text)
	}
	w, err := c.Window(ctx, p)
	if err != nil {
		return Window{}, err
	}
	w.Recalled = block.IDs
	w.Tokens += costOf(incoming)
	for _, t := range incoming {
		w.Messages = append(w.Messages, t.render())
	}
	return w, nil
}

// recall returns the memories for the user's last message.
func (c *Conversation) recall(ctx context.Context, p Policy, next []Message) (engine.Block, error) {
	budget := min(cmp.Or(p.Memories, p.Budget/4), p.Budget)
	if budget <= 0 {
		return engine.Block{}, nil
	}
	if len(next) == 0 {
		const lookBack = 32
		l := c.listing(engine.KindMessage)
		l.Reverse = true
		l.Limit = lookBack
		stored, err := c.own.List(ctx, l)
		if err != nil {
			return engine.Block{}, err
		}
		for _, m := range slices.Backward(stored) {
			next = append(next, messageOf(m))
		}
	}
	q := engine.ContextQuery{Query: engine.Query{Budget: budget}}
	for _, m := range next {
		if m.Role == User {
			q.Text = m.said()
		}
	}
	q.Text, _ = redact.Clean(q.Text)
	q.Text = talk.Storable(talk.Head(q.Text, queryBytes))
	return c.scope.Context(ctx, q)
}

// Record stores the messages of a turn, all or none, and returns once they are durable. Their
// credentials are replaced by "[redacted]" and their <private> spans left out. It then
// extracts their facts in the background; call Wait before closing the store.
func (c *Conversation) Record(ctx context.Context, messages ...Message) error {
	cleaned := make([]Message, len(messages))
	for i, m := range messages {
		cleaned[i] = m.redacted()
	}
	if _, err := c.Append(ctx, cleaned...); err != nil {
		return err
	}
	// Learning outlives the request, which may be one to a web server.
	ctx = context.WithoutCancel(ctx)
	c.learner.start(func() error {
		report, err := extract.Recent(ctx, c.scope, c.ID(), c.options.Learn)
		if c.options.Learned != nil {
			c.options.Learned(report, err)
		}
		return err
	})
	return nil
}

func (m Message) redacted() Message {
	m.Content, _ = redact.Clean(m.Content)
	m.Reasoning, _ = redact.Clean(m.Reasoning)
	m.Parts = slices.Clone(m.Parts)
	for i, part := range m.Parts {
		m.Parts[i].Text, _ = redact.Clean(part.Text)
	}
	m.ToolCalls = slices.Clone(m.ToolCalls)
	for i, call := range m.ToolCalls {
		m.ToolCalls[i].Arguments = redact.JSON(call.Arguments)
	}
	return m
}

// Wait returns once this handle has learnt from all that it recorded, with the error of the
// last round if that failed. What a failed round left is read again after the next Record.
func (c *Conversation) Wait(ctx context.Context) error { return c.learner.wait(ctx) }

// learner runs one round of learning at a time. A round reads all that is new, so any number
// of turns that come during one need only one more.
type learner struct {
	mu   sync.Mutex
	next func() error  // the round that waits, or nil
	done chan struct{} // closed when no round is left; nil if none is running
	err  error         // of the last round
}

func (l *learner) start(round func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.next = round
	if l.done == nil {
		l.done = make(chan struct{})
		go l.run()
	}
}

func (l *learner) run() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.next != nil {
		round := l.next
		l.next = nil
		l.mu.Unlock()
		err := round()
		l.mu.Lock()
		l.err = err
	}
	close(l.done)
	l.done = nil
}

func (l *learner) wait(ctx context.Context) error {
	l.mu.Lock()
	done := l.done
	l.mu.Unlock()
	if done != nil {
		select {
		case <-done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}
