package ingest

import (
	"context"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest/internal/format"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/match"
)

// A scope's indexes are held in memory, so they are what a large document costs once it has
// been read. These are the bytes that they take, vectors aside.
const (
	chunkBytes   = 128 // its row of the catalog, and its id while it is switched in
	facetBytes   = 16  // a tag or an entry of metadata
	postingBytes = 6   // a term in a chunk
	termBytes    = 14  // a term in the dictionary, beside its letters
)

// footprint adds up what a document's chunks would put into the indexes.
type footprint struct {
	limit, bytes int64
	seen         match.Set // of the terms' hashes; the few that collide count as one
}

const termHashes = 1 << 26

func (f *footprint) add(e engine.Entry) error {
	words := terms.Analyze(e.Text)
	for _, heading := range e.Place.Headings {
		words = append(words, terms.Analyze(heading)...)
	}
	slices.Sort(words)
	for _, term := range slices.Compact(words) {
		f.bytes += postingBytes
		if hash := uint32(xxhash.Sum64String(term) % termHashes); !f.seen.Has(hash) {
			f.seen.Put(hash, true)
			f.bytes += termBytes + int64(len(term))
		}
	}
	f.bytes += chunkBytes + facetBytes*int64(len(e.Tags)+len(e.Meta))
	return f.check(f.bytes)
}

// foresee is doc.Writer.Foresee.
func (f *footprint) foresee(chunks, fields int) error {
	return f.check(chunkBytes*int64(chunks) + facetBytes*int64(fields))
}

func (f *footprint) check(bytes int64) error {
	if bytes > f.limit {
		return fmt.Errorf("its chunks and words are past the limit of %s of indexes; split it, or raise Options.MaxIndexed", format.Size(f.limit))
	}
	return nil
}

// weigh reads a file once before anything of it is embedded, to refuse it quickly if it is too
// much for the indexes. PDFs and scans inside it are too slow to read twice, and are left out.
func (r *run) weigh(ctx context.Context, file format.File) error {
	options := r.reading()
	options.PDF = format.PDFReader{}
	options.OCR = false
	in, err := format.Open(ctx, file, options)
	if err != nil {
		return err
	}
	f := &footprint{limit: r.MaxIndexed}
	w := r.newWriter()
	w.Foresee = f.foresee
	return r.cut(in, w, guessTokens, f.add)
}

// guessTokens stands in for the model's tokenizer, which may be in another process.
func guessTokens(texts []string) ([]int, error) {
	const bytesPerToken = 4
	counts := make([]int, len(texts))
	for i, text := range texts {
		counts[i] = 1 + len(text)/bytesPerToken
	}
	return counts, nil
}
