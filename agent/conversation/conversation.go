// Package conversation keeps an agent's conversation in a scope, and works out which
// of its messages to send next under a token budget.
//
// Every turn is a memory whose session is the conversation's id, so what leaves the
// window is still found by Scope.Recall. All state is in the store: another process
// resumes a conversation by opening the same id.
package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/agent/extract"
	"github.com/memstone/memstone/agent/internal/talk"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
)

// Options configure Open.
type Options struct {
	// TTL erases a new conversation, with all its turns, this long after it began. It
	// is ignored for one that exists.
	TTL time.Duration
	// MustExist fails with engine.ErrNotFound instead of beginning a conversation.
	MustExist bool
	// CountTokens counts a text as the chat model does. Without it the count is the
	// store's tokenizer's or an estimate, whichever is higher.
	CountTokens func(text string) int
	// Clock replaces time.Now. Give it if the store was given one.
	Clock func() time.Time
	// Learn says how Record extracts facts. The zero value needs no LLM.
	Learn extract.Options
	// Learned, if set, is told the outcome of each round of learning, on that round's goroutine.
	Learned func(extract.Report, error)
}

// Conversation is a handle on one conversation. It is safe for concurrent use. Once
// the conversation has expired or been erased, its methods return engine.ErrNotFound.
type Conversation struct {
	scope, own *engine.Scope // as given, and reading no other scope
	head       engine.Memory // stands for the conversation, and expires with it
	options    Options
	meter      *meter
	parent     *Conversation
	learner    *learner
}

// ttlKey marks a head that expires by its own TTL, not by its scope's retention.
const ttlKey = "ttl"

// Open resumes the scope's conversation with this id, or begins it.
func Open(ctx context.Context, scope *engine.Scope, id string, o Options) (*Conversation, error) {
	if scope == nil || strings.TrimSpace(id) == "" {
		return nil, fault.Invalid("a conversation needs a scope and an id")
	}
	if o.Clock == nil {
		o.Clock = time.Now
	}
	head, err := scope.Lookup(ctx, kindHead, id)
	if errors.Is(err, engine.ErrNotFound) && !o.MustExist {
		_, err = scope.Apply(ctx, engine.Transaction{
			If:  []engine.Precondition{{Kind: kindHead, Key: id}},
			Put: []engine.Entry{{Kind: kindHead, Key: id, Session: id, Unindexed: true, TTL: o.TTL, Meta: map[string]engine.Value{ttlKey: engine.Bool(o.TTL > 0)}}},
		})
		if err == nil || errors.Is(err, engine.ErrChanged) { // another process began it first
			head, err = scope.Lookup(ctx, kindHead, id)
		}
	}
	if err != nil {
		return nil, err
	}
	return &Conversation{scope: scope, own: scope.Alone(), head: head, options: o, meter: newMeter(scope, o.CountTokens), learner: &learner{}}, nil
}

// ID returns the conversation's id, which is the session of its memories.
func (c *Conversation) ID() string { return c.head.Key }

// Scope returns the handle that it was opened with, or a sub-agent's child scope.
func (c *Conversation) Scope() *engine.Scope { return c.scope }

// Expires returns when its TTL ends, or the zero time.
func (c *Conversation) Expires() time.Time {
	if c.head.Meta[ttlKey] != engine.Bool(true) {
		return time.Time{}
	}
	return c.head.Expires
}

// remaining returns the TTL that makes a new record end with the conversation.
func (c *Conversation) remaining() time.Duration {
	if c.Expires().IsZero() {
		return 0
	}
	return min(max(c.Expires().Sub(c.options.Clock()), time.Microsecond), talk.Life(c.head))
}

// alive returns the conversation's head as it is now.
func (c *Conversation) alive(ctx context.Context) (engine.Memory, error) {
	head, err := c.own.Lookup(ctx, kindHead, c.ID())
	if errors.Is(err, engine.ErrNotFound) || err == nil && head.ID != c.head.ID {
		err = fault.New(engine.ErrNotFound, "the conversation %.80q has expired or was erased; open it again to begin anew", c.ID())
	}
	return head, err
}

// put writes records of the conversation in one commit.
func (c *Conversation) put(ctx context.Context, t engine.Transaction) ([]string, error) {
	head, err := c.alive(ctx)
	if err != nil {
		return nil, err
	}
	t.If = append(t.If, engine.Precondition{Kind: kindHead, Key: c.ID(), Version: head.Version})
	for i := range t.Put {
		t.Put[i].Session, t.Put[i].TTL = c.ID(), c.remaining()
	}
	results, err := c.scope.Apply(ctx, t)
	ids := make([]string, len(results))
	for i, r := range results {
		ids[i] = r.ID
	}
	return ids, err
}

func (c *Conversation) listing(kinds ...engine.Kind) engine.Listing {
	return engine.Listing{Filter: engine.Filter{Session: c.ID(), Kinds: kinds}}
}

// Append stores messages, all or none, and returns their ids once they are durable.
// A message may take up to 16 MiB, of which the first 1 MiB is searched.
//
// Credentials and <private> spans are kept for this conversation's own windows, but are not
// embedded, recalled, summarised or extracted. Record does not store them at all.
func (c *Conversation) Append(ctx context.Context, messages ...Message) ([]string, error) {
	entries := make([]engine.Entry, len(messages))
	for i, m := range messages {
		var err error
		if entries[i], err = m.entry(); err != nil {
			return nil, fmt.Errorf("message %d: %w", i, err)
		}
	}
	return c.put(ctx, engine.Transaction{Put: entries})
}

// Messages returns the whole conversation as it was appended, less what was rewound,
// forgotten or erased. External text in it is not fenced; Window is for prompts.
func (c *Conversation) Messages(ctx context.Context) ([]Message, error) {
	if _, err := c.alive(ctx); err != nil {
		return nil, err
	}
	memories, err := c.own.List(ctx, c.listing(slices.Concat(turnKinds, []engine.Kind{kindSystem})...))
	messages := make([]Message, len(memories))
	for i, m := range memories {
		messages[i] = messageOf(m)
	}
	return messages, err
}

// Message returns one message whole, such as the tool result that a placeholder names.
func (c *Conversation) Message(ctx context.Context, id string) (Message, error) {
	m, err := c.own.Get(ctx, id)
	if err != nil {
		return Message{}, err
	}
	if m.Session != c.ID() || m.Status != engine.StatusCurrent || m.Kind != kindSystem && !slices.Contains(turnKinds, m.Kind) {
		return Message{}, fault.New(engine.ErrNotFound, "message %s not found in this conversation", id)
	}
	return messageOf(m), nil
}

// Erase removes the conversation for good, with the facts that were drawn from it
// alone. Its sub-agents' scopes stay.
func (c *Conversation) Erase(ctx context.Context) (engine.Receipt, error) {
	l := c.listing(slices.Concat(turnKinds, []engine.Kind{kindSystem, kindHead, kindSummary, kindCheckpoint, talk.KindExtracted})...)
	return c.own.Erase(ctx, engine.Erasure{Filter: &l.Filter})
}
