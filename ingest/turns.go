package ingest

import (
	"context"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/format"
)

// Turns returns what was said in some whole lines of a log in JSON Lines, such as those that
// an editor's transcript has gained. It reads them as Paths reads a transcript, and stores
// nothing. A turn has its text, speaker, session and time, and no source.
func Turns(ctx context.Context, lines []byte) ([]engine.Entry, error) {
	if len(lines) == 0 {
		return nil, nil
	}
	var turns []engine.Entry
	keep := func(b doc.Block) error {
		if b.Shape == doc.Message {
			turns = append(turns, engine.Entry{Kind: engine.KindMessage, Text: b.Text, Speaker: b.Speaker, Session: b.Session, At: b.At})
		}
		return ctx.Err()
	}
	err := format.ReadLogLines(ctx, lines, &doc.Writer{Emit: keep, Now: time.Now()})
	return turns, err
}
