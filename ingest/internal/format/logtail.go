package format

import (
	"bytes"
	"context"

	"github.com/memstone/memstone/ingest/internal/doc"
)

// ReadLogLines reads any run of whole lines from an editor's log. It guesses nothing, since
// a few lines may not look like a transcript at all.
func ReadLogLines(ctx context.Context, lines []byte, w *doc.Writer) error {
	in := &Input{Format: "jsonl", File: File{Data: bytes.NewReader(lines), Size: int64(len(lines))}, ctx: ctx, w: w, mended: lines}
	var c census
	if err := in.jsonLines(c.add); err != nil {
		return err
	}
	return in.transcript(in.jsonLines, c.spoken)
}
