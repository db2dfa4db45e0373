package main

import (
	"strings"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

func TestRemembersAcrossRestarts(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	server := llmtest.Always(t, llmtest.Reply{Content: "Noted."})
	s := settings{store: t.TempDir(), url: server.URL, llm: "m", engine: engine.Options{Embedder: &testenv.Embedder{}, DisableJudge: true}}
	start := func(chat, input string) llmtest.Request {
		var out strings.Builder
		s.chat = chat
		if err := run(t.Context(), s, strings.NewReader(input), &out); err != nil || !strings.Contains(out.String(), "Noted.") {
			t.Fatalf("%q, %v", out.String(), err)
		}
		sent := server.Requests()
		return sent[len(sent)-1]
	}
	start("monday", "Hello! I live in Oslo.\n")
	if sent := start("tuesday", "\nWhere do I live?\n").Messages; len(sent) != 2 || !strings.Contains(sent[0].Content, "user: I live in Oslo.") {
		t.Errorf("a new conversation should get the fact: %+v", sent)
	}
	if sent := start("monday", "And?\n").Messages; len(sent) != 4 || sent[1].Content != "Hello! I live in Oslo." || sent[2].Role != "assistant" {
		t.Errorf("an old one should resume: %+v", sent)
	}
}
