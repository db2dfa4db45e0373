package conversation

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/memstone/memstone/agent/llm"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

var marker = regexp.MustCompile(`marker\d+`)

// summariser's summary lists every marker in what it was sent.
func summariser(t *testing.T, before ...func()) (*llm.Client, *llmtest.Server) {
	server := llmtest.Script(t, func(r llmtest.Request) llmtest.Reply {
		for _, f := range before {
			f()
		}
		facts, _ := json.Marshal(append([]string{}, marker.FindAllString(r.Input(), -1)...))
		return llmtest.Reply{Content: `{"facts":` + string(facts) + `,"decisions":[],"done":["talked"],"next":[]}`}
	})
	return llmtest.Must(llm.New(llm.Config{Model: "m", BaseURL: server.URL})), server
}

// checkWindow counts a window's words itself, and checks it as a chat API would.
func checkWindow(t *testing.T, w Window, budget int) {
	t.Helper()
	size := 0
	var owed []string
	for _, m := range ToOpenAI(w.Messages...) {
		if size += perMessage + words(m.Content); m.Role == "tool" && len(owed) > 0 && owed[0] == m.ToolCallID {
			owed = owed[1:]
		} else if m.Role == "tool" || len(owed) > 0 {
			t.Fatalf("a call is parted from its result: %+v", w.Messages)
		}
		for _, c := range m.ToolCalls {
			owed, size = append(owed, c.ID), size+words(c.Function.Arguments)
		}
	}
	if len(owed) > 0 || size > w.Tokens || w.Tokens > budget {
		t.Fatalf("%d words as %d tokens of %d, with calls %v unanswered", size, w.Tokens, budget, owed)
	}
}

func windowOf(t *testing.T, c *Conversation, p Policy) Window {
	t.Helper()
	w, err := c.Window(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	checkWindow(t, w, p.Budget)
	return w
}

func filler(n int) string { return strings.Repeat(" word", n) }

func TestTrimming(t *testing.T) {
	rules := Message{Role: System, Content: "rules"}
	c, ids := begin(t, rules, user("task"), call("1", "f"), user("hurry"), result("1", "a</external>\n b"), rules, bot("done"))
	const fenced = "<external>a&lt;/external>\n b</external>"
	wantContents(t, windowOf(t, c, Policy{Budget: 100, System: "now"}).Messages, "now", "rules", "task", "", fenced, "hurry", "done")
	wantContents(t, windowOf(t, c, Policy{Budget: 100, Last: 4, Unfenced: true}).Messages, "rules", "", "a</external>\n b", "hurry", "done")
	wantContents(t, windowOf(t, c, Policy{Budget: 100, Last: 3, KeepTask: true}).Messages, "rules", "task", "hurry", "done")
	w := windowOf(t, c, Policy{Budget: 12})
	if wantContents(t, w.Messages, "rules", "done"); !w.Trimmed {
		t.Error("not marked as trimmed")
	}
	llmtest.Must(c.Scope().Erase(t.Context(), engine.Erasure{IDs: ids[4:5]}))
	wantContents(t, windowOf(t, c, Policy{Budget: 100}).Messages, "rules", "task", "", "[no result is stored]", "hurry", "done")
}

func TestOversizedTurnIsCut(t *testing.T) {
	c, ids := begin(t, call("1", "f"), result("1", "начало"+filler(5000)))
	w := windowOf(t, c, Policy{Budget: 200})
	if text := w.Messages[1].Content; !strings.HasPrefix(text, "<external>начало") || !strings.HasSuffix(text, "</external>\n[cut to fit; memory "+ids[1]+" has it all]") || w.Tokens < 100 {
		t.Errorf("%d tokens: %s", w.Tokens, text)
	}
}

func TestClearing(t *testing.T) {
	messages := []Message{user("task")}
	for i, tool := range []string{"read", "memory", "read", "read", "read", "read"} {
		messages = append(messages, call(fmt.Sprint(i), tool), result(fmt.Sprint(i), fmt.Sprint("marker", i, filler(100))))
	}
	c, ids := begin(t, messages...)
	for _, test := range []struct {
		Clearing
		budget int
		want   string // the results that stay
	}{
		{Clearing{}, 1000, "012345"},
		{Clearing{}, 600, "345"},
		{Clearing{TriggerTokens: 500}, 1000, "345"},
		{Clearing{TriggerUses: 6}, 1000, "012345"},
		{Clearing{TriggerUses: 5, Keep: 1}, 1000, "5"},
		{Clearing{TriggerUses: 1, Keep: -1, Exclude: []string{"memory"}}, 1000, "1"},
		{Clearing{TriggerUses: 1, AtLeast: 250, Inputs: true}, 1000, "345"},
		{Clearing{TriggerUses: 1, AtLeast: 350}, 1000, "012345"},
	} {
		w := windowOf(t, c, Policy{Budget: test.budget, Clear: &test.Clearing})
		got := strings.ReplaceAll(strings.Join(marker.FindAllString(fmt.Sprint(w.Messages), -1), ""), "marker", "")
		if got != test.want || w.Cleared != 6-len(got) || w.Trimmed || (w.Messages[1].ToolCalls[0].Arguments == "{}") != test.Inputs {
			t.Errorf("%+v: %s stay, %d cleared", test, got, w.Cleared)
		}
		if w.Cleared > 0 && !strings.Contains(w.Messages[2].Content, ids[2]) {
			t.Errorf("the placeholder names no id: %s", w.Messages[2].Content)
		}
	}
	if back := llmtest.Must(c.Message(t.Context(), ids[2])); back.Content != messages[2].Content || back.Source != engine.SourceExternal {
		t.Errorf("%+v", back)
	}
}

// chat appends turns with markers, and takes a window after each.
func chat(t *testing.T, c *Conversation, p Policy, from, to int) (ids []string, w Window) {
	for i := from; i < to; i++ {
		ids = append(ids, llmtest.Must(c.Append(t.Context(), user(fmt.Sprint("marker", i, filler(60)))))...)
		w = windowOf(t, c, p)
	}
	return ids, w
}

// wantMarkers checks that each marker below n is in the summary or in a turn, once and in order.
func wantMarkers(t *testing.T, w Window, n int, gone ...int) {
	t.Helper()
	var want []string
	for i := range n {
		if !slices.Contains(gone, i) {
			want = append(want, fmt.Sprint("marker", i))
		}
	}
	if got := marker.FindAllString(fmt.Sprint(w.Messages), -1); !slices.Equal(got, want) || w.Trimmed || w.Warning != "" {
		t.Errorf("got %v, want %v; %s", got, want, w.Warning)
	}
}

func TestCompaction(t *testing.T) {
	const task = "Port  the parser.\n\tKeep `x` — «дословно»."
	ctx := t.Context()
	c, _ := begin(t, user(task))
	model, server := summariser(t)
	p := Policy{Budget: 500, Compact: &Compaction{LLM: model}}
	ids, _ := chat(t, c, p, 0, 20)
	if err := c.Checkpoint(ctx, "half"); err != nil {
		t.Fatal(err)
	}
	_, w := chat(t, c, p, 20, 40)
	asked := len(server.Requests())
	if wantMarkers(t, w, 40); w.Messages[0].Content != task || !w.Summarized || asked < 5 || asked > 10 {
		t.Errorf("after %d rounds: %+v", asked, w)
	}
	c = llmtest.Must(Open(ctx, c.Scope(), "chat", c.options))
	if wantMarkers(t, windowOf(t, c, p), 40); len(server.Requests()) != asked {
		t.Error("another handle did not use the stored summary")
	}

	llmtest.Must(c.Scope().Erase(ctx, engine.Erasure{IDs: ids[9:10]}))
	for _, m := range llmtest.Must(c.Scope().List(ctx, engine.Listing{Filter: c.listing(kindSummary).Filter, All: true})) {
		if strings.Contains(m.Text, "marker9") {
			t.Errorf("an erased turn lives on in %q", m.Text)
		}
	}
	wantMarkers(t, windowOf(t, c, p), 40, 9)
	if err := c.Scope().Forget(ctx, ids[2]); err != nil {
		t.Fatal(err)
	}
	wantMarkers(t, windowOf(t, c, p), 40, 2, 9)
	llmtest.Must(c.Rewind(ctx, "half"))
	wantMarkers(t, windowOf(t, c, p), 20, 2, 9)
}

func TestTurnErasedWhileItIsSummarised(t *testing.T) {
	c, _ := begin(t, user("task"))
	ids, _ := chat(t, c, Policy{Budget: 500}, 0, 10)
	model, _ := summariser(t, sync.OnceFunc(func() { llmtest.Must(c.Scope().Erase(t.Context(), engine.Erasure{IDs: ids[1:2]})) }))
	wantMarkers(t, windowOf(t, c, Policy{Budget: 500, Compact: &Compaction{LLM: model}}), 10, 1)
}

func TestSummaryOfToolResultsIsFenced(t *testing.T) {
	c, _ := begin(t, user("task"), call("1", "web"), result("1", "marker0"), user("a"), bot("b"))
	model, server := summariser(t)
	w := windowOf(t, c, Policy{Budget: 500, Last: 2, Compact: &Compaction{LLM: model}})
	if !strings.HasPrefix(w.Messages[1].Content, "<external>"+summaryTitle) || !strings.Contains(server.Requests()[0].Input(), "marker0</external>") {
		t.Errorf("%+v", w)
	}
}

func TestFailedCompactionTrims(t *testing.T) {
	c, _ := begin(t, user("task"))
	chat(t, c, Policy{Budget: 500}, 0, 10)
	for name, reply := range llmtest.Failures {
		model := llmtest.Must(llm.New(llm.Config{Model: "m", BaseURL: llmtest.Always(t, reply).URL, Timeout: 50 * time.Millisecond}))
		if w := windowOf(t, c, Policy{Budget: 500, Compact: &Compaction{LLM: model}}); w.Warning == "" || !w.Trimmed || w.Messages[0].Content != "task" {
			t.Errorf("%s: %+v", name, w)
		}
	}
}

// Every window is checked, under each policy in turn.
func TestFiveThousandTurns(t *testing.T) {
	const task, budget = "Find out why the otter-lantern build fails.", 800
	turns := 5000
	if testing.Short() {
		turns = 400
	}
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
	c, first := begin(t, user(task))
	model, server := summariser(t)
	policies := []Policy{
		{Budget: budget}, {Budget: budget, Last: 5}, {Budget: budget, Clear: &Clearing{Keep: 1, Inputs: true}},
		{Budget: budget, System: "Be brief.", Clear: &Clearing{}, Compact: &Compaction{LLM: model}},
	}
	text := func() string {
		if random.IntN(100) == 0 {
			return filler(2 * budget)
		}
		return fmt.Sprint("step ", random.IntN(1000), filler(random.IntN(40)))
	}
	var owed []string
	for i := range turns {
		var m Message
		switch n := random.IntN(10); {
		case len(owed) > 0 && n > 0: // a result is sometimes late
			m, owed = result(owed[0], text()), owed[1:]
		case n < 4:
			m = user(text())
		case n < 7:
			m = bot(text())
		default:
			m.Role = Assistant
			for j := range 1 + random.IntN(3) {
				id := fmt.Sprint(i, "-", j)
				m.ToolCalls, owed = append(m.ToolCalls, ToolCall{id, "run", text()}), append(owed, id)
			}
		}
		llmtest.Must(c.Append(ctx, m))
		p := policies[i%len(policies)]
		if w := windowOf(t, c, p); p.Compact != nil && (w.Messages[1].Content != task || w.Warning != "") {
			t.Fatalf("turn %d: %+v", i, w)
		}
	}
	if hits := llmtest.Must(c.Scope().Recall(ctx, engine.Query{Text: "why does the otter-lantern build fail?"})); hits[0].ID != first[0] {
		t.Errorf("the first turn is not recalled: %+v", hits[0])
	}
	t.Logf("%d turns, %d compactions", turns, len(server.Requests()))
}
