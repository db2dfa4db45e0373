package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

// conversation is a transcript of Claude Code's that is being captured.
type conversation struct {
	testing.TB
	state State
	scope *engine.Scope
	path  string
}

func newConversation(t testing.TB) conversation {
	_, scope := llmtest.Scope(t, engine.Options{})
	return conversation{t, NewState(t.TempDir()), scope, filepath.Join(t.TempDir(), "log.jsonl")}
}

func line(n int, role, text string) string {
	return fmt.Sprintf(`{"type":%q,"uuid":"u%d","timestamp":"2025-03-01T10:00:00.%06dZ","message":{"role":%[1]q,"content":%[4]q}}`+"\n", role, n, n, text)
}

func (c conversation) grow(lines string) {
	log := LogIn(c.state.dir)
	open := func(use func(*engine.Scope) error) error { return use(c.scope) }
	for _, step := range []func() error{
		func() error { return appendTo(c.path, []byte(lines)) },
		func() error {
			return c.state.Queue(Payload{Editor: "claude", Event: Turn, Session: "s", transcript: c.path})
		},
		func() error { return c.state.Work(c.Context(), open, log) },
	} {
		if err := step(); err != nil {
			c.Fatal(err)
		}
	}
	if fault, _ := log.Last(); fault != nil {
		c.Fatal(fault.Fault)
	}
}

func (c conversation) want(turns string) {
	c.Helper()
	var got []string
	for _, m := range llmtest.Must(c.scope.List(c.Context(), engine.Listing{Filter: engine.Filter{Kinds: []engine.Kind{engine.KindMessage}}})) {
		got = append(got, m.Text)
	}
	if strings.Join(got, "|") != turns {
		c.Errorf("stored %q, want %s", got, turns)
	}
}

func TestEachTurnIsStoredOnce(t *testing.T) {
	c := newConversation(t)
	half := line(4, "user", "three")
	c.grow(line(1, "user", "one") + line(2, "assistant", "Let me look.") + line(3, "assistant", "two") + half[:30])
	c.want("one|two")
	c.grow(half[30:] + line(1, "user", "one") + "{broken\n" + line(5, "assistant", "four") + strings.TrimSpace(line(6, "user", "one")))
	c.want("one|two|three|four|one")

	// A transcript that is replaced is read from its start, and its old turns are recognised.
	if err := os.Remove(c.path); err != nil {
		t.Fatal(err)
	}
	c.grow(line(3, "assistant", "two") + line(7, "user", "five"))
	c.want("one|two|three|four|one|five")

	llmtest.Must(c.scope.Erase(t.Context(), engine.Erasure{Filter: &engine.Filter{Session: "s"}}))
	c.grow("")
	c.want("")
}

func TestATurnWaitsForAStoreThatIsOutOfReach(t *testing.T) {
	c := newConversation(t)
	if err := c.state.Queue(Payload{Editor: "gemini", Event: Turn, Session: "s", prompt: "my password is hunter22"}); err != nil {
		t.Fatal(err)
	}
	err := c.state.Work(t.Context(), func(func(*engine.Scope) error) error { return engine.ErrLocked }, LogIn(c.state.dir))
	if queued := llmtest.Must(os.ReadFile(c.state.jobs()[0])); err == nil || strings.Contains(string(queued), "hunter22") {
		t.Errorf("%v, %s", err, queued)
	}
	c.grow(line(1, "assistant", "Noted."))
	c.want("my password is [redacted]|Noted.")
}

func FuzzRead(f *testing.F) {
	f.Add("\ufeff" + `{"hook_event_name":"Stop","session_id":"s","workspace_roots":["/"]}`)
	f.Fuzz(func(t *testing.T, input string) {
		if p, err := Read("cursor", strings.NewReader(input)); err == nil && p.Event != Ignored && p.Session == "" {
			t.Errorf("%+v", p)
		}
	})
}

func BenchmarkOneMoreTurn(b *testing.B) {
	for _, turns := range []int{2, 500} {
		b.Run(fmt.Sprintf("after %d turns of 100 kB", turns), func(b *testing.B) {
			c := newConversation(b)
			output := `{"type":"user","message":{"role":"user","content":[{"type":"tool_result","content":"` + strings.Repeat("output ", 100_000/7) + `"}]}}` + "\n"
			n := 0
			turn := func() string {
				n += 2
				return line(n, "user", fmt.Sprint("Fix test ", n)) + line(n+1, "assistant", fmt.Sprint("Fixed ", n))
			}
			var log strings.Builder
			for range turns {
				log.WriteString(output + turn())
			}
			c.grow(log.String())
			b.ReportAllocs()
			for b.Loop() {
				c.grow(turn())
			}
		})
	}
}
