package notes

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
)

func unchanged(m engine.Memory) engine.Precondition {
	return engine.Precondition{Kind: engine.KindNote, Key: m.Key, Version: m.Version}
}

// successor is the note that takes the place of old. An edit does not make external
// text trusted.
func successor(old engine.Memory, path, text string) engine.Entry {
	e := engine.Entry{
		Kind: engine.KindNote, Key: path, Text: text, Unindexed: strings.TrimSpace(text) == "",
		Source: engine.SourceAgent, Tags: old.Tags, Meta: old.Meta, Pin: old.Pinned,
	}
	if old.Source == engine.SourceExternal {
		e.Source = old.Source
	}
	if !old.Expires.IsZero() {
		e.TTL = old.Expires.Sub(old.Recorded)
	}
	return e
}

// save writes the next version of a note. It ends the old one by name: left to the key,
// a user's note would stay current in a conflict, and the edit would seem to be lost.
func (h *Handler) save(ctx context.Context, old engine.Memory, text string, provided ...engine.Precondition) error {
	t := engine.Transaction{If: append(provided, unchanged(old)), Put: []engine.Entry{successor(old, old.Key, text)}}
	if old.ID != "" && old.Text != text {
		t.End = append([]string{old.ID}, old.Conflicts...)
	}
	_, err := h.scope.Apply(ctx, t)
	return err
}

// parents checks that no directory above a path is a file, and returns that as
// preconditions.
func (h *Handler) parents(ctx context.Context, path string) (provided []engine.Precondition, err error) {
	for i := len(root) + 1; i < len(path); i++ {
		if path[i] != '/' {
			continue
		}
		m, err := h.file(ctx, path[:i])
		if err == nil && m.ID != "" {
			err = fault.Invalid("Error: %s is a file, so it cannot hold %s", m.Key, path)
		}
		if err != nil {
			return nil, err
		}
		provided = append(provided, unchanged(m))
	}
	return provided, nil
}

func (h *Handler) create(ctx context.Context, c Command) (string, error) {
	path, err := canonical("path", c.Path)
	if err != nil {
		return "", err
	}
	if c.FileText == nil {
		return "", missing("file_text")
	}
	old, err := h.file(ctx, path)
	var below []engine.Memory
	if err == nil && old.ID == "" {
		below, err = h.tree(ctx, path)
	}
	if err != nil {
		return "", err
	}
	if path == root || slices.ContainsFunc(below, func(m engine.Memory) bool { return m.Key != path }) {
		return "", fault.Invalid("Error: The path %s is a directory", path)
	}
	provided, err := h.parents(ctx, path)
	if err != nil {
		return "", err
	}
	return "File created successfully at: " + path, h.save(ctx, old, *c.FileText, provided...)
}

func absent(path, advice string) error {
	return fault.New(engine.ErrNotFound, "Error: The path %s does not exist%s", path, advice)
}

// existing returns the file that a command edits.
func (h *Handler) existing(ctx context.Context, c Command, advice string) (engine.Memory, error) {
	path, err := canonical("path", c.Path)
	if err != nil {
		return engine.Memory{}, err
	}
	m, err := h.file(ctx, path)
	if err == nil && m.ID == "" {
		err = absent(path, advice)
	}
	return m, err
}

func (h *Handler) replace(ctx context.Context, c Command) (string, error) {
	m, err := h.existing(ctx, c, ". Please provide a valid path.")
	if err != nil {
		return "", err
	}
	if c.OldStr == "" {
		return "", missing("old_str")
	}
	at := strings.Index(m.Text, c.OldStr)
	switch {
	case at < 0:
		return "", fault.Invalid("No replacement was performed, old_str `%.1000s` did not appear verbatim in %s.", c.OldStr, m.Key)
	case strings.Contains(m.Text[at+1:], c.OldStr):
		return "", fault.Invalid("No replacement was performed. Multiple occurrences of old_str `%.1000s` in lines: %s. Please ensure it is unique", c.OldStr, linesWith(m.Text, c.OldStr))
	}
	text := m.Text[:at] + c.NewStr + m.Text[at+len(c.OldStr):]
	lines, changed := strings.Split(text, "\n"), 1+strings.Count(text[:at], "\n")
	return "The memory file has been edited. Here is the snippet showing the change (with line numbers):\n" +
		excerpt(m.Source, lines, max(changed-2, 1), min(changed+2, len(lines))), h.save(ctx, m, text)
}

// linesWith lists the first lines on which part starts.
func linesWith(text, part string) string {
	var numbers []string
	for line := 1; len(numbers) < 50; line++ {
		at := strings.Index(text, part)
		if at < 0 {
			break
		}
		line += strings.Count(text[:at], "\n")
		numbers = append(numbers, strconv.Itoa(line))
		_, text, _ = strings.Cut(text[at:], "\n")
	}
	return strings.Join(numbers, ", ")
}

func (h *Handler) insert(ctx context.Context, c Command) (string, error) {
	m, err := h.existing(ctx, c, "")
	var lines []string
	if m.Text != "" {
		lines = strings.Split(strings.TrimSuffix(m.Text, "\n"), "\n")
	}
	switch {
	case err != nil:
		return "", err
	case c.InsertLine == nil:
		return "", missing("insert_line")
	case c.InsertText == nil:
		return "", missing("insert_text")
	case *c.InsertLine < 0 || *c.InsertLine > len(lines):
		return "", fault.Invalid("Error: Invalid `insert_line` parameter: %d. It should be within the range of lines of the file: [0, %d]", *c.InsertLine, len(lines))
	}
	lines = slices.Insert(lines, *c.InsertLine, strings.TrimRight(*c.InsertText, "\n"))
	return "The file " + m.Key + " has been edited.", h.save(ctx, m, strings.Join(lines, "\n")+"\n")
}

// subtree returns the files that a command takes away from their place.
func (h *Handler) subtree(ctx context.Context, verb, argument, path string) (string, []engine.Memory, error) {
	path, err := canonical(argument, path)
	if err != nil {
		return "", nil, err
	}
	if path == root {
		return "", nil, fault.Invalid("Error: Cannot %s the %s directory itself", verb, root)
	}
	files, err := h.tree(ctx, path)
	if err == nil && len(files) == 0 {
		err = absent(path, "")
	}
	return path, files, err
}

func (h *Handler) delete(ctx context.Context, c Command) (string, error) {
	path, files, err := h.subtree(ctx, "delete", "path", c.Path)
	if err != nil {
		return "", err
	}
	var t engine.Transaction
	for _, m := range files {
		t.If, t.Forget = append(t.If, engine.Precondition{ID: m.ID, Version: m.Version}), append(t.Forget, m.ID)
	}
	_, err = h.scope.Apply(ctx, t)
	return "Successfully deleted " + path, err
}

func (h *Handler) rename(ctx context.Context, c Command) (string, error) {
	from, files, err := h.subtree(ctx, "rename", "old_path", c.OldPath)
	if err != nil {
		return "", err
	}
	to, err := canonical("new_path", c.NewPath)
	if err != nil {
		return "", err
	}
	taken, err := h.tree(ctx, to)
	switch {
	case err != nil:
		return "", err
	case len(taken) > 0 || to == root:
		return "", fault.Invalid("Error: The destination %s already exists", to)
	case inside(to, from):
		return "", fault.Invalid("Error: Cannot move %s into itself", from)
	}
	var t engine.Transaction
	if t.If, err = h.parents(ctx, to); err != nil {
		return "", err
	}
	for _, m := range files {
		path, err := canonical("new_path", to+strings.TrimPrefix(m.Key, from))
		if err != nil {
			return "", err
		}
		moved := successor(m, path, m.Text)
		moved.From = []string{m.ID} // which makes it the next version
		t.If = append(t.If, engine.Precondition{ID: m.ID, Version: m.Version}, unchanged(engine.Memory{Key: path}))
		t.End, t.Put = append(t.End, m.ID), append(t.Put, moved)
	}
	_, err = h.scope.Apply(ctx, t)
	return fmt.Sprintf("Successfully renamed %s to %s", from, to), err
}
