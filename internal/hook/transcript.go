package hook

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/memstone/memstone/ingest"
)

const (
	// A transcript is read in parts of about partBytes, and its place is saved after each.
	partBytes = 4 << 20
	// A line longer than maxLine holds a picture or a tool's output, and is passed over.
	maxLine = 16 << 20
	// narration is the length in bytes of a remark such as "Now I'll run the tests".
	narration = 200
)

// follow stores the turns that a transcript has gained. It reads only the new lines, so
// its cost does not grow with the file.
func (c *capture) follow(ctx context.Context) error {
	info, err := os.Stat(c.job.Transcript)
	if err != nil {
		return fmt.Errorf("%w: %w", errHopeless, err)
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%w: the transcript %s is not a file", errHopeless, c.job.Transcript)
	}
	f, err := os.Open(c.job.Transcript)
	if err != nil {
		return fmt.Errorf("%w: %w", errHopeless, err)
	}
	defer f.Close()
	if c.place.Transcript != c.job.Transcript || !endsLine(f, c.place.Offset) { // it has been replaced
		c.place.Transcript = c.job.Transcript
		c.place.Offset = 0
	}
	lines := bufio.NewReaderSize(io.NewSectionReader(f, c.place.Offset, info.Size()-c.place.Offset), 64<<10)
	for {
		part, size, err := readPart(lines)
		if err != nil || size == 0 {
			return err
		}
		turns, err := turnsIn(ctx, part)
		if err != nil {
			return err
		}
		c.place.Offset += size
		if err := c.store(ctx, turns); err != nil {
			return err
		}
	}
}

// endsLine reports whether a line of the file ends at an offset.
func endsLine(f *os.File, offset int64) bool {
	last := make([]byte, 1)
	_, err := f.ReadAt(last, offset-1)
	return err == nil && (last[0] == '\n' || last[0] == '}')
}

// readPart returns some whole lines, and how many bytes of the file they took. A last
// line that the editor is still writing is left for the next time.
func readPart(lines *bufio.Reader) (part []byte, size int64, err error) {
	for len(part) < partBytes {
		line, length, err := readLine(lines)
		if errors.Is(err, io.EOF) && (length == 0 || !json.Valid(line)) {
			break
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, 0, err
		}
		part = append(part, line...)
		size += length
	}
	return part, size, nil
}

// readLine returns a line and its length. The line is empty if that is over maxLine.
func readLine(lines *bufio.Reader) (line []byte, length int64, err error) {
	for {
		piece, err := lines.ReadSlice('\n')
		length += int64(len(piece))
		line = append(line, piece...)
		if length > maxLine {
			line = nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, length, err
		}
	}
}

// turnsIn returns what was said in some lines, without the model's remarks between its
// tool calls.
func turnsIn(ctx context.Context, lines []byte) ([]turn, error) {
	said, err := ingest.Turns(ctx, lines)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errHopeless, err)
	}
	var turns []turn
	for i, e := range said {
		goesOn := i+1 < len(said) && said[i+1].Speaker == "assistant"
		if e.Speaker == "user" || e.Speaker == "assistant" && (!goesOn || len(e.Text) > narration) {
			turns = append(turns, turn{e.Speaker, clip(e.Text, maxTurn), e.At})
		}
	}
	return turns, nil
}
