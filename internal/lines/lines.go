// Package lines reads JSON Lines as people save them, one line at a time, so that a
// bad line does not cost the rest.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/memstone/memstone/internal/bom"
	"github.com/memstone/memstone/internal/fault"
)

// MaxBytes is the longest line that is read.
const MaxBytes = 64 << 20

// Line is one line that is not blank.
type Line struct {
	Number int
	// More says that the next line can be had without waiting for input.
	More bool

	data    []byte
	tooLong bool
}

// Read yields the lines of r, which may start with a byte order mark and be UTF-16
// if it does. A read error is its last value.
func Read(r io.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		in := decoded(bufio.NewReaderSize(r, 1<<20))
		for number := 1; ; number++ {
			line, err := next(in)
			if err != nil && !errors.Is(err, io.EOF) {
				yield(Line{Number: number}, err)
				return
			}
			ahead, _ := in.Peek(in.Buffered())
			line.Number, line.More = number, bytes.IndexByte(bytes.TrimLeft(ahead, " \t\r\n"), '\n') >= 0
			if (line.tooLong || len(line.data) > 0) && !yield(line, nil) || err != nil {
				return
			}
		}
	}
}

func decoded(in *bufio.Reader) *bufio.Reader {
	if start, _ := in.Peek(1); len(start) == 1 && start[0] >= 0xFE {
		return bufio.NewReaderSize(transform.NewReader(in, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder()), in.Size())
	}
	return in
}

func next(in *bufio.Reader) (line Line, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = in.ReadSlice('\n')
		if line.tooLong = line.tooLong || len(line.data)+len(part) > MaxBytes; line.tooLong {
			line.data = nil
		} else {
			line.data = append(line.data, part...)
		}
	}
	line.data = bytes.TrimSpace(bom.Strip(line.data))
	return line, err
}

// Len is the line's length in bytes.
func (l Line) Len() int { return len(l.data) }

// Decode reads the line's one JSON object into v. A field that v lacks is an error,
// since a misspelt scope or key would otherwise be dropped in silence.
func Decode[T any](l Line, v *T) error {
	switch {
	case l.tooLong:
		return fault.Invalid("line %d is longer than the limit of %d MiB", l.Number, MaxBytes>>20)
	case !utf8.Valid(l.data):
		return fault.Invalid("line %d is not valid UTF-8; convert it first", l.Number)
	case !bytes.HasPrefix(l.data, []byte("{")):
		return fault.Invalid("line %d is not a JSON object", l.Number)
	}
	if err := DecodeObject(l.data, v); err != nil {
		return fault.Invalid("line %d: %v", l.Number, err)
	}
	return nil
}
