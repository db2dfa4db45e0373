package format

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/internal/chatlog"
	"github.com/memstone/memstone/internal/redact"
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
	if m, role := codexEvent(o); m != nil {
		return m, role
	}
	if m, role := geminiMessage(o); m != nil {
		return m, role
	}
	// Claude Code keeps a prompt that was typed during a turn as an attachment.
	if queued, _ := o["attachment"].(object); queued["type"] == "queued_command" && slices.Contains([]string{"", "prompt"}, text(queued, "commandMode")) {
		return object{"content": queued["prompt"], "isMeta": queued["isMeta"], "origin": queued["origin"]}, "user"
	}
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

// codexEvent returns the message in one of Codex's events of speech, or nil.
func codexEvent(o object) (message object, role string) {
	payload, _ := o["payload"].(object)
	role = map[string]string{"user_message": "user", "agent_message": "assistant"}[text(payload, "type")]
	if o["type"] != "event_msg" || role == "" {
		return nil, ""
	}
	return object{"content": payload["message"]}, role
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
	*chat
	// spoken has the roles whose speech Codex logs as events. Its other records repeat that
	// speech, mixed with what the program itself tells the model.
	spoken map[string]bool
	seen   map[uint64]bool // turns with ids
	// delegated says that the log is a subagent's, whose prompts a model wrote.
	delegated   bool
	credentials int
}

func (in *Input) transcript(list items, spoken map[string]bool) error {
	t := transcript{chat: in.newChat("transcript"), spoken: spoken, seen: map[uint64]bool{}}
	err := list(func(it item) error {
		if it.bad != "" {
			in.w.Warn("line %d is not valid JSON or is truncated, and is left out", it.place.FirstLine)
			return nil
		}
		o, _ := it.value.(object)
		t.readHeader(o)
		turn := doc.Block{Shape: doc.Message, Place: it.place, Session: t.session}
		turn.Place.Row = 0
		if turnsOf(o) == nil {
			return t.turn(o, turn)
		}
		if it.place.Row > 1 {
			turn.Session += "#" + strconv.Itoa(it.place.Row)
		}
		turn.Session = cmp.Or(text(o, "session_id", "sessionId", "conversation_id", "uuid", "id"), turn.Session)
		return t.conversation(o, turn)
	})
	t.noteSkipped()
	if t.credentials > 0 {
		in.w.Warn("%s", redact.Notice(t.credentials))
	}
	return err
}

// readHeader takes what the first record of Codex's or Gemini CLI's log says of the rest.
func (t *transcript) readHeader(o object) {
	if payload, _ := o["payload"].(object); o["type"] == "session_meta" {
		source, _ := payload["source"].(object)
		t.session = cmp.Or(text(payload, "id"), t.session)
		t.delegated = source["subagent"] != nil
	}
	if o["projectHash"] != nil {
		t.session = cmp.Or(text(o, "sessionId"), t.session)
		t.delegated = o["kind"] == "subagent"
	}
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
	if what := t.notSpeech(o, m, role); what != "" {
		t.skipped[what]++
		return nil
	}
	if calls, _ := m["tool_calls"].([]any); len(calls) > 0 {
		t.skipped["tool call"] += len(calls)
	}
	// Where there are blocks, the plain text beside them also has their thinking and stand-ins for tools.
	blocks, _ := m["content"].([]any)
	if b.Text = t.content(m["content"]); b.Text == "" && len(blocks) == 0 {
		b.Text = text(m, "text")
	}
	b.Speaker = roles[role]
	b.Text = t.speech(b.Text, b.Speaker)
	b.Session = cmp.Or(text(o, "sessionId", "session_id", "session", "conversation_id"), b.Session)
	b.At = cmp.Or(timeOf(o), timeOf(m), b.At)
	if id := cmp.Or(text(o, "uuid"), text(m, "uuid")); id != "" && b.Text != "" {
		key := xxhash.Sum64String(b.Session + "\x00" + id + "\x00" + b.Text)
		if t.seen[key] {
			t.skipped["repeated turn"]++
			return nil
		}
		t.seen[key] = true
	}
	if err := t.w.Add(b); err != nil {
		return err
	}
	return t.pasted(m, b)
}

// notSpeech names the kind of a record that neither a person nor the model said to the other.
func (t *transcript) notSpeech(o, m object, role string) string {
	content, _ := m["content"].(object)
	details, _ := m["metadata"].(object)
	origin, _ := o["origin"].(object)
	if origin == nil {
		origin, _ = m["origin"].(object)
	}
	switch kind := text(content, "content_type"); {
	case m == nil || o["isMeta"] == true || m["isMeta"] == true || o["isApiErrorMessage"] == true:
		return "other record"
	case o["type"] == "response_item" && (t.spoken[role] || roles[role] == "system"):
		return "other record"
	case roles[role] == "" || kind == "execution_output" || strings.HasPrefix(kind, "tether_"):
		return "tool result"
	case o["isCompactSummary"] == true:
		return "summary record"
	case (o["isSidechain"] == true || t.delegated) && roles[role] == "user":
		return "subagent prompt"
	case roles[role] == "user" && !slices.Contains([]string{"", "human", "user"}, text(origin, "kind")):
		return "notice"
	case !slices.Contains([]string{"", "all"}, text(m, "recipient")) || kind == "code":
		return "tool call"
	case kind == "thoughts" || kind == "reasoning_recap":
		return "thinking block"
	case kind != "" && !strings.HasSuffix(kind, "_text") && kind != "text" || details["is_visually_hidden_from_conversation"] == true:
		return "other record"
	}
	return ""
}

var (
	placeholder = regexp.MustCompile("```\\s*This block is not supported[^`]*```")
	// ChatGPT marks its citations, and the names that it links, with private letters.
	linkedName = regexp.MustCompile(`\x{e200}entity\x{e202}\["[^"]*", ?"([^"]*)"[^\x{e201}]*\x{e201}`)
	citation   = regexp.MustCompile(` ?\x{e200}[^\x{e201}]*\x{e201}|[\x{e203}-\x{e206}]|【\d[^】]*†[^】]*】`)
)

// speech takes out of a turn what its speaker did not say.
func (t *transcript) speech(said, speaker string) string {
	drop := func(what string) func(string) string {
		return func(string) string {
			t.skipped[what]++
			return ""
		}
	}
	if speaker == "user" {
		var inserts int
		if said, inserts = chatlog.WithoutInserts(said); inserts > 0 {
			t.skipped["editor's insert"] += inserts
		}
	} else {
		said = placeholder.ReplaceAllStringFunc(said, drop("placeholder"))
		said = citation.ReplaceAllString(linkedName.ReplaceAllString(said, "$1"), "")
	}
	return strings.TrimSpace(t.redacted(said))
}

// redacted leaves out credentials and private spans, which nobody meant to store.
func (t *transcript) redacted(text string) string {
	text, n := redact.Clean(text)
	t.credentials += n
	return text
}

// pasted keeps the text that Claude's export attaches to a turn. Nobody said it, so it is a passage.
func (t *transcript) pasted(m object, turn doc.Block) error {
	attachments, _ := m["attachments"].([]any)
	for _, v := range attachments {
		attachment, _ := v.(object)
		content := text(attachment, "extracted_content")
		if content == "" {
			t.skipped["attachment"]++
			continue
		}
		t.w.Enter(2, cmp.Or(text(attachment, "file_name"), "Pasted text"))
		err := t.w.Add(doc.Block{Text: t.redacted(content), At: turn.At, Session: turn.Session})
		if t.w.Enter(2, ""); err != nil {
			return err
		}
	}
	return nil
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
		case strings.HasSuffix(text(v, "content_type"), "_pointer"):
			t.skipped["attachment"]++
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
			if n, err := strconv.ParseFloat(v, 64); err == nil {
				date, _ = cell.DateOfNumber(n)
			}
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
