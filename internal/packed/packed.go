// Package packed reads and writes files that may be compressed.
package packed

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/natefinch/atomic"
	"golang.org/x/sync/errgroup"
)

// WriteFile writes a private file whole or not at all, with zstd if its name says so.
func WriteFile(path string, write func(io.Writer) error) error {
	content, sink := io.Pipe()
	var writing errgroup.Group
	writing.Go(func() error {
		err := compressFor(path, sink, write)
		sink.CloseWithError(err)
		return err
	})
	saveErr := atomic.WriteFile(path, content)
	content.Close()
	// The writer's own error keeps its class, unless it only saw the saving stop.
	if err := writing.Wait(); err != nil && !errors.Is(err, io.ErrClosedPipe) {
		return err
	}
	if saveErr != nil {
		return saveErr
	}
	// A file that is replaced passes its mode on.
	_ = os.Chmod(path, 0o600) // some file systems have no modes
	return nil
}

func compressFor(path string, w io.Writer, write func(io.Writer) error) error {
	if !strings.HasSuffix(path, ".zst") && !strings.HasSuffix(path, ".zstd") {
		return write(w)
	}
	packed, err := zstd.NewWriter(w)
	if err != nil {
		return err
	}
	return errors.Join(write(packed), packed.Close())
}

// Read decompresses zstd and gzip, known by their first bytes.
func Read(r io.Reader) (io.ReadCloser, error) {
	in := bufio.NewReader(r)
	switch magic, _ := in.Peek(4); {
	case bytes.Equal(magic, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		packed, err := zstd.NewReader(in, zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return nil, err
		}
		return packed.IOReadCloser(), nil
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		return gzip.NewReader(in)
	}
	return io.NopCloser(in), nil
}
