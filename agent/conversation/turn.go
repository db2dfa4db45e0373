package conversation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/memstone/memstone/agent/internal/talk"
	"github.com/memstone/memstone/engine"
)

// turn is a message on its way into a window.
type turn struct {
	Message                // as far as it is to be sent
	memory  *engine.Memory // nil if the window made it up
	fenced  bool
	note    string // the window's own words, which follow outside the fence
	cost    int
	tool    string // that a result is from
	cleared bool
}

// render returns the message to send.
func (t *turn) render() Message {
	m := t.Message
	if t.fenced && m.Content != "" {
		m.Content = talk.Fence(m.Content)
	}
	if t.fenced {
		m.Parts = slices.Clone(m.Parts)
		for i, p := range m.Parts {
			if p.Text != "" {
				m.Parts[i].Text = talk.Fence(p.Text)
			}
		}
	}
	if m.Content != "" && t.note != "" {
		m.Content += "\n"
	}
	m.Content += t.note
	if m.Role == Tool && m.Content == "" && len(m.Parts) == 0 {
		m.Content = "[empty]" // go-openai would leave the field out, which APIs refuse
	}
	return m
}

// billed returns all the text that the turn sends.
func (t *turn) billed() string {
	m := t.render()
	parts := []string{m.said(), m.Name, m.Reasoning, m.ToolCallID, m.calls()}
	if m.Refusal != parts[0] {
		parts = append(parts, m.Refusal)
	}
	for _, call := range m.ToolCalls {
		parts = append(parts, call.ID)
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
}

// shorten cuts a turn down, and reports whether there was anything left to cut.
func (t *turn) shorten() bool {
	text := t.said()
	hasInput := func(call ToolCall) bool { return call.Arguments != noInput }
	switch {
	case t.memory == nil:
		return false
	case t.Reasoning != "":
		t.Reasoning = ""
		return true
	case len(t.calls()) > len(text) && slices.ContainsFunc(t.ToolCalls, hasInput):
		t.dropInputs("")
	case text != "" || len(t.Parts) > 0:
		t.Content, t.Parts, t.Refusal = talk.Head(text, len(text)*2/3), nil, ""
	default:
		return false
	}
	t.note = "[cut to fit; memory " + t.ID + " has it all]"
	return true
}

const noInput = "{}"

// dropInputs empties the arguments of the call with an id, or of every call.
func (t *turn) dropInputs(id string) {
	t.ToolCalls = slices.Clone(t.ToolCalls)
	for i, call := range t.ToolCalls {
		if id == "" || call.ID == id {
			t.ToolCalls[i].Arguments = noInput
		}
	}
}

// step is turns that are sent together or not at all: one message, and if it calls
// tools, then the result of each call in order.
type step struct {
	turns []*turn
	// after is the memory that was written just before its first.
	after *engine.Memory
}

// group makes steps of turns in the order of writing. A result whose call is not among
// them is left out, and a call with no result gets a made-up one, since an API refuses
// either alone.
func group(turns []*turn) []step {
	var steps []step
	waiting := map[string][]**turn{}
	for i, t := range turns {
		if t.Role == Tool {
			if places := waiting[t.ToolCallID]; len(places) > 0 {
				t.tool, *places[0], waiting[t.ToolCallID] = (*places[0]).tool, t, places[1:]
			}
			continue
		}
		s := step{turns: make([]*turn, 1+len(t.ToolCalls))}
		if s.turns[0] = t; i > 0 {
			s.after = turns[i-1].memory
		}
		for _, call := range t.ToolCalls {
			delete(waiting, call.ID) // some servers give every turn's calls the same ids
		}
		for j, call := range t.ToolCalls {
			s.turns[j+1] = &turn{Message: Message{Role: Tool, ToolCallID: call.ID}, note: "[no result is stored]", tool: call.Name}
			waiting[call.ID] = append(waiting[call.ID], &s.turns[j+1])
		}
		steps = append(steps, s)
	}
	return steps
}

func flatten(steps []step) (turns []*turn) {
	for _, s := range steps {
		turns = append(turns, s.turns...)
	}
	return turns
}

func costOf(turns []*turn) (tokens int) {
	for _, t := range turns {
		tokens += t.cost
	}
	return tokens
}

// newest returns the last steps that fit a number of tokens and, unless it is 0, of
// messages. The very last is always among them.
func newest(steps []step, tokens, messages int) []step {
	messages = cmp.Or(messages, 1<<31-1)
	for i, s := range slices.Backward(steps) {
		if tokens, messages = tokens-costOf(s.turns), messages-len(s.turns); tokens < 0 || messages < 0 {
			return steps[min(i+1, len(steps)-1):]
		}
	}
	return steps
}
