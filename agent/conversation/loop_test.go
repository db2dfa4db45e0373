package conversation

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/memstone/memstone/agent/extract"
	"github.com/memstone/memstone/agent/llm"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

func TestPrepareAndRecord(t *testing.T) {
	ctx := t.Context()
	_, s := llmtest.Scope(t, engine.Options{})
	at := time.Date(2025, 3, 1, 9, 0, 0, 0, time.UTC)
	var sent string
	double := llm.ModelFunc(func(_ context.Context, p llm.Prompt) (string, error) {
		sent += p.Input
		return `{"facts":[{"message":1,"text":"I keep bees in Oslo","relations":[]}]}`, nil
	})
	monday := llmtest.Must(Open(ctx, s, "monday", Options{Learn: extract.Options{LLM: llm.From("double", double)}}))
	said := Message{Role: User, Content: "I keep bees in Oslo. My password is hunter22.", At: at, Tags: []string{"hobby"}, Meta: map[string]engine.Value{"app": engine.String("web")}}
	if err := errors.Join(monday.Record(ctx, said, Message{Role: Assistant, Content: "Noted."}), monday.Wait(ctx)); err != nil {
		t.Fatal(err)
	}
	stored := llmtest.Must(monday.Messages(ctx))[0]
	if !stored.At.Equal(at) || fmt.Sprint(stored.Tags, stored.Meta) != "[hobby] map[app:web]" || strings.Contains(stored.Content+sent, "hunter22") {
		t.Errorf("%+v, and the LLM was sent %q", stored, sent)
	}

	policy := Policy{Budget: 600, System: "Be brief."}
	asks := Message{Role: User, Content: "Where do I keep bees?"}
	tuesday := llmtest.Must(Open(ctx, s, "tuesday", Options{}))
	w := llmtest.Must(tuesday.Prepare(ctx, policy, asks))
	if len(w.Messages) != 2 || !strings.Contains(w.Messages[0].Content, "Oslo") || w.Messages[1].Content != asks.Content || w.Tokens > policy.Budget {
		t.Errorf("%+v", w)
	}
	if left := llmtest.Must(tuesday.Messages(ctx)); len(left) > 0 {
		t.Errorf("Prepare stored %+v", left)
	}
	w = llmtest.Must(monday.Prepare(ctx, policy, asks))
	if len(w.Messages) != 4 || len(w.Recalled) == 0 {
		t.Errorf("a resumed conversation: %+v", w)
	}
	if _, err := monday.Prepare(ctx, Policy{Budget: 3}, asks); !errors.Is(err, engine.ErrInvalid) {
		t.Errorf("too small a budget: %v", err)
	}
}

func TestAnAppendedCredentialStaysInItsOwnConversation(t *testing.T) {
	_, s := llmtest.Scope(t, engine.Options{})
	c := llmtest.Must(Open(t.Context(), s, "chat", Options{}))
	const text = "Log in. The password is hunter22."
	id := llmtest.Must(c.Append(t.Context(), Message{Role: User, Content: text}))[0]
	w := llmtest.Must(c.Window(t.Context(), Policy{Budget: 100}))
	if m := llmtest.Must(s.Get(t.Context(), id)); w.Messages[0].Content != text || strings.Contains(m.Text, "hunter22") {
		t.Errorf("%+v, %q", w, m.Text)
	}
}
