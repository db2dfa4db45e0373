// Package embed names what memstone asks of a model. The implementations are
// in its subpackages: local runs BERT and XLM-R models in this process, and
// openai calls any OpenAI-compatible API.
package embed

import "context"

// Purpose tells a model which side of a search a text is on. Some models put a
// different prefix before each.
type Purpose int

// The two purposes.
const (
	Passage Purpose = iota // text to be stored
	Query                  // a question about stored text
)

// Model identifies a vector space. A store records it and refuses vectors from
// another.
type Model struct {
	Name string `json:"name"`
	// Revision is a commit or content hash, or empty if the source has none.
	Revision string `json:"revision,omitempty"`
	// Width is the length of a vector, or 0 if only the first answer will tell.
	Width int `json:"width,omitempty"`
	// Window is how many tokens of text the model reads, after its own markers
	// and prefix. Longer text is split before it is embedded. 0 means 512.
	Window int `json:"window,omitempty"`
}

// Embedder turns text into vectors. It must be safe for concurrent use.
type Embedder interface {
	// Model says which model makes the vectors.
	Model() Model
	// Embed returns one vector for each text, in order.
	Embed(ctx context.Context, purpose Purpose, texts []string) ([][]float32, error)
}

// TokenCounter is implemented by an Embedder that knows its own tokenizer.
// Without it, token counts are estimated.
type TokenCounter interface {
	// CountTokens returns the length of text in tokens, without the model's
	// markers and however long the text is.
	CountTokens(text string) int
}

// Reranker reads a query together with each passage. It must be safe for
// concurrent use.
type Reranker interface {
	// Rerank returns one score for each passage, in order; higher is more
	// relevant.
	Rerank(ctx context.Context, query string, passages []string) ([]float32, error)
}
