package conversation

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
)

// Delegate gives a sub-agent a conversation of its own, with the same id and end, in the
// child scope of this name. The sub-agent reads all that c's scope does and writes only
// to its own. The task is its first message; calling Delegate again with the same name
// and task resumes it.
func (c *Conversation) Delegate(ctx context.Context, name, task string) (*Conversation, error) {
	if strings.TrimSpace(task) == "" {
		return nil, fault.Invalid("a sub-agent needs a task")
	}
	scope, err := c.scope.Child(name)
	if err == nil {
		_, err = c.alive(ctx)
	}
	if err != nil {
		return nil, err
	}
	o := c.options
	o.TTL, o.MustExist = c.remaining(), false
	sub, err := Open(ctx, scope, c.ID(), o)
	if err != nil {
		return nil, err
	}
	sub.parent = c
	switch first, err := sub.task(ctx); {
	case err != nil:
		return nil, err
	case first == nil:
		if _, err := sub.Append(ctx, Message{Role: User, Content: task, Source: engine.SourceAgent}); err != nil {
			return nil, err
		}
	case first.Content != task:
		return nil, fault.Invalid("the sub-agent %.80q has another task; give this one another name", name)
	}
	return sub, nil
}

// maxOrigins is the most memories that the engine lets one be drawn from.
const maxOrigins = 10_000

// HandBack appends a sub-agent's summary to the conversation that delegated to it, and
// returns its id there. The summary may be the sub-agent's last reply or come from
// Summarize. It answers the tool call with the given id, or with none is a turn of its
// own. It is external if any of the sub-agent's turns is.
//
// If the parent's handle reads its children (engine.WithChildren), the summary is drawn
// from the sub-agent's turns, and erasing one of them erases it.
func (c *Conversation) HandBack(ctx context.Context, summary, toolCallID string) (string, error) {
	if c.parent == nil || strings.TrimSpace(summary) == "" {
		return "", fault.Invalid("HandBack needs a conversation from Delegate, and a summary")
	}
	if _, err := c.alive(ctx); err != nil {
		return "", err
	}
	m := Message{Role: Tool, Content: summary, ToolCallID: toolCallID, Source: engine.SourceAgent}
	if toolCallID == "" {
		m.Role, m.Content = User, "A sub-agent reports:\n"+summary
	}
	var from []string
	for turn, err := range c.own.Each(ctx, c.listing(turnKinds...)) {
		if err != nil {
			return "", err
		}
		from, m.Source = append(from, turn.ID), lower(m.Source, turn.Source)
	}
	e, err := m.entry()
	if err != nil {
		return "", err
	}
	e.Speaker = path.Base(c.scope.Path())
	if _, err := c.parent.scope.Get(ctx, c.head.ID); err == nil {
		e.From = from[max(0, len(from)-maxOrigins):]
	} else if !errors.Is(err, engine.ErrNotFound) {
		return "", err
	}
	ids, err := c.parent.put(ctx, engine.Transaction{Put: []engine.Entry{e}})
	if err != nil {
		return "", err
	}
	return ids[0], nil
}
