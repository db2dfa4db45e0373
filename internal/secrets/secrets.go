// Package secrets finds the memories that hold a credential, and erases them.
package secrets

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/redact"
)

// Finding is a memory that holds a credential. It does not show the credential.
type Finding struct {
	ID       string        `json:"id"`
	Scope    string        `json:"scope"`
	Kind     engine.Kind   `json:"kind"`
	Status   engine.Status `json:"status"`
	Document string        `json:"document,omitempty"`
	// Rules say what the credentials seem to be, and Excerpt is the redacted text around the first.
	Rules   []string `json:"rules"`
	Excerpt string   `json:"excerpt"`
	Erased  bool     `json:"erased"`
}

// Scan reads every memory of a handle's own scope, history and what is forgotten included.
func Scan(ctx context.Context, scope *engine.Scope) ([]Finding, error) {
	scope = scope.Alone()
	// A list leaves out what is not indexed, such as a conversation's summary, unless it names the kind.
	kinds := []engine.Kind{"system", "summary", "tool_call", "tool_result", engine.KindMessage, engine.KindNote}
	var findings []Finding
	seen := map[string]bool{}
	for _, f := range []engine.Filter{{}, {Kinds: kinds}} {
		for m, err := range scope.Each(ctx, engine.Listing{Filter: f, All: true}) {
			if err != nil {
				return nil, err
			}
			if f.Kinds != nil && seen[m.ID] {
				continue
			}
			if slices.Contains(kinds, m.Kind) {
				seen[m.ID] = true
			}
			if finding, ok := examine(m); ok {
				findings = append(findings, finding)
			}
		}
	}
	return findings, nil
}

func examine(m engine.Memory) (Finding, bool) {
	f := Finding{ID: m.ID, Scope: m.Scope, Kind: m.Kind, Status: m.Status, Document: m.Document}
	texts := []string{m.Text}
	if m.Key != "" && m.Kind == engine.KindFact {
		texts = append(texts, m.Key+": "+m.Text)
	}
	for name, value := range m.Meta {
		texts = append(texts, name+": "+value.String())
	}
	var payload any
	if json.Unmarshal(m.Payload, &payload) != nil {
		payload = string(m.Payload)
	}
	for _, text := range append(texts, stringsIn(payload)...) {
		for _, s := range redact.Find(text) {
			if len(f.Rules) == 0 {
				f.Excerpt = excerpt(text[:s.Start])
			}
			if !slices.Contains(f.Rules, s.Rule) {
				f.Rules = append(f.Rules, s.Rule)
			}
		}
	}
	return f, len(f.Rules) > 0
}

func stringsIn(v any) []string {
	var found []string
	switch v := v.(type) {
	case string:
		return []string{v}
	case []any:
		for _, item := range v {
			found = append(found, stringsIn(item)...)
		}
	case map[string]any:
		for _, item := range v {
			found = append(found, stringsIn(item)...)
		}
	}
	return found
}

// excerpt returns the end of the text that leads up to a credential.
func excerpt(before string) string {
	const most = 60
	runes := []rune(before)
	if len(runes) > most {
		return "…" + string(runes[len(runes)-most:]) + redact.Mark
	}
	return before + redact.Mark
}

// Erase erases the versions that were found, with what was drawn from them alone, and
// marks them. Other versions of those memories stay.
func Erase(ctx context.Context, scope *engine.Scope, findings []Finding) error {
	const batch = 1000
	for part := range slices.Chunk(findings, batch) {
		var ids []string
		for _, f := range part {
			_, err := scope.Get(ctx, f.ID)
			if err == nil {
				ids = append(ids, f.ID)
			} else if !errors.Is(err, engine.ErrNotFound) { // unless it went with an earlier one
				return err
			}
		}
		if len(ids) > 0 {
			if _, err := scope.Erase(ctx, engine.Erasure{IDs: ids, Only: true}); err != nil {
				return err
			}
		}
		for i := range part {
			part[i].Erased = true
		}
	}
	return nil
}
