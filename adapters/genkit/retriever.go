package genkit

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/firebase/genkit/go/ai"

	"github.com/memstone/memstone/engine"
)

// RetrieverConfig is what a retriever takes from ai.WithConfig.
type RetrieverConfig struct {
	// K is the most documents to return.
	K int `json:"k,omitempty"`
}

// Retriever returns a function for genkit.DefineRetriever, which recalls with the defaults
// of a query. Genkit puts a document into a prompt as it is, so its text is
// engine.Memory.Render's: dated, and fenced if it is external. Its metadata has the memory's
// "id" and the hit's "relevance".
func Retriever(scope *engine.Scope, defaults engine.Query) ai.RetrieverFunc {
	return func(ctx context.Context, request *ai.RetrieverRequest) (*ai.RetrieverResponse, error) {
		if scope == nil || request == nil || request.Query == nil {
			return nil, fmt.Errorf("%w: the scope or the query is nil", engine.ErrInvalid)
		}
		config := RetrieverConfig{K: defaults.K}
		if err := convert(request.Options, &config); err != nil {
			return nil, fmt.Errorf("%w: the options are no RetrieverConfig: %w", engine.ErrInvalid, err)
		}
		q := defaults
		q.Text = ownText(&ai.Message{Content: request.Query.Content})
		q.K = config.K
		hits, err := scope.Recall(ctx, q)
		if err != nil {
			return nil, err
		}
		response := &ai.RetrieverResponse{}
		for _, h := range hits {
			response.Documents = append(response.Documents, ai.DocumentFromText(h.Render(), map[string]any{"id": h.ID, "relevance": h.Relevance}))
		}
		return response, nil
	}
}

// convert goes through JSON, since options are a struct from Go and a map from a prompt file.
func convert(options any, config *RetrieverConfig) error {
	data, err := json.Marshal(options)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, config)
}
