package wire

import "github.com/memstone/memstone/internal/record"

// StageRequest stores some passages of a document out of sight. Each draft's record
// has the id that it gets if it is new.
type StageRequest struct {
	Drafts    []Draft   `json:"drafts"`
	Embedding Embedding `json:"embedding"`
}

// StageReply gives each passage's id, unless some need vectors from the caller.
type StageReply struct {
	Embeds
	IDs      []record.ID `json:"ids,omitzero"`
	Embedded int         `json:"embedded,omitzero"` // by the owner
	// Lacking lists the drafts that the caller has to embed. Nothing was staged.
	Lacking []int `json:"lacking,omitzero"`
}

// Head is what a document's head record holds as its payload. It is stored.
type Head struct {
	ID     string `json:"id"`
	URL    string `json:"url,omitempty"`
	Digest string `json:"digest,omitempty"`
	Chunks int    `json:"chunks"`
	// Former lists replaced passages that something was drawn from.
	Former []record.ID `json:"former,omitempty"`
}

// SwitchRequest makes staged and unchanged passages the whole of a document.
type SwitchRequest struct {
	Document string      `json:"document"`
	URL      string      `json:"url,omitzero"`
	Digest   string      `json:"digest,omitzero"`
	Passages []record.ID `json:"passages"`
}

// SwitchReply says what the switch did to the document.
type SwitchReply struct {
	Status string `json:"status"` // "added", "updated" or "unchanged"
}

// PassagesRequest asks for the passages of a document that follow the one at an index.
type PassagesRequest struct {
	Document string `json:"document"`
	After    int    `json:"after"`
	Limit    int    `json:"limit"`
}
