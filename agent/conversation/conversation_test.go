package conversation

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
	"github.com/memstone/memstone/internal/testkit/testenv"
	"github.com/memstone/memstone/server/local"
)

func words(text string) int { return len(strings.Fields(text)) }

func begin(t *testing.T, messages ...Message) (*Conversation, []string) {
	_, s := llmtest.Scope(t, engine.Options{})
	c := llmtest.Must(Open(t.Context(), s, "chat", Options{CountTokens: words}))
	return c, llmtest.Must(c.Append(t.Context(), messages...))
}

func user(text string) Message { return Message{Role: User, Content: text} }
func bot(text string) Message  { return Message{Role: Assistant, Content: text} }
func call(id, tool string) Message {
	return Message{Role: Assistant, ToolCalls: []ToolCall{{id, tool, `{"q": "a b c"}`}}}
}
func result(id, text string) Message { return Message{Role: Tool, ToolCallID: id, Content: text} }

func wantContents(t *testing.T, messages []Message, want ...string) {
	t.Helper()
	var got []string
	for _, m := range messages {
		got = append(got, m.Content)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func recalled(t *testing.T, s *engine.Scope, word string) bool {
	return len(llmtest.Must(s.Recall(t.Context(), engine.Query{Text: word, Mode: engine.ModeKeyword}))) > 0
}

func TestOpenAIMessagesSurviveTheStore(t *testing.T) {
	sent := []openai.ChatCompletionMessage{
		{Role: "developer", Content: "Be brief."},
		{Role: "user", Name: "ana", MultiContent: []openai.ChatMessagePart{
			{Type: "text", Text: "What is this?"}, {Type: "image_url", ImageURL: &openai.ChatMessageImageURL{URL: "data:image/png;base64,AA==", Detail: "low"}},
		}},
		{Role: "assistant", ReasoningContent: "hm", ToolCalls: []openai.ToolCall{
			{ID: "1", Type: "function", Function: openai.FunctionCall{Name: "look", Arguments: "{}"}}, {ID: "2", Type: "function", Function: openai.FunctionCall{Name: "look"}},
		}},
		{Role: "tool", ToolCallID: "1", Content: "  a\x00b\r\n"},
		{Role: "tool", ToolCallID: "2", Content: strings.Repeat(" ", 1<<20) + "end"},
		{Role: "assistant", Refusal: "No."},
		{Role: "user", Content: " "},
		{Role: "user", Content: "again"}, {Role: "user", Content: "again"},
	}
	c, _ := begin(t, FromOpenAI(sent...)...)
	if got := ToOpenAI(llmtest.Must(c.Messages(t.Context()))...); !reflect.DeepEqual(got, sent) {
		t.Errorf("got %.200v", got)
	}
	old := FromOpenAI(openai.ChatCompletionMessage{Role: "assistant", FunctionCall: &openai.FunctionCall{Name: "f"}}, openai.ChatCompletionMessage{Role: "function", Name: "f"})
	if old[1].Role != Tool || old[0].ToolCalls[0].ID != old[1].ToolCallID {
		t.Errorf("%+v", old)
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	c, _ := begin(t)
	for _, bad := range []Message{
		{Role: "robot"}, {Role: Tool}, {Role: User, ToolCallID: "1"}, call("", "f"), {Role: User, ToolCalls: call("1", "f").ToolCalls},
		{Role: User, Content: "a", Parts: []Part{{Text: "b"}}}, {Role: User, Source: "god"}, user(strings.Repeat(" ", 17<<20)),
	} {
		if _, err := c.Append(t.Context(), user("fine"), bad); !errors.Is(err, engine.ErrInvalid) {
			t.Errorf("%.40v: %v", bad, err)
		}
	}
	wantContents(t, llmtest.Must(c.Messages(t.Context())))
	for _, bad := range []Policy{{}, {Budget: 9, Last: -1}, {Budget: 9, Compact: &Compaction{}}, {Budget: 5, System: "far too many words"}} {
		if _, err := c.Window(t.Context(), bad); !errors.Is(err, engine.ErrInvalid) {
			t.Errorf("%+v: %v", bad, err)
		}
	}
	if _, err := Open(t.Context(), c.Scope(), "other", Options{MustExist: true}); !errors.Is(err, engine.ErrNotFound) {
		t.Error(err)
	}
}

func TestResumeThroughAnotherEngine(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	open := func() (*engine.Engine, *engine.Scope) {
		e := llmtest.Must(local.Open(ctx, dir, engine.Options{Embedder: &testenv.Embedder{}, DisableJudge: true}))
		t.Cleanup(func() { _ = e.Close() })
		return e, llmtest.Must(e.Scope("ana"))
	}
	owner, first := open()
	guest, second := open()
	var writers sync.WaitGroup
	for i, s := range []*engine.Scope{first, second, first, second} {
		writers.Go(func() {
			id := fmt.Sprint(i)
			llmtest.Must(llmtest.Must(Open(ctx, s, "chat", Options{})).Append(ctx, call(id, "f"), result(id, "ok")))
		})
	}
	writers.Wait()
	llmtest.Must(llmtest.Must(Open(ctx, second, "chat", Options{})).Append(ctx, call("last", "f")))
	if err := errors.Join(guest.Close(), owner.Close()); err != nil {
		t.Fatal(err)
	}
	_, again := open()
	w := llmtest.Must(llmtest.Must(Open(ctx, again, "chat", Options{MustExist: true})).Window(ctx, Policy{Budget: 1000}))
	if checkWindow(t, w, 1000); len(w.Messages) != 10 || !slices.Equal(w.Pending, call("last", "f").ToolCalls) {
		t.Errorf("%+v", w)
	}
}

func TestTTLEndsTheWholeConversation(t *testing.T) {
	var hours atomic.Int64
	ctx, start := t.Context(), time.Now()
	clock := func() time.Time { return start.Add(time.Duration(hours.Load()) * time.Hour) }
	_, s := llmtest.Scope(t, engine.Options{Clock: clock})
	c := llmtest.Must(Open(ctx, s, "chat", Options{TTL: 3 * time.Hour, Clock: clock}))
	hours.Store(2)
	c = llmtest.Must(Open(ctx, s, c.ID(), Options{Clock: clock}))
	llmtest.Must(c.Append(ctx, user("otter")))
	sub := llmtest.Must(c.Delegate(ctx, "helper", "heron"))
	if !recalled(t, sub.Scope(), "otter") || !recalled(t, sub.Scope(), "heron") {
		t.Error("gone early")
	}
	hours.Store(3)
	if _, err := c.Append(ctx, user("late")); !errors.Is(err, engine.ErrNotFound) || recalled(t, sub.Scope(), "otter heron") {
		t.Errorf("after its TTL: %v", err)
	}
	wantContents(t, llmtest.Must(llmtest.Must(Open(ctx, s, "chat", Options{})).Messages(ctx)))
}

func TestRewind(t *testing.T) {
	ctx := t.Context()
	c, _ := begin(t, user("plan a trip"))
	mark := func(name string) {
		if err := c.Checkpoint(ctx, name); err != nil {
			t.Fatal(err)
		}
	}
	mark("start")
	llmtest.Must(c.Append(ctx, bot("by train")))
	mark("start")
	ids := llmtest.Must(c.Append(ctx, user("try Narnia"), call("1", "search"), result("1", "wardrobe")))
	mark("later")
	if n := llmtest.Must(c.Rewind(ctx, "start")); n != 3 || recalled(t, c.Scope(), "Narnia wardrobe") || !recalled(t, c.Scope(), "train") {
		t.Errorf("%d abandoned", n)
	}
	llmtest.Must(c.Append(ctx, user("try Rome")))
	wantContents(t, llmtest.Must(c.Window(ctx, Policy{Budget: 100})).Messages, "plan a trip", "by train", "try Rome")
	_, abandoned := c.Message(ctx, ids[0])
	if _, err := c.Rewind(ctx, "later"); !errors.Is(err, engine.ErrNotFound) || !errors.Is(abandoned, engine.ErrNotFound) || len(llmtest.Must(c.Checkpoints(ctx))) != 2 {
		t.Error(err, abandoned)
	}
}

func TestErase(t *testing.T) {
	ctx := t.Context()
	c, ids := begin(t, user("I keep bees"), call("1", "f"), result("1", "honey"))
	llmtest.Must(c.Scope().RememberBatch(ctx, []engine.Entry{
		{Text: "bees", Session: "chat", From: ids[:1]}, {Text: "hives", Session: "chat", From: ids[:1]}, {Text: "hives"},
	}))
	llmtest.Must(c.Erase(ctx))
	if _, err := c.Window(ctx, Policy{Budget: 100}); !errors.Is(err, engine.ErrNotFound) || recalled(t, c.Scope(), "bees honey") || !recalled(t, c.Scope(), "hives") {
		t.Error(err)
	}
}

func TestSubAgent(t *testing.T) {
	ctx := t.Context()
	e, _ := llmtest.Scope(t, engine.Options{})
	for _, linked := range []bool{false, true} {
		var reach engine.ScopeOption
		if linked {
			reach = engine.WithChildren()
		}
		c := llmtest.Must(Open(ctx, llmtest.Must(e.Scope(fmt.Sprint(linked), reach)), "chat", Options{}))
		llmtest.Must(c.Append(ctx, user("compare otters")))
		sub := llmtest.Must(c.Delegate(ctx, "scout", "find prices"))
		ids := llmtest.Must(sub.Append(ctx, call("1", "web"), result("1", "haystack")))
		sub = llmtest.Must(c.Delegate(ctx, "scout", "find prices"))
		if _, err := c.Delegate(ctx, "scout", "something else"); !errors.Is(err, engine.ErrInvalid) {
			t.Error(err)
		}
		if !recalled(t, sub.Scope(), "otters") || recalled(t, c.Scope(), "haystack") != linked || len(llmtest.Must(sub.Messages(ctx))) != 3 {
			t.Error("the sub-agent should read its parent, and keep its own turns")
		}
		model, _ := summariser(t)
		llmtest.Must(sub.HandBack(ctx, llmtest.Must(sub.Summarize(ctx, model, 100)), ""))
		w := llmtest.Must(c.Window(ctx, Policy{Budget: 1000}))
		if len(w.Messages) != 2 || !strings.HasPrefix(w.Messages[1].Content, "<external>A sub-agent reports:\n"+summaryTitle) {
			t.Errorf("%+v", w)
		}
		llmtest.Must(sub.Scope().Erase(ctx, engine.Erasure{IDs: ids[1:]}))
		if left := llmtest.Must(c.Messages(ctx)); (len(left) == 1) != linked {
			t.Errorf("linked %v: %+v", linked, left)
		}
	}
}
