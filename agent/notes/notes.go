// Package notes answers Anthropic's memory tool, memory_20250818, from a scope. Each
// file is a memory of [engine.KindNote] under its path, so every edit is a version and
// recall finds the text. A directory exists for as long as it holds a file.
package notes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/redact"
)

// The tool is declared to the API by its type and name, with no schema.
const (
	ToolType = "memory_20250818"
	ToolName = "memory"
)

// Command is the input of one call. A pointer tells a missing argument from an empty one.
type Command struct {
	Command    string  `json:"command" jsonschema:"view, create, str_replace, insert, delete or rename."`
	Path       string  `json:"path,omitempty" jsonschema:"A file or directory under /memories, for every command but rename."`
	ViewRange  []int   `json:"view_range,omitempty" jsonschema:"view: the first and last line, from 1; -1 is the end."`
	FileText   *string `json:"file_text,omitempty" jsonschema:"create: the whole text. It replaces a file that exists."`
	OldStr     string  `json:"old_str,omitempty" jsonschema:"str_replace: text that occurs exactly once."`
	NewStr     string  `json:"new_str,omitempty" jsonschema:"str_replace: what takes its place."`
	InsertLine *int    `json:"insert_line,omitempty" jsonschema:"insert: the line to go after; 0 is the top."`
	InsertText *string `json:"insert_text,omitempty" jsonschema:"insert: the text."`
	OldPath    string  `json:"old_path,omitempty" jsonschema:"rename: the file or directory."`
	NewPath    string  `json:"new_path,omitempty" jsonschema:"rename: a path that does not exist yet."`
}

// Handler runs commands on the notes of one scope. It holds no state, and concurrent
// edits of one file, from any process, are applied one after the other.
type Handler struct{ scope *engine.Scope }

// New returns a handler. With a handle made with [engine.AsAgent], it refuses to change
// a note that the user wrote or confirmed.
func New(scope *engine.Scope) *Handler { return &Handler{scope.Alone()} }

// Handle takes the input of a tool_use block and returns the content and is_error of
// its tool_result.
func (h *Handler) Handle(ctx context.Context, input json.RawMessage) (text string, isError bool) {
	var c Command
	if err := json.Unmarshal(input, &c); err != nil {
		return fmt.Sprintf("Error: The input is not a memory command: %.200v", err), true
	}
	text, err := h.Run(ctx, c)
	if err != nil {
		return err.Error(), true
	}
	return text, false
}

var commands = map[string]func(*Handler, context.Context, Command) (string, error){
	"view": (*Handler).view, "create": (*Handler).create, "str_replace": (*Handler).replace,
	"insert": (*Handler).insert, "delete": (*Handler).delete, "rename": (*Handler).rename,
}

// Run is Handle for a decoded command. The text of its error is meant for the model.
func (h *Handler) Run(ctx context.Context, c Command) (string, error) {
	run := commands[c.Command]
	if run == nil {
		return "", fault.Invalid("Error: Unknown command %.40q. Use view, create, str_replace, insert, delete or rename.", c.Command)
	}
	notice := c.redact()
	for ctx.Err() == nil {
		text, err := run(h, ctx, c)
		if err == nil {
			return text + notice, nil
		}
		if !errors.Is(err, engine.ErrChanged) {
			return "", err
		}
	}
	return "", ctx.Err()
}

// redact takes credentials out of the text that a command writes, and returns what to tell the model.
func (c *Command) redact() string {
	total := 0
	clean := func(text string) string {
		text, n := redact.Clean(text)
		total += n
		return text
	}
	c.NewStr = clean(c.NewStr)
	if c.FileText != nil {
		c.FileText = new(clean(*c.FileText))
	}
	if c.InsertText != nil {
		c.InsertText = new(clean(*c.InsertText))
	}
	if total == 0 {
		return ""
	}
	return "\n" + redact.Notice(total) + ", since credentials are never stored."
}

// file returns the note at a path. Its ID is empty if there is none.
func (h *Handler) file(ctx context.Context, path string) (engine.Memory, error) {
	m, err := h.scope.Lookup(ctx, engine.KindNote, path)
	if errors.Is(err, engine.ErrNotFound) {
		return engine.Memory{Key: path}, nil
	}
	return m, err
}

// tree returns the notes at and below a path.
func (h *Handler) tree(ctx context.Context, path string) (files []engine.Memory, err error) {
	for m, err := range h.scope.Each(ctx, engine.Listing{Filter: engine.Filter{Kinds: []engine.Kind{engine.KindNote}}}) {
		if err != nil {
			return nil, err
		}
		if m.Key == path || inside(m.Key, path) {
			files = append(files, m)
		}
	}
	return files, nil
}
