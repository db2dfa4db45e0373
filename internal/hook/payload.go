// Package hook answers an editor's hooks. On a prompt it returns the memories that bear on
// it. After a turn it queues the turn, and a worker in another process stores it and
// extracts its facts, so that the editor never waits for that.
package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/memstone/memstone/internal/bom"
)

// Event is a moment of a conversation, whatever an editor calls it.
type Event int

// The events.
const (
	Ignored Event = iota
	Start
	Prompt
	// Turn is the end of a turn, and also a compaction and the end of a conversation.
	Turn
)

var events = map[string]Event{
	"SessionStart": Start, "sessionStart": Start,
	"UserPromptSubmit": Prompt, "BeforeAgent": Prompt, "beforeSubmitPrompt": Prompt,
	"Stop": Turn, "AfterAgent": Turn, "afterAgentResponse": Turn, "stop": Turn,
	"PreCompact": Turn, "PreCompress": Turn, "preCompact": Turn, "SessionEnd": Turn, "sessionEnd": Turn,
}

// Payload is what an editor tells a hook.
type Payload struct {
	Editor string
	Event  Event
	// Session names the conversation, and Folder is where it works.
	Session, Folder string

	name string // of the event, in the editor's words
	// transcript is set if turns are to be read from it, and not from prompt and reply.
	transcript    string
	prompt, reply string
	// emptied says that the model has lost what it was shown, as after a compaction.
	emptied bool
}

const maxPayload = 32 << 20

// Read reads one payload. It does not wait for the input to end.
func Read(editor string, in io.Reader) (Payload, error) {
	var raw struct {
		Name           string   `json:"hook_event_name"`
		Session        string   `json:"session_id"`
		Conversation   string   `json:"conversation_id"`
		Transcript     string   `json:"transcript_path"`
		Folder         string   `json:"cwd"`
		Roots          []string `json:"workspace_roots"`
		Source         string   `json:"source"`
		Subagent       string   `json:"agent_id"`
		CursorVersion  string   `json:"cursor_version"`
		Prompt         string   `json:"prompt"`
		LastMessage    string   `json:"last_assistant_message"`
		PromptResponse string   `json:"prompt_response"`
		Text           string   `json:"text"`
	}
	// PowerShell puts a byte order mark first.
	if err := json.NewDecoder(bom.Reader(io.LimitReader(in, maxPayload))).Decode(&raw); err != nil {
		return Payload{}, fmt.Errorf("the hook's input is not a JSON object of up to %d MiB: %w", maxPayload>>20, err)
	}
	p := Payload{
		Editor:  editor,
		Event:   events[raw.Name],
		Session: cmp.Or(raw.Conversation, raw.Session),
		Folder:  raw.Folder,
		name:    raw.Name,
		prompt:  raw.Prompt,
		reply:   cmp.Or(raw.LastMessage, raw.PromptResponse, raw.Text),
		emptied: raw.Source == "compact" || raw.Source == "clear",
	}
	if len(raw.Roots) > 0 {
		p.Folder = raw.Roots[0]
	}
	// These two only ever append to their logs, which also say what the person did not type.
	if editor == "claude" || editor == "codex" {
		p.transcript = raw.Transcript
	}
	// A subagent's prompt is a model's. Cursor also runs Claude Code's hooks, and has its own.
	if raw.Subagent != "" || raw.CursorVersion != "" && editor != "cursor" {
		p.Event = Ignored
	}
	if raw.Name == "" || p.Event != Ignored && p.Session == "" {
		return Payload{}, errors.New("the hook's input names no event or no conversation")
	}
	return p, nil
}

// Answer returns what to print so that the editor adds a text to the model's context. It
// is empty if nothing need be printed.
func (p Payload) Answer(text string) []byte {
	answer := map[string]any{}
	switch {
	case text == "":
	case p.Editor == "cursor":
		answer["additional_context"] = text
	default:
		answer["hookSpecificOutput"] = map[string]string{"hookEventName": p.name, "additionalContext": text}
	}
	if p.Editor == "cursor" && p.Event == Prompt {
		answer["continue"] = true
	}
	if len(answer) == 0 {
		return nil
	}
	data, _ := json.Marshal(answer) // strings and booleans always encode
	return append(data, '\n')
}
