package ingest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/chunk"
	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/format"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// readerVersion is part of every digest. Raise it when the same file should give
// other chunks, and the next run reads every file again.
const readerVersion = 2

var (
	errStopped   = errors.New("the store took no more chunks")
	errModelDown = errors.New("the model is down")
)

// put ingests one document.
func (r *run) put(ctx context.Context, d Document, file format.File, progress *fileMeter) Result {
	result := Result{ID: d.ID}
	err := r.store(ctx, d, file, progress, &result)
	for try := 0; try < 3 && errors.Is(err, engine.ErrChanged); try++ { // another process put it meanwhile
		err = r.store(ctx, d, file, progress, &result)
	}
	if errors.Is(err, engine.ErrUnavailable) && ctx.Err() == nil {
		// One short text tells a model that is down from one that refuses this file.
		if _, probe := r.scope.Embed(ctx, embed.Passage, "-"); errors.Is(probe, engine.ErrUnavailable) {
			err = fault.New(errModelDown, "%w", err)
		}
	}
	return outcome(result, err)
}

func (r *run) store(ctx context.Context, d Document, file format.File, progress *fileMeter, result *Result) error {
	content := file.Data
	file.Data = progress.track(content)
	in, err := format.Open(ctx, file, r.reading())
	if err != nil {
		return err
	}
	if file.Size > r.MaxFileSize { // after Open, so that a film is skipped and not failed
		return r.tooLarge()
	}
	head := engine.Document{ID: d.ID, URL: d.URL}
	if head.Digest, err = r.digest(d, in, io.NewSectionReader(content, 0, file.Size)); err != nil {
		return err
	}
	old, err := r.scope.Document(ctx, d.ID)
	isNew := errors.Is(err, engine.ErrNotFound)
	switch {
	case isNew:
		result.Status = Added
	case err != nil:
		return err
	case old.Digest == head.Digest:
		if result.Status, result.Chunks = Unchanged, old.Chunks; r.DryRun == nil {
			return nil
		}
	default:
		result.Status = Updated
	}
	// Files are read several at once, as far as their memory allows.
	memory := in.Memory()
	if err := r.memory.Acquire(ctx, memory); err != nil {
		return err
	}
	defer r.memory.Release(memory)
	if err := r.loadWindow(ctx); err != nil {
		return err
	}
	if in.MayBeLarge() {
		file.Data = content
		if err := r.weigh(ctx, file); err != nil {
			return err
		}
	}
	read := func(emit func(engine.Entry) error) error {
		result.Chunks = 0
		err := r.read(ctx, in, result, func(e engine.Entry) error {
			result.Chunks++
			progress.chunk(e.Text)
			return emit(e)
		})
		if err == nil && result.Chunks == 0 && isNew {
			return doc.Skip("no text") // but a document that was emptied loses its chunks
		}
		return err
	}
	if r.DryRun != nil {
		return read(func(e engine.Entry) error {
			r.talk.Lock()
			defer r.talk.Unlock()
			r.DryRun(d.ID, e)
			return ctx.Err()
		})
	}
	return r.commit(ctx, head, read, result)
}

func (r *run) commit(ctx context.Context, head engine.Document, read func(func(engine.Entry) error) error, result *Result) error {
	var readErr error // kept here, since the store's copy of it may have crossed processes
	stored, err := r.scope.PutDocument(ctx, head, func(yield func(engine.Entry, error) bool) {
		stopped := false
		err := read(func(e engine.Entry) error {
			if stopped = stopped || !yield(e, nil); stopped {
				return errStopped
			}
			return nil
		})
		if err != nil && !stopped {
			readErr = err
			yield(engine.Entry{}, err)
		}
	})
	if err == nil {
		result.Status, result.Chunks, result.Embedded = Status(stored.Status), stored.Chunks, stored.Embedded
	}
	return cmp.Or(readErr, err)
}

// loadWindow learns the model's window. The model is not loaded until a file has changed.
func (r *run) loadWindow(ctx context.Context) error {
	r.modelOnce.Do(func() {
		var model embed.Model
		model, r.modelErr = r.scope.Model(ctx)
		r.window = model.Window
	})
	if r.modelErr != nil {
		return fault.New(errModelDown, "%w", r.modelErr)
	}
	return nil
}

// read cuts a document into the entries that are stored.
func (r *run) read(ctx context.Context, in *format.Input, result *Result, emit func(engine.Entry) error) error {
	w := r.newWriter()
	count := func(texts []string) ([]int, error) { return r.scope.CountTokens(ctx, texts...) }
	weight := &footprint{limit: r.MaxIndexed}
	err := r.cut(in, w, count, func(e engine.Entry) error {
		if in.MayHoldScans() { // weigh has not seen those
			if err := weight.add(e); err != nil {
				return err
			}
		}
		return emit(e)
	})
	result.Warnings, result.Notes = w.Warnings, w.Notes
	return err
}

func (r *run) newWriter() *doc.Writer {
	return &doc.Writer{Style: cell.Style{Order: dateOrders[r.DateOrder], Decimal: cell.Mark(r.Decimal)}, NoHeader: r.NoHeader, Now: time.Now()}
}

func (r *run) cut(in *format.Input, w *doc.Writer, countTokens func([]string) ([]int, error), emit func(engine.Entry) error) error {
	chunker := chunk.Chunker{
		Window: r.window, Target: r.ChunkTokens, Count: countTokens,
		Emit: func(b doc.Block) error { return emit(r.entry(w, b)) },
	}
	w.Emit = chunker.Add
	if err := in.Read(w); err != nil {
		return err
	}
	return chunker.Close()
}

func (r *run) entry(w *doc.Writer, b doc.Block) engine.Entry {
	e := engine.Entry{
		Text: b.Text, Kind: engine.KindChunk, At: b.At, Source: r.Source, Speaker: b.Speaker, Session: b.Session,
		Tags: slices.Concat(r.Tags, w.Tags, b.Tags), Place: engine.Place(b.Place),
	}
	if b.Shape == doc.Message {
		e.Kind = engine.KindMessage
	}
	if n := len(w.Meta) + len(b.Meta) + len(r.Meta); n > 0 {
		e.Meta = make(map[string]engine.Value, n)
	}
	for _, f := range slices.Concat(w.Meta, b.Meta) {
		switch f.Type {
		case record.NumberField:
			e.Meta[f.Key] = engine.Number(f.Number)
		case record.BoolField:
			e.Meta[f.Key] = engine.Bool(f.Text == "true")
		default:
			e.Meta[f.Key] = engine.String(f.Text)
		}
	}
	maps.Copy(e.Meta, r.Meta)
	return e
}

// digest covers the content and all else that shapes its chunks. It leaves out the
// model's window, to spare loading the model: the engine finds long chunks anyway.
func (r *run) digest(d Document, in *format.Input, content io.Reader) (string, error) {
	h := sha256.New()
	tags := slices.Sorted(slices.Values(r.Tags))
	meta := map[string]engine.Value{}
	maps.Copy(meta, r.Meta)
	err := json.NewEncoder(h).Encode([]any{
		readerVersion, d.URL, in.Name, in.Format, r.Source, tags, meta, r.Encoding, r.DateOrder, r.Decimal, r.NoHeader, r.ChunkTokens,
		r.OCR && in.MayHoldScans(), r.OCRLanguages,
	})
	if err == nil {
		_, err = io.Copy(h, content)
	}
	return hex.EncodeToString(h.Sum(nil)), err
}

func shortHash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:10])
}
