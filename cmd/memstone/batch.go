package main

import (
	"bufio"
	"context"
	"io"
	"os"

	"github.com/memstone/memstone/internal/lines"
)

// withInput runs use with a file, or with stdin for "-".
func (a *app) withInput(path string, use func(io.Reader) error) error {
	if path == "-" {
		return use(a.stdin)
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return use(f)
}

// batcher runs a command over JSON Lines. Its app's output is buffered.
type batcher struct {
	*app
	failed bool
}

// fail prints the result of a line that failed.
func (b *batcher) fail(err error) error {
	b.failed = true
	b.errorf("%v", err)
	return emit(b.app, struct {
		Error string `json:"error"`
	}{err.Error()}, func() string { return "error" })
}

// inBatches calls handle with as many lines as have arrived, up to limit, and flushes what
// it printed. So a pipe gets each answer without sending more, and a file goes in bulk.
func (a *app) inBatches(ctx context.Context, in io.Reader, limit int, handle func(*batcher, []lines.Line) error) error {
	const maxBytes = 32 << 20
	batches, readErr := make(chan []lines.Line), error(nil)
	go func() { // apart, so that a signal need not wait for input
		defer close(batches)
		var batch []lines.Line
		size := 0
		for line, err := range lines.Read(in) {
			if readErr = err; err != nil {
				return
			}
			if batch, size = append(batch, line), size+line.Len(); line.More && len(batch) < limit && size < maxBytes {
				continue
			}
			select {
			case batches <- batch:
				batch, size = nil, 0
			case <-ctx.Done():
				return
			}
		}
	}()
	out, buffered := bufio.NewWriterSize(a.stdout, 1<<16), *a
	buffered.stdout = out
	b := &batcher{app: &buffered}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case batch, ok := <-batches:
			switch {
			case !ok && readErr == nil && b.failed:
				return errReported
			case !ok:
				return readErr
			}
			if err := handle(b, batch); err != nil {
				return err
			}
			if err := out.Flush(); err != nil {
				return err
			}
		}
	}
}
