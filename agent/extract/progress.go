package extract

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/memstone/memstone/agent/internal/talk"
	"github.com/memstone/memstone/engine"
)

// A run notes the ids of each batch once its facts are stored. The note is drawn from
// each message in turn, so it goes with the last of them: if erasing one took it, the
// others would be read again, and their forgotten facts would come back.

const byLLMKey = "llm"

// alreadyRead reads the last notes of a session, or all of them if last is 0.
func (r *run) alreadyRead(ctx context.Context, session string, last int) (map[string]bool, error) {
	read := map[string]bool{}
	if r.Again {
		return read, nil
	}
	notes := engine.Listing{Filter: engine.Filter{Kinds: []engine.Kind{talk.KindExtracted}, Session: session}, Reverse: last > 0, Limit: last}
	for note, err := range r.scope.Alone().Each(ctx, notes) {
		if err != nil {
			return nil, err
		}
		if r.LLM == nil || last > 0 || note.Meta[byLLMKey] == engine.Bool(true) {
			for id := range strings.FieldsSeq(string(note.Payload)) {
				read[id] = true
			}
		}
	}
	return read, nil
}

func (r *run) noteRead(ctx context.Context, batch []message, byLLM bool) error {
	note := engine.Entry{Kind: talk.KindExtracted, Session: batch[0].Session, Unindexed: true, Meta: map[string]engine.Value{byLLMKey: engine.Bool(byLLM)}}
	lasting := false
	for _, m := range batch {
		note.Payload = append(note.Payload, m.ID+" "...)
		note.TTL, lasting = max(note.TTL, talk.Life(m.Memory)), lasting || m.Expires.IsZero()
	}
	if lasting {
		note.TTL = 0
	}
	note.Key = fmt.Sprintf("%x %t", sha256.Sum256(note.Payload), byLLM)
	notes := make([]engine.Entry, len(batch))
	for i, m := range batch {
		note.From = []string{m.ID}
		notes[i] = note
	}
	results, _ := r.scope.RememberBatch(ctx, notes) // each result has its own error
	for _, result := range results {
		if result.Err != nil && !errors.Is(result.Err, engine.ErrNotFound) { // unless erased meanwhile
			return result.Err
		}
	}
	return nil
}
