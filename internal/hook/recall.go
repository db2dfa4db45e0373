package hook

import (
	"context"
	"slices"
	"strings"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/chatlog"
	"github.com/memstone/memstone/internal/redact"
)

// The most bytes of memories. Editors show only a preview of over 10,000 characters.
const (
	startBytes  = 4000
	promptBytes = 1600
)

const (
	// promptHits is how many memories a prompt may get, those that it has had included.
	promptHits = 6
	// mostPins is how many pinned memories the start of a conversation may get.
	mostPins = 500
)

// queryBytes is how much of each end of a long prompt is searched for. What a person
// asks is before or after what they paste.
const queryBytes = 400

// Recall returns the text to add to the model's context, which is often none. At the start
// that is the pinned memories and the profile. On a prompt it is what bears on the prompt.
// Neither has a memory that the model has seen in this conversation.
func (s State) Recall(ctx context.Context, scope *engine.Scope, p Payload) (string, error) {
	if p.emptied {
		if err := s.clearKnown(p.Session); err != nil {
			return "", err
		}
	}
	// With nothing to show, a conversation must not wait for a model to download.
	some, err := scope.List(ctx, engine.Listing{Limit: 1})
	if err != nil || len(some) == 0 {
		return "", err
	}
	var found []engine.Memory
	room := startBytes
	if p.Event == Prompt {
		room = promptBytes
		found, err = bearingOn(ctx, scope, queryOf(p.prompt))
	} else {
		found, err = standing(ctx, scope)
	}
	if err != nil {
		return "", err
	}
	known := s.known(p.Session)
	var lines, ids []string
	for _, m := range found {
		if line := m.Render(); len(line) <= room && !slices.Contains(known, m.ID) && !slices.Contains(ids, m.ID) {
			lines = append(lines, line)
			ids = append(ids, m.ID)
			room -= len(line)
		}
	}
	if len(ids) == 0 {
		return "", nil
	}
	return chatlog.Injected(strings.Join(lines, "\n")), s.addKnown(p.Session, ids)
}

// standing returns the pinned memories and the profile.
func standing(ctx context.Context, scope *engine.Scope) ([]engine.Memory, error) {
	pins, err := scope.List(ctx, engine.Listing{Filter: engine.Filter{Pinned: true}, Limit: mostPins})
	if err != nil {
		return nil, err
	}
	profile, err := scope.Profile(ctx)
	return append(pins, profile...), err
}

// bearingOn returns the memories that bear on a prompt. Turns are left to their facts, so that
// a fact which was replaced or forgotten does not come back.
func bearingOn(ctx context.Context, scope *engine.Scope, query string) ([]engine.Memory, error) {
	if query == "" {
		return nil, nil
	}
	kinds := []engine.Kind{engine.KindFact, engine.KindNote, engine.KindChunk}
	hits, err := scope.Recall(ctx, engine.Query{Text: query, K: promptHits, Relevant: true, Filter: engine.Filter{Kinds: kinds}})
	found := make([]engine.Memory, len(hits))
	for i, h := range hits {
		found[i] = h.Memory
	}
	return found, err
}

func queryOf(prompt string) string {
	text, _ := redact.Secrets(clip(redact.WithoutPrivate(chatlog.Typed(prompt)), maxTurn))
	return strings.TrimSpace(strings.ReplaceAll(clip(text, 2*queryBytes), "\x00", " "))
}

// clip keeps about n bytes of a text: its start and its end, in whole words.
func clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	const spaces = " \t\n"
	head, tail := text[:n/2], text[len(text)-n/2:]
	head = head[:max(strings.LastIndexAny(head, spaces), 0)]
	if space := strings.IndexAny(tail, spaces); space >= 0 {
		return head + "\n[…]" + tail[space:]
	}
	return head + "\n[…]"
}
