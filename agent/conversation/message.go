package conversation

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"
	"time"

	"github.com/memstone/memstone/agent/internal/talk"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/redact"
)

// Role says whose turn a message is.
type Role string

// The roles.
const (
	System    Role = "system"    // always sent, first, and never recalled
	Developer Role = "developer" // as System
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool" // a tool's result
)

// Message is one turn.
type Message struct {
	// ID is that of its memory. It is empty until the message is stored, and for one
	// that a window made up.
	ID   string `json:"id,omitempty"`
	Role Role   `json:"role,omitempty"`
	// Name tells speakers in one role apart.
	Name    string `json:"name,omitempty"`
	Content string `json:"content,omitempty"`
	// Parts stands in for Content in a message with pictures.
	Parts     []Part `json:"parts,omitempty"`
	Refusal   string `json:"refusal,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	// ToolCalls are an Assistant's, and ToolCallID names the call that a Tool answers.
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	// Source lowers the trust that the role gives, as for a web page in a User's turn.
	// It cannot raise it: a Tool is always engine.SourceExternal.
	Source engine.Source `json:"source,omitempty"`
	// At is when it was said; now if zero. Its facts get that time too.
	At time.Time `json:"at,omitzero"`
	// Tags and Meta are its memory's, so that filters find it. The key "role" is taken.
	Tags []string                `json:"tags,omitempty"`
	Meta map[string]engine.Value `json:"meta,omitempty"`
}

// Part is a text or a picture.
type Part struct {
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// The kinds of a conversation's records. What people and the model say is
// engine.KindMessage. The names are stored.
const (
	kindCall       engine.Kind = "tool_call" // a turn that only calls tools
	kindResult     engine.Kind = "tool_result"
	kindSystem     engine.Kind = "system"
	kindHead       engine.Kind = "conversation"
	kindSummary    engine.Kind = "summary"
	kindCheckpoint engine.Kind = "checkpoint"
)

var turnKinds = []engine.Kind{engine.KindMessage, kindCall, kindResult}

var trust = map[engine.Source]int{engine.SourceExternal: 1, engine.SourceAgent: 2, engine.SourceUser: 3}

func lower(a, b engine.Source) engine.Source {
	if trust[b] < trust[a] {
		return b
	}
	return a
}

func (m Message) check() error {
	switch {
	case m.Role != System && m.Role != Developer && m.Role != User && m.Role != Assistant && m.Role != Tool:
		return fault.Invalid("unknown role %.40q; use system, developer, user, assistant or tool", m.Role)
	case (m.Role == Tool) != (m.ToolCallID != ""):
		return fault.Invalid("a tool's result needs the id of its call, and no other message has one")
	case len(m.ToolCalls) > 0 && m.Role != Assistant:
		return fault.Invalid("only the assistant calls tools")
	case m.Content != "" && len(m.Parts) > 0:
		return fault.Invalid("give a message content or parts, not both")
	}
	if _, taken := m.Meta[talk.RoleKey]; taken {
		return fault.Invalid("the metadata key %q is for the message's role", talk.RoleKey)
	}
	for _, call := range m.ToolCalls {
		if call.ID == "" || call.Name == "" {
			return fault.Invalid("a tool call needs an id and a name")
		}
	}
	return nil
}

// said returns the words of a message.
func (m Message) said() string {
	words := m.Content
	for _, p := range m.Parts {
		if words != "" && p.Text != "" {
			words += "\n"
		}
		words += p.Text
	}
	return cmp.Or(words, m.Refusal)
}

func (m Message) calls() string {
	var b strings.Builder
	for _, call := range m.ToolCalls {
		b.WriteString("\n" + call.Name + "(" + call.Arguments + ")")
	}
	return b.String()
}

// envelope is the payload of a turn: all that its memory's own fields cannot hold.
// A plain turn has none.
type envelope struct {
	Message
	// Whole says that Content is here, because the memory's text is not exactly it.
	Whole bool `json:"whole,omitempty"`
	// Dated says that the message gave its time. Otherwise it comes back without one, as it went in.
	Dated bool `json:"dated,omitempty"`
}

func (m Message) entry() (engine.Entry, error) {
	if err := m.check(); err != nil {
		return engine.Entry{}, err
	}
	e := engine.Entry{
		Kind: engine.KindMessage, Text: talk.Storable(m.said()), Source: engine.SourceUser, Speaker: cmp.Or(m.Name, string(m.Role)),
		Meta: map[string]engine.Value{talk.RoleKey: engine.String(string(m.Role))},
		At:   m.At, Tags: m.Tags,
	}
	maps.Copy(e.Meta, m.Meta)
	switch m.Role {
	case System, Developer:
		e.Kind, e.Unindexed = kindSystem, true
	case Tool:
		e.Kind, e.Source = kindResult, engine.SourceExternal
	case Assistant:
		if e.Source = engine.SourceAgent; strings.TrimSpace(e.Text) == "" && len(m.ToolCalls) > 0 {
			e.Kind, e.Text = kindCall, talk.Storable(m.calls()[1:])
		}
	}
	// The text is what is embedded, recalled and summarised. The envelope keeps the message whole.
	e.Text, _ = redact.Clean(e.Text)
	e.Text = talk.Storable(e.Text)
	e.Source = lower(e.Source, cmp.Or(m.Source, e.Source))
	e.Unindexed = e.Unindexed || strings.TrimSpace(e.Text) == ""
	rest := envelope{Message: m, Whole: e.Text != m.Content, Dated: !m.At.IsZero()}
	rest.At = time.Time{}
	rest.Tags = nil
	rest.Meta = nil
	if rest.ID, rest.Role, rest.Source = "", "", ""; !rest.Whole {
		rest.Content = ""
	}
	payload, err := json.Marshal(rest)
	if string(payload) != "{}" {
		e.Payload = payload
	}
	return e, err
}

// messageOf reads any memory of a session, also one that another program wrote.
func messageOf(m engine.Memory) Message {
	var rest envelope
	if json.Unmarshal(m.Payload, &rest) != nil {
		rest = envelope{}
	}
	if rest.ID, rest.Role, rest.Source = m.ID, Role(talk.Role(m)), m.Source; !rest.Whole {
		rest.Content = m.Text
	}
	if rest.check() != nil {
		rest.Message = Message{ID: m.ID, Role: User, Content: m.Text, Source: m.Source}
	}
	if rest.Dated {
		rest.At = m.At
	}
	rest.Tags = m.Tags
	rest.Meta = maps.Clone(m.Meta)
	if delete(rest.Meta, talk.RoleKey); len(rest.Meta) == 0 {
		rest.Meta = nil
	}
	return rest.Message
}
