package main

import (
	"io"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

func TestAFactReachesTheNextConversation(t *testing.T) {
	server := llmtest.Script(t, func(r llmtest.Request) llmtest.Reply {
		if strings.Contains(string(r.ResponseFormat), `"properties"`) {
			return llmtest.Reply{Content: `{"facts":[{"message":1,"text":"I live in Oslo","relations":[]}]}`}
		}
		return llmtest.Reply{Content: "Noted."}
	})
	m := model{openai.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("key")), "m"}
	_, scope := llmtest.Scope(t, engine.Options{})
	say := func(chat, text string) llmtest.Request {
		before := len(server.Requests())
		if err := converse(t.Context(), scope, chat, m, strings.NewReader(text), io.Discard); err != nil {
			t.Fatal(err)
		}
		return server.Requests()[before]
	}

	say("monday", "Hello from Oslo, where I live.")
	if sent := say("tuesday", "Where do I live?").Messages; len(sent) != 2 || !strings.Contains(sent[0].Content, "I live in Oslo") {
		t.Errorf("a new conversation should get the model's fact: %+v", sent)
	}
	if sent := say("monday", "And?").Messages; len(sent) != 4 || sent[2].Role != "assistant" || sent[2].Content != "Noted." {
		t.Errorf("an old one should resume: %+v", sent)
	}
}
