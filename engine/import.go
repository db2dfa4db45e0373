package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/lines"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/span"
	"github.com/memstone/memstone/internal/store"
)

// ImportResult counts what an Import did.
type ImportResult struct {
	Imported int `json:"imported"`
	Skipped  int `json:"skipped"`  // already there, and identical
	Embedded int `json:"embedded"` // of those imported, the ones that needed new vectors
	Failed   int `json:"failed"`
	// Errors names the first of the lines that failed.
	Errors []string `json:"errors,omitempty"`
}

const maxImportErrors = 100

// Import reads what Export wrote, keeping scopes, ids, times and links. It never judges,
// and embeds again only if the export's model is not the store's; a store that has never
// been written takes the export's model, unless Options named one.
//
// A line that is malformed, or whose id the store holds with other content or in another
// scope, fails alone and is counted in the result. The error is for failures of the whole.
// An export that has lost its end or some of its lines is ErrInvalid, after all that it
// does hold has been imported.
func (e *Engine) Import(ctx context.Context, r io.Reader) (ImportResult, error) {
	im := &importer{engine: e}
	for line, err := range lines.Read(r) {
		if err != nil {
			return im.result, errors.Join(err, im.flush(ctx))
		}
		if err := im.read(ctx, line); err != nil {
			return im.result, err
		}
	}
	if im.model == nil {
		return im.result, fault.Invalid("the export is empty")
	}
	if err := im.flush(ctx); err != nil {
		return im.result, err
	}
	im.checkEnded()
	return im.result, im.incomplete
}

// importer reads one export, or several that were joined end to end.
type importer struct {
	engine *Engine
	result ImportResult

	model      *embed.Model // of the export's vectors; nil before its header
	awaitsEnd  bool
	memories   int   // lines since the header that were meant to hold one
	incomplete error // why an export is known to have lost lines

	waiting []numbered // all of one scope
	bytes   int
}

// numbered is a draft with the number of its line.
type numbered struct {
	wire.Draft
	line int
}

func (im *importer) fail(err error) {
	im.result.Failed++
	if len(im.result.Errors) < maxImportErrors {
		im.result.Errors = append(im.result.Errors, err.Error())
	}
}

func (im *importer) failLine(number int, err error) { im.fail(fmt.Errorf("line %d: %w", number, err)) }

func (im *importer) read(ctx context.Context, line lines.Line) error {
	var l exportLine
	err := lines.Decode(line, &l)
	switch {
	case l.Version > exportVersion:
		return fault.New(ErrVersion, "the export has format %d and this memstone reads format %d; upgrade memstone", l.Version, exportVersion)
	case err == nil && l.Version > 0 && l.Model != nil:
		return im.begin(ctx, l)
	case im.model == nil:
		return fault.Advise(fault.Invalid("this is not a memstone export: line %d is not its header", line.Number), fault.RememberBatch)
	case err != nil:
		im.memories++
		im.fail(err)
	case l.End != nil:
		im.end(*l.End)
	case l.RetainScope != "":
		if err := im.retain(ctx, l); err != nil {
			im.failLine(line.Number, err)
		}
	default:
		im.memories++
		return im.add(ctx, line, l)
	}
	return nil
}

func (im *importer) begin(ctx context.Context, header exportLine) error {
	if err := im.flush(ctx); err != nil {
		return err
	}
	im.checkEnded()
	im.model = header.Model
	im.awaitsEnd = header.Version >= endMarkedFrom
	im.memories = 0
	err := limit.First(
		limit.CheckName("the export's model", im.model.Name, limit.Name),
		limit.CheckCount("dimensions", im.model.Width, limit.Width),
	)
	if err != nil {
		return err
	}
	space, err := im.engine.askSpace(ctx, nil)
	if err != nil {
		return err
	}
	if _, chosen := im.engine.known(); space.Bound || chosen != nil {
		return nil
	}
	// A file does not get to say where text is sent: only the user gives a base URL.
	adopted := &store.Space{Model: *header.Model, Custom: header.Custom}
	baseURL := givenBaseURL(im.engine.options.BaseURL)
	if strings.HasPrefix(adopted.Model.Name, embedding.OpenAIPrefix) && checkBaseURL(baseURL) == nil {
		adopted.BaseURL = baseURL
	}
	_, err = im.engine.askSpace(ctx, adopted)
	return err
}

func (im *importer) end(mark exportEnd) {
	im.awaitsEnd = false
	if im.memories < mark.Memories {
		im.incomplete = fault.Invalid("the export is incomplete: it holds %d of the %d memories that were exported, and only those were read", im.memories, mark.Memories)
	}
}

func (im *importer) checkEnded() {
	if im.awaitsEnd {
		im.incomplete = fault.Invalid("the export is cut short: its end mark is missing after %d memories, and only those were read", im.memories)
	}
}

// retain gives an export's retention period only to a scope that is new, so that an import
// cannot expire memories that were here before.
func (im *importer) retain(ctx context.Context, l exportLine) error {
	period, err := span.Duration(l.RetainFor)
	if err != nil {
		return err
	}
	s, err := im.engine.Scope(l.RetainScope)
	if err != nil {
		return err
	}
	counts, err := s.Count(ctx, Filter{})
	if err != nil || counts.Total > 0 {
		return err
	}
	return s.SetRetention(ctx, period)
}

func (im *importer) add(ctx context.Context, line lines.Line, l exportLine) error {
	d, err := l.draft()
	if err != nil {
		im.failLine(line.Number, err)
		return nil
	}
	otherScope := len(im.waiting) > 0 && im.waiting[0].Record.Scope != d.Record.Scope
	if otherScope || len(im.waiting) == wire.PageSize || im.bytes > limit.Payload {
		if err := im.flush(ctx); err != nil {
			return err
		}
	}
	im.waiting = append(im.waiting, numbered{d, line.Number})
	im.bytes += line.Len()
	return nil
}

// flush asks which of the waiting records are new, embeds those if need be, and writes them.
func (im *importer) flush(ctx context.Context) error {
	waiting := im.waiting
	im.waiting = nil
	im.bytes = 0
	fresh, err := im.send(ctx, waiting, wire.ImportRequest{DryRun: true})
	if err != nil || len(fresh) == 0 {
		return err
	}
	ready, model, err := im.embed(ctx, fresh)
	if err != nil {
		return err
	}
	stored, err := im.send(ctx, ready, wire.ImportRequest{Model: model})
	im.result.Imported += len(stored)
	return err
}

// send counts the records that the owner skips or refuses, and returns the others.
func (im *importer) send(ctx context.Context, batch []numbered, req wire.ImportRequest) ([]numbered, error) {
	if len(batch) == 0 {
		return nil, nil
	}
	for _, n := range batch {
		if req.DryRun {
			n.Windows = nil
		}
		req.Drafts = append(req.Drafts, n.Draft)
	}
	outcomes, err := callAs(ctx, im.engine, wire.Caller{Scope: batch[0].Record.Scope}, wire.Import, req)
	if err != nil {
		return nil, err
	}
	var fresh []numbered
	for i, outcome := range outcomes {
		switch {
		case outcome.Err != nil:
			im.failLine(batch[i].line, outcome.Err.Unpack())
		case outcome.Skipped:
			im.result.Skipped++
		default:
			fresh = append(fresh, batch[i])
		}
	}
	return fresh, nil
}

// embed returns the records that have vectors of the store's model, and that model.
func (im *importer) embed(ctx context.Context, batch []numbered) ([]numbered, embed.Model, error) {
	source, err := im.engine.source(ctx)
	if err != nil {
		return nil, embed.Model{}, err
	}
	sameModel := embedding.Same(source.Model, *im.model)
	if sameModel {
		embedding.Learn(&source.Model, *im.model)
	}
	drafts := make([]wire.Draft, len(batch))
	for i, n := range batch {
		drafts[i] = n.Draft
		if !sameModel {
			drafts[i].Windows = nil
		}
	}
	model, errs := source.Fill(ctx, drafts)

	var ready []numbered
	embedded := 0
	for i, n := range batch {
		if errors.Is(errs[i], ErrInvalid) {
			im.failLine(n.line, errs[i])
			continue
		}
		if errs[i] != nil {
			return nil, model, errs[i] // the model is failing, not the line
		}
		carried := sameModel && n.Windows != nil
		if !carried && !source.None() && !n.Record.Is(record.Unindexed) {
			embedded++
		}
		ready = append(ready, numbered{drafts[i], n.line})
	}
	im.result.Embedded += embedded
	return ready, model, nil
}
