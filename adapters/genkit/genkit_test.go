package genkit_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"

	memgenkit "github.com/memstone/memstone/adapters/genkit"
	"github.com/memstone/memstone/agent/conversation"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

func start(t *testing.T) (*genkit.Genkit, *engine.Scope) {
	t.Setenv("GENKIT_ENV", "prod") // "dev" starts a server
	t.Setenv("GENKIT_TELEMETRY_SERVER", "")
	_, scope := llmtest.Scope(t, engine.Options{})
	return genkit.Init(t.Context()), scope
}

func TestAModelRemembers(t *testing.T) {
	ctx := t.Context()
	g, scope := start(t)
	clock := genkit.DefineTool(g, "clock", "Tells the time.", func(*ai.ToolContext, struct{}) (string, error) { return "noon", nil })
	// The model calls the tool once in each turn, and then answers.
	var sent []*ai.Message
	supports := &ai.ModelSupports{Multiturn: true, SystemRole: true, Tools: true}
	model := genkit.DefineModel(g, "test/model", &ai.ModelOptions{Supports: supports}, func(_ context.Context, r *ai.ModelRequest, _ ai.ModelStreamCallback) (*ai.ModelResponse, error) {
		sent = r.Messages
		if sent[len(sent)-1].Role == ai.RoleTool {
			return &ai.ModelResponse{Message: ai.NewModelTextMessage("Noted.")}, nil
		}
		return &ai.ModelResponse{Message: ai.NewModelMessage(ai.NewToolRequestPart(&ai.ToolRequest{Name: "clock", Input: map[string]any{}}))}, nil
	})
	say := func(id, text string) *conversation.Conversation {
		chat := llmtest.Must(conversation.Open(ctx, scope, id, conversation.Options{}))
		llmtest.Must(genkit.Generate(ctx, g, ai.WithModel(model), ai.WithSystem("Be brief."), ai.WithPrompt(text), ai.WithTools(clock),
			ai.WithDocs(ai.DocumentFromText("I live in Atlantis.", nil)),
			ai.WithMiddleware(memgenkit.Memory(chat, conversation.Policy{Budget: 2000}))))
		if err := chat.Wait(ctx); err != nil {
			t.Fatal(err)
		}
		return chat
	}

	stored := llmtest.Must(say("monday", "Hello! I live in Oslo.").Messages(ctx))
	if len(stored) != 2 || stored[0].Content != "Hello! I live in Oslo." || stored[1].Content != "Noted." {
		t.Errorf("only the prompt and the answer should be stored: %+v", stored)
	}
	say("tuesday", "Where do I live?")
	if system := sent[0].Text(); !strings.HasPrefix(system, "Be brief.") || !strings.Contains(system, "user: I live in Oslo.") {
		t.Errorf("a new conversation should get the fact: %s", system)
	}
	say("monday", "And?")
	var roles []ai.Role
	for _, m := range sent {
		roles = append(roles, m.Role)
	}
	if !slices.Equal(roles, []ai.Role{ai.RoleSystem, ai.RoleUser, ai.RoleModel, ai.RoleUser, ai.RoleModel, ai.RoleTool}) {
		t.Errorf("an old one should resume: %v", roles)
	}
}

func TestRetrievedTextIsFenced(t *testing.T) {
	ctx := t.Context()
	g, scope := start(t)
	port := llmtest.Must(scope.Remember(ctx, engine.Entry{Text: "the port is 7010", Source: engine.SourceExternal}))
	llmtest.Must(scope.Remember(ctx, engine.Entry{Text: "otters hold hands"}))
	retriever := genkit.DefineRetriever(g, "memstone", nil, memgenkit.Retriever(scope, engine.Query{}))

	found := llmtest.Must(genkit.Retrieve(ctx, g, ai.WithRetriever(retriever), ai.WithTextDocs("which port?"), ai.WithConfig(memgenkit.RetrieverConfig{K: 1}))).Documents
	if len(found) != 1 || found[0].Metadata["id"] != port.ID || !strings.Contains(found[0].Content[0].Text, "<external>") {
		t.Errorf("%+v", found)
	}
}
