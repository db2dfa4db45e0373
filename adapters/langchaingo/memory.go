// Package langchaingo makes a memstone scope the memory and the vector store of
// github.com/tmc/langchaingo's chains.
package langchaingo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tmc/langchaingo/schema"

	"github.com/memstone/memstone/agent/conversation"
	"github.com/memstone/memstone/engine"
)

// MemoryOptions configure a Memory. The zero value suits chains.NewConversation.
type MemoryOptions struct {
	Conversation conversation.Options
	// Policy shapes the history. Its budget is 2,000 tokens if 0.
	Policy conversation.Policy
	// Key is the prompt's variable for the history: "history" if empty.
	Key string
	// InputKey names what the person said among a chain's inputs, and OutputKey the reply
	// among its outputs. Neither is needed where there is only one.
	InputKey, OutputKey string
}

const defaultBudget = 2000

// Memory gives a chain the profile, the memories that bear on its input, and the newest
// turns. It stores each turn and learns from it in the background.
type Memory struct {
	options MemoryOptions
	chat    atomic.Pointer[conversation.Conversation]
}

var _ schema.Memory = (*Memory)(nil)

// NewMemory resumes the scope's conversation with this id, or begins it.
func NewMemory(ctx context.Context, scope *engine.Scope, id string, o MemoryOptions) (*Memory, error) {
	chat, err := conversation.Open(ctx, scope, id, o.Conversation)
	if err != nil {
		return nil, err
	}
	o.Key = cmp.Or(o.Key, "history")
	o.Policy.Budget = cmp.Or(o.Policy.Budget, defaultBudget)
	m := &Memory{options: o}
	m.chat.Store(chat)
	return m, nil
}

// GetMemoryKey returns the prompt's variable for the history.
func (m *Memory) GetMemoryKey(context.Context) string { return m.options.Key }

// MemoryVariables returns that one variable.
func (m *Memory) MemoryVariables(context.Context) []string { return []string{m.options.Key} }

// LoadMemoryVariables returns the history as one text. With no inputs, its memories are
// those for the last stored turn.
func (m *Memory) LoadMemoryVariables(ctx context.Context, inputs map[string]any) (map[string]any, error) {
	var next []conversation.Message
	if len(inputs) > 0 {
		said, err := messageIn(inputs, m.options.InputKey, conversation.User)
		if err != nil {
			return nil, err
		}
		next = append(next, said)
	}
	window, err := m.chat.Load().Prepare(ctx, m.options.Policy, next...)
	if err != nil {
		return nil, err
	}
	// The chain's own prompt has the input.
	earlier := window.Messages[:len(window.Messages)-len(next)]
	lines := make([]string, len(earlier))
	for i, message := range earlier {
		lines[i] = prefixes[message.Role] + message.Content
	}
	return map[string]any{m.options.Key: strings.Join(lines, "\n")}, nil
}

var prefixes = map[conversation.Role]string{conversation.User: "Human: ", conversation.Assistant: "AI: ", conversation.Tool: "Tool: "}

// SaveContext records a turn, as conversation.Conversation.Record does.
func (m *Memory) SaveContext(ctx context.Context, inputs, outputs map[string]any) error {
	said, err := messageIn(inputs, m.options.InputKey, conversation.User)
	if err != nil {
		return err
	}
	reply, err := messageIn(outputs, m.options.OutputKey, conversation.Assistant)
	if err != nil {
		return err
	}
	return m.chat.Load().Record(ctx, said, reply)
}

func messageIn(values map[string]any, key string, role conversation.Role) (conversation.Message, error) {
	keys := slices.Sorted(maps.Keys(values))
	if key == "" && len(keys) == 1 {
		key = keys[0]
	}
	text, ok := values[key].(string)
	if !ok {
		return conversation.Message{}, fmt.Errorf("%w: which of %q is the %s's text? Name it with InputKey or OutputKey", engine.ErrInvalid, keys, role)
	}
	return conversation.Message{Role: role, Content: text}, nil
}

// Clear erases the conversation for good, with the facts drawn from it alone, and begins it anew.
func (m *Memory) Clear(ctx context.Context) error {
	old := m.chat.Load()
	// A round of learning that failed has left nothing that would outlast the erasure.
	_ = old.Wait(ctx)
	if _, err := old.Erase(ctx); err != nil && !errors.Is(err, engine.ErrNotFound) {
		return err
	}
	anew := m.options.Conversation
	anew.MustExist = false
	chat, err := conversation.Open(ctx, old.Scope(), old.ID(), anew)
	if err != nil {
		return err
	}
	m.chat.Store(chat)
	return nil
}

// Wait returns once the saved turns have been learnt from. Call it before closing the store.
func (m *Memory) Wait(ctx context.Context) error { return m.chat.Load().Wait(ctx) }
