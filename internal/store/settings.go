package store

import (
	"crypto/hmac"
	"crypto/sha256"
	"maps"
	"time"

	"github.com/memstone/memstone/embed"
)

// Settings belong to a whole store. Backends keep them as JSON.
type Settings struct {
	// Secret keys every hash of user text.
	Secret []byte `json:"secret"`
	// Analyzer is the version of the text analyser that made the stored terms.
	Analyzer string `json:"analyzer"`
	// Space is the model whose vectors are searched.
	Space Space `json:"space"`
	// Next is the model that the store is moving to, if it is.
	Next *Space `json:"next,omitempty"`
	// Generations is the highest generation given out.
	Generations uint32 `json:"generations"`
	// Config holds what the user has set.
	Config map[string]string `json:"config,omitempty"`
	// Tokens holds the access tokens by the SHA-256 of their secrets, in hex.
	Tokens map[string]Token `json:"tokens,omitempty"`
	// Quotas holds the quotas by scope.
	Quotas map[string]Quota `json:"quotas,omitempty"`
}

// Quota limits a scope and those below it. A field that is 0 sets no limit.
type Quota struct {
	MaxRecords     int   `json:"max_records,omitempty"`
	MaxRecordBytes int64 `json:"max_record_bytes,omitempty"`
}

// Token is what an access token allows.
type Token struct {
	ID      string    `json:"id"`
	Name    string    `json:"name,omitempty"`
	Scope   string    `json:"scope,omitempty"`
	Write   bool      `json:"write"`
	Created time.Time `json:"created"`

	MaxInFlight   int     `json:"max_in_flight,omitempty"`
	MaxRate       float64 `json:"max_rate,omitempty"`
	MaxReplyBytes int64   `json:"max_reply_bytes,omitempty"`
}

// Space is a model with the generation under which its vectors are stored. The
// generations of Space and Next always differ in parity, and none is used twice.
type Space struct {
	Model      embed.Model `json:"model"`
	BaseURL    string      `json:"base_url,omitempty"`
	Generation uint32      `json:"generation"`
	// Custom says that only the program that chose the model can run it.
	Custom bool `json:"custom,omitempty"`
	// Bound is set by the first write. Until then the model can be changed freely.
	Bound bool `json:"bound,omitempty"`
}

// Clone returns a copy that is safe to edit.
func (s *Settings) Clone() *Settings {
	c := *s
	c.Config, c.Tokens = maps.Clone(s.Config), maps.Clone(s.Tokens)
	c.Quotas = maps.Clone(s.Quotas)
	if s.Next != nil {
		c.Next = new(*s.Next)
	}
	return &c
}

// Hash returns the keyed hash of text.
func (s *Settings) Hash(text string) [16]byte {
	mac := hmac.New(sha256.New, s.Secret)
	mac.Write([]byte(text))
	return [16]byte(mac.Sum(nil))
}
