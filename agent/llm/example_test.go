package llm_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/memstone/memstone/agent/llm"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/example"
)

// chatServer stands in for an OpenAI-compatible server that always gives one reply.
func chatServer(reply string) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"choices": [{"message": {"content": %q}}]}`, reply)
	}))
}

func ExampleClient_Answer() {
	ctx := context.Background()
	scope, remove := example.Scope() // from Engine.Scope in a real program
	defer remove()
	server := chatServer(`{"sources": [1], "answer": "It is 7713 [1]."}`)
	defer server.Close()

	_, err := scope.Remember(ctx, engine.Entry{Text: "The gate code is 7713"})
	example.Check(err)
	model, err := llm.New(llm.Config{Model: "llama3.2", BaseURL: server.URL})
	example.Check(err)
	answer, err := model.Answer(ctx, scope, engine.ContextQuery{Query: engine.Query{Text: "What is the gate code?"}})
	example.Check(err)
	fmt.Println(answer.Text)
	fmt.Println("[1]", answer.Citations[0].Text)
	// Output:
	// It is 7713 [1].
	// [1] The gate code is 7713
}
