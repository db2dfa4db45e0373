package format

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/doc"
)

// roles maps a message's role to its speaker, or to "" for a tool's output.
var roles = map[string]string{
	"user": "user", "human": "user", "assistant": "assistant", "system": "system", "developer": "system", "tool": "", "function": "",
}

func text(o object, keys ...string) string {
	for _, key := range keys {
		if s, ok := o[key].(string); ok && s != "" {
			return s
		}
	}
	return ""
}

// messageOf returns the message that o is, or wraps as Claude Code's lines do.
func messageOf(o object) (message object, role string) {
	for _, candidate := range []any{o, o["message"], o["payload"]} {
		m, _ := candidate.(object)
		author, _ := m["author"].(object)
		role := cmp.Or(text(m, "role", "sender"), text(author, "role"))
		_, hasContent := m["content"]
		if _, known := roles[role]; known && (hasContent || m["tool_calls"] != nil || m["text"] != nil) {
			return m, role
		}
	}
	return nil, ""
}

// turnsOf returns the list of messages in a conversation or an API request.
func turnsOf(o object) []any {
	for _, key := range []string{"messages", "chat_messages", "input"} {
		turns, _ := o[key].([]any)
		if slices.ContainsFunc(turns, func(v any) bool { m, _ := v.(object); return isTurn(m) }) {
			return turns
		}
	}
	return branchOf(o)
}

// branchOf follows ChatGPT's tree of retries back from the turn that was last shown.
func branchOf(o object) (turns []any) {
	nodes, _ := o["mapping"].(object)
	for id := text(o, "current_node"); len(turns) < len(nodes); {
		node, ok := nodes[id].(object)
		if !ok || len(turns) > 0 && id == text(o, "current_node") {
			break
		}
		turns, id = append(turns, node), text(node, "parent")
	}
	slices.Reverse(turns)
	return turns
}

func isTurn(o object) bool {
	_, role := messageOf(o)
	return roles[role] == "user" || roles[role] == "assistant"
}

func hasTurn(o object) bool { return isTurn(o) || turnsOf(o) != nil }

// transcript writes what people and the model said. The traffic of tools is bulky
// and can be had again from the tools, so it is only counted.
type transcript struct {
	w       *doc.Writer
	skipped map[string]int
}

func (in *Input) transcript(list items) error {
	t := transcript{in.w, map[string]int{}}
	file := strings.TrimSuffix(in.Name, path.Ext(in.Name))
	err := list(func(it item) error {
		if it.bad != "" {
			in.w.Warn("line %d is not valid JSON or is truncated, and is left out", it.place.FirstLine)
			return nil
		}
		o, _ := it.value.(object)
		turn := doc.Block{Shape: doc.Message, Place: it.place, Session: file}
		turn.Place.Row = 0
		if turnsOf(o) == nil {
			return t.turn(o, turn)
		}
		if it.place.Row > 1 {
			turn.Session += "#" + strconv.Itoa(it.place.Row)
		}
		turn.Session = cmp.Or(text(o, "session_id", "conversation_id", "uuid", "id"), turn.Session)
		return t.conversation(o, turn)
	})
	var counts []string
	for _, what := range slices.Sorted(maps.Keys(t.skipped)) {
		counts = append(counts, doc.Count(t.skipped[what], what))
	}
	if len(counts) > 0 {
		in.w.Note("read as a transcript; skipped %s", strings.Join(counts, ", "))
	}
	return err
}

func (t *transcript) conversation(o object, turn doc.Block) error {
	turn.At = timeOf(o)
	system := object{"role": "system", "content": o["system"]} // Anthropic's is beside the list
	for _, v := range slices.Concat([]any{system}, turnsOf(o)) {
		m, _ := v.(object)
		if err := t.turn(m, turn); err != nil {
			return err
		}
	}
	return nil
}

// turn fills in b, which has the defaults, from one record.
func (t *transcript) turn(o object, b doc.Block) error {
	m, role := messageOf(o)
	switch {
	case m == nil || o["isMeta"] == true:
		t.skipped["other record"]++
		return nil
	case roles[role] == "":
		t.skipped["tool result"]++
		return nil
	}
	if calls, _ := m["tool_calls"].([]any); len(calls) > 0 {
		t.skipped["tool call"] += len(calls)
	}
	b.Text = cmp.Or(t.content(m["content"]), text(m, "text"))
	b.Speaker = roles[role]
	b.Session = cmp.Or(text(o, "sessionId", "session_id", "session", "conversation_id"), b.Session)
	b.At = cmp.Or(timeOf(o), timeOf(m), b.At)
	return t.w.Add(b)
}

// content returns the text of a string or of a list of content blocks.
func (t *transcript) content(v any) string {
	switch v := v.(type) {
	case string:
		return strings.TrimSpace(v)
	case []any:
		var parts []string
		for _, block := range v {
			if part := t.content(block); part != "" {
				parts = append(parts, part)
			}
		}
		return strings.Join(parts, "\n\n")
	case object:
		switch kind := text(v, "type"); {
		case kind == "" || kind == "refusal" || strings.HasSuffix(kind, "text"):
			return t.content(cmp.Or(text(v, "text", "refusal"), t.content(v["parts"]), t.content(v["text"]), text(v, "value")))
		case strings.HasSuffix(kind, "tool_result"):
			t.skipped["tool result"]++
		case strings.HasSuffix(kind, "tool_use"):
			t.skipped["tool call"]++
		case strings.HasSuffix(kind, "thinking"):
			t.skipped["thinking block"]++
		default:
			t.skipped["attachment"]++
		}
	}
	return ""
}

func timeOf(o object) time.Time {
	for _, key := range []string{"timestamp", "created_at", "create_time", "created", "time", "at"} {
		var date cell.Date
		switch v := o[key].(type) {
		case string:
			date, _ = cell.ParseDate(v)
		case json.Number:
			n, _ := v.Float64()
			date, _ = cell.DateOfNumber(n)
		}
		if t, _ := date.Time(0); !t.IsZero() {
			return t
		}
	}
	return time.Time{}
}
