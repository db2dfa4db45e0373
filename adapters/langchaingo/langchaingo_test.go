package langchaingo

import (
	"errors"
	"strings"
	"testing"

	"github.com/tmc/langchaingo/chains"
	"github.com/tmc/langchaingo/llms/openai"
	"github.com/tmc/langchaingo/schema"
	"github.com/tmc/langchaingo/vectorstores"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

func TestAChainRemembers(t *testing.T) {
	ctx := t.Context()
	_, scope := llmtest.Scope(t, engine.Options{})
	server := llmtest.Always(t, llmtest.Reply{Content: "Noted."})
	model := llmtest.Must(openai.New(openai.WithBaseURL(server.URL), openai.WithToken("key"), openai.WithModel("m")))
	promptFor := func(m *Memory, text string) string {
		llmtest.Must(chains.Run(ctx, chains.NewConversation(model, m), text))
		if err := m.Wait(ctx); err != nil {
			t.Fatal(err)
		}
		sent := server.Requests()
		return sent[len(sent)-1].Input()
	}
	monday := llmtest.Must(NewMemory(ctx, scope, "monday", MemoryOptions{}))
	tuesday := llmtest.Must(NewMemory(ctx, scope, "tuesday", MemoryOptions{}))

	promptFor(monday, "Hello! I live in Oslo.")
	if prompt := promptFor(monday, "And?"); !strings.HasSuffix(prompt, "Human: Hello! I live in Oslo.\nAI: Noted.\nHuman: And?\nAI:") {
		t.Errorf("the conversation should go on: %s", prompt)
	}
	if prompt := promptFor(tuesday, "Where do I live?"); !strings.Contains(prompt, "user: I live in Oslo.") || strings.Contains(prompt, "Human: Hello") {
		t.Errorf("another should get the fact: %s", prompt)
	}
	if err := monday.Clear(ctx); err != nil {
		t.Fatal(err)
	}
	if prompt := promptFor(monday, "Where do I live?"); strings.Contains(prompt, "Oslo") {
		t.Errorf("it was cleared: %s", prompt)
	}
	if _, err := monday.LoadMemoryVariables(ctx, map[string]any{"question": "a", "context": "b"}); !errors.Is(err, engine.ErrInvalid) {
		t.Errorf("two inputs and no InputKey: %v", err)
	}
}

func TestDocumentsAreFound(t *testing.T) {
	ctx := t.Context()
	_, scope := llmtest.Scope(t, engine.Options{})
	store := Store{Scope: scope}
	manual := vectorstores.WithNameSpace("manual")
	llmtest.Must(store.AddDocuments(ctx, []schema.Document{{PageContent: "the port was 7010"}}))
	ids := llmtest.Must(store.AddDocuments(ctx, []schema.Document{
		{PageContent: "the port is 7020", Metadata: map[string]any{"page": 3}},
		{PageContent: "otters hold hands", Metadata: map[string]any{"page": 4}},
	}, manual))

	docs := llmtest.Must(vectorstores.ToRetriever(store, 5, manual).GetRelevantDocuments(ctx, "port"))
	if len(docs) != 2 || docs[0].Metadata["page"] != 3.0 || docs[0].Score <= docs[1].Score {
		t.Fatalf("%v", docs)
	}
	if m := docs[0].Metadata[MemoryKey].(engine.Memory); m.ID != ids[0] || m.Source != engine.SourceExternal {
		t.Errorf("%+v", m)
	}
	lastPage := []engine.Condition{{Key: "page", Op: ">", Value: engine.Number(3)}}
	for want, option := range map[string]vectorstores.Option{
		"the port is 7020":  vectorstores.WithScoreThreshold(docs[0].Score),
		"otters hold hands": vectorstores.WithFilters(lastPage),
	} {
		if got := llmtest.Must(store.SimilaritySearch(ctx, "port", 5, manual, option)); len(got) != 1 || got[0].PageContent != want {
			t.Errorf("got %v, want %q", got, want)
		}
	}
	if _, err := store.SimilaritySearch(ctx, "port", 5, vectorstores.WithFilters("page = 3")); !errors.Is(err, engine.ErrInvalid) {
		t.Errorf("a filter of another type: %v", err)
	}
}
