package wire

import (
	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// The settings that the owner acts on, and their values.
const (
	JudgeSetting   = "judge"
	PolicySetting  = "judge.policy"
	ZoneSetting    = "time_zone"
	BaseURLSetting = "base_url"

	On           = "on"
	Off          = "off"
	PolicyRetire = "retire"
	PolicyFlag   = "flag"
)

// Setting changes one setting. An empty value restores its default.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// StatsReply describes a store.
type StatsReply struct {
	Model    embed.Model `json:"model"`
	MovingTo string      `json:"moving_to,omitzero"`
	Scopes   int         `json:"scopes"`
	Records  int         `json:"records"`
	Bytes    int64       `json:"bytes"`
}

// CheckRequest verifies a store.
type CheckRequest struct {
	Repair bool `json:"repair,omitzero"`
}

// GrantRequest stores a token under the hash of its secret.
type GrantRequest struct {
	Hash  string      `json:"hash"`
	Token store.Token `json:"token"`
}

// QuotaUsage is a scope's quota, with the records that count against it.
type QuotaUsage struct {
	Scope   string      `json:"scope"`
	Records int         `json:"records"`
	Quota   store.Quota `json:"quota"`
}

// EraseRequest has one of IDs, Selection, Documents and All.
type EraseRequest struct {
	IDs       []record.ID `json:"ids,omitzero"`
	Selection *Selection  `json:"selection,omitzero"`
	Documents []string    `json:"documents,omitzero"`
	All       bool        `json:"all,omitzero"`
	Only      bool        `json:"only,omitzero"`
	Recursive bool        `json:"recursive,omitzero"`
	DryRun    bool        `json:"dry_run,omitzero"`
}

// EraseReply says what an erasure took.
type EraseReply struct {
	ID        record.ID   `json:"id,omitzero"` // of its log entry, if it has one
	Time      int64       `json:"time"`
	IDs       []record.ID `json:"ids,omitzero"`
	Count     int         `json:"count"`
	Documents int         `json:"documents,omitzero"`
	Scopes    int         `json:"scopes,omitzero"`
	// Trimmed lists the facts that stay, but lose an outdated claim.
	Trimmed []record.ID `json:"trimmed,omitzero"`
	// Unembedded holds what is left of those, for the caller to embed again.
	Unembedded []Unembedded `json:"unembedded,omitzero"`
}

// ReplayReply says what replaying an erasure log took.
type ReplayReply struct {
	Erased     int          `json:"erased"`
	Unembedded []Unembedded `json:"unembedded,omitzero"`
}

// Cursor is a position in a scope's records, with the vectors of one generation.
type Cursor struct {
	Generation uint32 `json:"generation"`
	After      uint64 `json:"after,omitzero"`
	// Cut is the scope's last sequence number when the export started.
	Cut  uint64 `json:"cut,omitzero"`
	Done bool   `json:"done,omitzero"`
}

// ExportPage is one page of an export.
type ExportPage struct {
	Records []Exported `json:"records,omitzero"`
	Next    Cursor     `json:"next"`
}

// Exported is a record with its vectors.
type Exported struct {
	Found   Found       `json:"found"`
	Windows [][]float32 `json:"windows,omitzero"`
}

// ImportRequest stores whole records as they are.
type ImportRequest struct {
	Drafts []Draft     `json:"drafts"`
	Model  embed.Model `json:"model,omitzero"` // that made their vectors
	DryRun bool        `json:"dry_run,omitzero"`
}

// Imported is what became of one record. The zero value says that it was new.
type Imported struct {
	Skipped bool        `json:"skipped,omitzero"`
	Err     *fault.Wire `json:"err,omitzero"`
}
