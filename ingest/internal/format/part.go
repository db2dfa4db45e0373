package format

import (
	"errors"
	"io"

	"github.com/memstone/memstone/ingest/internal/doc"
)

// maxNesting is how deep archives and attachments may lie in one another.
const maxNesting = 4

// parts reads the files inside an archive or a mailbox, each as its own kind.
type parts struct {
	*Input
	skipped map[string]int // by reason
}

// part is a file inside another.
type part struct {
	File
	open func() (io.ReadCloser, error) // nil if File has the data
	path string                        // as it is shown, and as headings have it
	key  string                        // tells it from every other part of the document
}

// read writes a part to w. A part that cannot be read costs a warning, and the others go on.
// The error is for what ends the whole document.
func (ps *parts) read(w *doc.Writer, p part) error {
	if ps.nesting == maxNesting {
		w.Warn("%s is left out: it lies deeper than the limit of %d archives and attachments", p.path, maxNesting)
		return nil
	}
	inner := &Input{File: p.File, open: p.open, opts: ps.opts, ctx: ps.ctx, nesting: ps.nesting + 1, unpacked: ps.unpacked, people: ps.people}
	inner.opts.Format = ""
	var writeErr error
	err := inner.identify()
	if err == nil {
		err = inner.countUnpacked()
	}
	if err == nil {
		w.Part(p.path, p.key, &writeErr, func(w *doc.Writer) { err = inner.Read(w) })
	}
	skip, isSkip := errors.AsType[doc.Skip](err)
	switch {
	case writeErr != nil:
		return writeErr
	case ps.ctx.Err() != nil:
		return ps.ctx.Err()
	case *ps.unpacked > ps.opts.MaxUnpacked:
		return unpackedTooLarge(ps.opts.MaxUnpacked)
	case isSkip:
		if ps.skipped == nil {
			ps.skipped = map[string]int{}
		}
		ps.skipped[string(skip)]++
	case err != nil:
		w.Warn("%s is left out, wholly or in part: %v", p.path, err)
	}
	return nil
}

// countUnpacked charges a compressed part to the limit of the whole document.
func (in *Input) countUnpacked() error {
	if len(in.packing) == 0 {
		return nil
	}
	return in.raw(func(r io.Reader) error {
		n, err := io.Copy(io.Discard, r)
		if spent := in.spend(uint64(n)); spent != nil {
			return spent
		}
		if err != nil && n > in.opts.MaxUnpacked/2 {
			return in.spend(uint64(in.opts.MaxUnpacked))
		}
		return err
	})
}

// spend counts bytes that the document, with all its parts, unpacks to.
func (in *Input) spend(size uint64) error {
	if size > uint64(max(in.opts.MaxUnpacked-*in.unpacked, 0)) {
		*in.unpacked = in.opts.MaxUnpacked + 1
		return unpackedTooLarge(in.opts.MaxUnpacked)
	}
	*in.unpacked += int64(size)
	return nil
}

func (ps *parts) noteSkipped(what string) {
	for _, reason := range sortedKeys(ps.skipped) {
		ps.w.Note("skipped %s (%s)", doc.Count(ps.skipped[reason], what), reason)
	}
}
