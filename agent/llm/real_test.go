package llm_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/memstone/memstone/agent/conversation"
	"github.com/memstone/memstone/agent/extract"
	"github.com/memstone/memstone/agent/llm"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

// The model is far too small to be right. This shows that a real server takes every
// prompt and schema of ours, and that what such a model says does no harm.
func TestLlamaServer(t *testing.T) {
	ctx, url := t.Context(), llmtest.Llama(t)
	model := llmtest.Must(llm.New(llm.Config{Model: "smol", BaseURL: url, MaxTokens: 70}))
	// It may ramble past the limit; any other failure is one of protocol.
	rambled := func(problem string) bool { return strings.Contains(problem, "cut short") }

	var reply struct{ Colour string }
	err := model.Fill(ctx, llm.Prompt{Name: "colour", Input: "The colour of grass?", Schema: `{"type":"object","additionalProperties":false,
		"required":["colour"],"properties":{"colour":{"type":"string","enum":["green","red"]}}}`}, &reply)
	if err != nil || reply.Colour == "" {
		t.Fatalf("%+v, %v", reply, err)
	}

	_, s := llmtest.Scope(t, engine.Options{})
	c := llmtest.Must(conversation.Open(ctx, s, "chat", conversation.Options{}))
	llmtest.Must(c.Append(ctx, conversation.Message{Role: conversation.User, Content: "I ski."}, conversation.Message{Role: conversation.Assistant, Content: "Lovely."}))
	report := llmtest.Must(extract.Run(ctx, s, engine.Filter{}, extract.Options{LLM: model}))
	if t.Logf("extracted: %+v", report); len(report.Warnings) > 0 && !rambled(report.Warnings[0]) {
		t.Error(report.Warnings)
	}
	for _, f := range report.Facts {
		if !strings.Contains(strings.ToLower(f.Text), "ski") || len(f.From) != 1 {
			t.Errorf("not from its message: %+v", f)
		}
	}

	answer, err := model.Answer(ctx, s, engine.ContextQuery{Query: engine.Query{Text: "Do I ski?"}})
	if t.Logf("answered: %q, %v", answer.Text, err); err != nil && !rambled(err.Error()) || answer.Found != (len(answer.Citations) > 0) {
		t.Errorf("%+v, %v", answer, err)
	}

	// It never ends a summary, so it is stopped early.
	summary, err := c.Summarize(ctx, llmtest.Must(llm.New(llm.Config{Model: "smol", BaseURL: url, MaxTokens: 8})), 30)
	if t.Logf("summarised: %q, %v", summary, err); err != nil && !rambled(err.Error()) {
		t.Error(err)
	}

	err = model.Fill(ctx, llm.Prompt{Name: "long", Input: strings.Repeat("word ", 3000), Schema: `{"type":"object"}`}, &reply)
	if !errors.Is(err, engine.ErrUnavailable) || !strings.Contains(err.Error(), "context") {
		t.Errorf("a prompt past the server's context: %v", err)
	}
}

func TestLlamaServerJudgesSeveralCandidatesAtOnce(t *testing.T) {
	url := llmtest.Llama(t)
	judge := func(tokens int, pairs []engine.Pair) ([]engine.Verdict, error) {
		return llmtest.Must(llm.New(llm.Config{Model: "smol", BaseURL: url, MaxTokens: tokens})).Judge(t.Context(), pairs)
	}
	pairs := []engine.Pair{{Old: llmtest.TwoClaims, New: llmtest.Move}, {Old: "I ski in Lyon", New: llmtest.Move}}
	verdicts, err := judge(200, pairs)
	t.Logf("judged: %+v, %v", verdicts, err)
	if err != nil && !strings.Contains(err.Error(), "cut short") {
		t.Error(err)
	}
	for i, v := range verdicts {
		if v.Relation == engine.Same || !strings.Contains(pairs[i].Old, v.Stale) {
			t.Errorf("the guards let through %+v", v)
		}
	}
	// The server takes the largest schema if it begins a reply to it.
	if _, err := judge(4, slices.Repeat(pairs, 8)); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("sixteen candidates: %v", err)
	}
}
