package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

type request struct {
	System   []struct{ Text string }
	Tools    []struct{ Type string }
	Messages []struct {
		Role    string
		Content []struct {
			Type, Text, ID string
			ToolUseID      string `json:"tool_use_id"`
			Content        []struct{ Text string }
		}
	}
}

func modelAt(url string) model {
	return model{anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(url), option.WithAPIKey("key")), "m"}
}

// scripted returns a model that answers with each content block in turn, and its requests.
func scripted(t *testing.T, blocks ...string) (model, chan request) {
	requests := make(chan request, len(blocks))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var sent request
		if err := json.NewDecoder(r.Body).Decode(&sent); err != nil || r.URL.Path != "/v1/messages" || len(requests) == len(blocks) {
			http.Error(w, "an unexpected request", http.StatusBadRequest)
			return
		}
		block := blocks[len(requests)]
		requests <- sent
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"type":"message","role":"assistant","content":[%s]}`, block)
	}))
	t.Cleanup(server.Close)
	return modelAt(server.URL), requests
}

func TestFactsAndNotesReachTheNextConversation(t *testing.T) {
	mem, _ := llmtest.Scope(t, engine.Options{})
	m, requests := scripted(t,
		`{"type":"tool_use","id":"a","name":"memory","input":{"command":"create","path":"/memories/plan.md","file_text":"book the ferry"}}`,
		`{"type":"text","text":"Noted."}`,
		`{"type":"tool_use","id":"b","name":"memory","input":{"command":"view","path":"/memories/plan.md"}}`,
		`{"type":"text","text":"In Oslo."}`,
	)
	for i, said := range []string{"I live in Oslo.", "Where do I live?"} {
		a := llmtest.Must(newAgent(t.Context(), mem, fmt.Sprint("chat ", i), m))
		if err := a.converse(t.Context(), strings.NewReader(said), io.Discard); err != nil {
			t.Fatal(err)
		}
	}
	var last request
	for range cap(requests) {
		last = <-requests
	}
	if !strings.Contains(last.System[0].Text, "user: I live in Oslo.") || last.Tools[0].Type != "memory_20250818" || len(last.Messages) != 3 {
		t.Fatalf("%+v", last)
	}
	call := last.Messages[1].Content[0]
	result := last.Messages[2].Content[0]
	if call.ID != "b" || result.ToolUseID != "b" || !strings.Contains(result.Content[0].Text, "book the ferry") {
		t.Errorf("%+v", last.Messages)
	}
}
