package wire

import (
	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// Embedding says where a request's vectors come from.
type Embedding struct {
	// ByOwner asks the owner to embed whatever has no vector, with the store's local
	// model. Model is then the one that the caller insists on, if any.
	ByOwner bool `json:"by_owner,omitzero"`
	// Model, without ByOwner, is the model that made the request's vectors.
	Model embed.Model `json:"model,omitzero"`
}

// Embeds is part of the reply to any request that has an Embedding.
type Embeds struct {
	// Declined says that the owner was asked to embed, but the store has moved to a
	// model that callers run. Nothing was done.
	Declined bool `json:"declined,omitzero"`
}

// WasDeclined reports Declined for any reply that has it.
func (e Embeds) WasDeclined() bool { return e.Declined }

// EmbedRequest asks for the vectors of texts.
type EmbedRequest struct {
	Model   embed.Model   `json:"model"`
	Texts   []string      `json:"texts"`
	Purpose embed.Purpose `json:"purpose"`
	// Split asks for a vector for each window of a text, not only for its start.
	Split bool `json:"split,omitzero"`
}

// EmbedReply has an entry for each text.
type EmbedReply struct {
	Model embed.Model `json:"model"`
	Texts []Embedded  `json:"texts"`
}

// Embedded is a text's unit vectors, or why it has none.
type Embedded struct {
	Windows [][]float32 `json:"windows,omitzero"`
	Err     *fault.Wire `json:"err,omitzero"`
}

// CountRequest asks for the length of texts by the tokenizer of the model that the owner runs.
type CountRequest struct {
	Embedding Embedding `json:"embedding"`
	Texts     []string  `json:"texts"`
}

// CountReply has the length of each text.
type CountReply struct {
	Embeds
	Tokens []int `json:"tokens"`
}

// Unembedded is a record that has no vectors.
type Unembedded struct {
	Scope string    `json:"scope"`
	ID    record.ID `json:"id"`
	Text  string    `json:"text"`
}

// LackingPage is the records of one page that have no vectors of a generation.
type LackingPage struct {
	Records []Unembedded `json:"records,omitzero"`
	Seen    int          `json:"seen"`
	Next    Cursor       `json:"next"`
}
