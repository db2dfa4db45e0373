package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/memstone/memstone/ingest/internal/doc"
)

type packing struct {
	name       string
	magic      string
	extensions []string
	open       func(io.Reader) (io.ReadCloser, error)
}

var packings = []packing{
	{"gzip", "\x1f\x8b", []string{".gz", ".gzip"}, func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }},
	{"zstd", "\x28\xb5\x2f\xfd", []string{".zst", ".zstd"}, func(r io.Reader) (io.ReadCloser, error) {
		d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return nil, err
		}
		return d.IOReadCloser(), nil
	}},
}

const maxPackings = 2

// unwrap finds the layers of compression, and the name and head inside them.
func (in *Input) unwrap() error {
	for {
		err := in.raw(func(r io.Reader) (err error) {
			in.head, err = io.ReadAll(io.LimitReader(r, headSize))
			return err
		})
		if err != nil {
			return err
		}
		extension := path.Ext(in.Name)
		if slices.ContainsFunc(packings, func(p packing) bool { return slices.Contains(p.extensions, strings.ToLower(extension)) }) {
			in.Name = strings.TrimSuffix(in.Name, extension)
		}
		i := slices.IndexFunc(packings, func(p packing) bool { return bytes.HasPrefix(in.head, []byte(p.magic)) })
		if i < 0 {
			return in.refuseKey()
		}
		if in.packing = append(in.packing, packings[i]); len(in.packing) > maxPackings {
			return fmt.Errorf("its compression is nested past the limit of %d layers", maxPackings)
		}
	}
}

func (in *Input) refuseKey() error {
	if IsKeyName(in.Name) || privateKey.Match(in.head) {
		return doc.Skip("key file")
	}
	return nil
}

// raw calls read with the unpacked bytes from their start.
func (in *Input) raw(read func(io.Reader) error) error {
	var r io.Reader = &metered{ctx: in.ctx, r: io.NewSectionReader(in.Data, 0, in.Size), left: in.Size}
	if in.open != nil {
		content, err := in.open()
		if err != nil {
			return damaged("ZIP", err)
		}
		defer content.Close()
		r = in.meter(content, "ZIP")
	}
	for _, p := range in.packing {
		unpacked, err := p.open(r)
		if err != nil {
			return damaged(p.name, err)
		}
		defer unpacked.Close()
		r = in.meter(unpacked, p.name)
	}
	return read(r)
}

// whole returns all the unpacked bytes.
func (in *Input) whole() (data []byte, err error) {
	size := in.Size
	if len(in.packing) > 0 { // find a bomb before holding it
		err := in.raw(func(r io.Reader) (err error) {
			size, err = io.Copy(io.Discard, r)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if limit := int64(in.shared(maxHeldFile)); size > limit && (len(in.packing) > 0 || in.open != nil) {
		return nil, tooLarge("a compressed file that must be held whole", limit)
	}
	err = in.raw(func(r io.Reader) error {
		buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err := buffer.ReadFrom(r)
		data = buffer.Bytes()
		return err
	})
	return data, err
}

// metered ends a stream at the limit of unpacked size, or with its context.
type metered struct {
	ctx         context.Context
	r           io.Reader
	left, limit int64
	packing     string
}

func (in *Input) meter(r io.Reader, packing string) io.Reader {
	return &metered{in.ctx, r, in.opts.MaxUnpacked, in.opts.MaxUnpacked, packing}
}

func (m *metered) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.r.Read(p)
	if m.left -= int64(n); m.left < 0 {
		return 0, unpackedTooLarge(m.limit)
	}
	if err != nil && !errors.Is(err, io.EOF) && m.packing != "" {
		err = damaged(m.packing, err)
	}
	return n, err
}

func unpackedTooLarge(limit int64) error {
	return fmt.Errorf("%w; raise Options.MaxUnpacked", tooLarge("its unpacked size", limit))
}

// damaged does not wrap err, lest a reader take an early end for a normal one.
func damaged(what string, err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return fmt.Errorf("its %s data is truncated or damaged (%s)", what, err.Error())
}
