package engine

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/memstone/memstone/embed"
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
func (e *Engine) Import(ctx context.Context, r io.Reader) (ImportResult, error) {
	im := &importer{engine: e}
	for line, err := range lines.Read(r) {
		if err == nil {
			err = im.read(ctx, line)
		}
		if err != nil {
			return im.result, err
		}
	}
	if im.from == nil {
		return im.result, fault.Invalid("the export is empty")
	}
	return im.result, im.flush(ctx)
}

type importer struct {
	engine *Engine
	from   *embed.Model // of the export's vectors
	result ImportResult

	// The lines that are waiting, all of one scope.
	drafts  []draft
	numbers []int
	bytes   int
}

func (im *importer) fail(err error) {
	if im.result.Failed++; len(im.result.Errors) < maxImportErrors {
		im.result.Errors = append(im.result.Errors, err.Error())
	}
}

func (im *importer) read(ctx context.Context, line lines.Line) error {
	var l exportLine
	err := lines.Decode(line, &l)
	switch {
	case l.Version > exportVersion:
		return fault.New(ErrVersion, "the export has format %d and this memstone reads format %d; upgrade memstone", l.Version, exportVersion)
	case err == nil && l.Version > 0 && l.Model != nil:
		return cmp.Or(im.flush(ctx), im.begin(ctx, l))
	case im.from == nil:
		return fault.Invalid("this is not a memstone export: line %d is not its header; for plain JSON Lines use `memstone remember --batch`", line.Number)
	case err != nil:
		im.fail(err)
	case l.RetainScope != "":
		if err := im.retain(ctx, l); err != nil {
			im.fail(fmt.Errorf("line %d: %w", line.Number, err))
		}
	default:
		return im.add(ctx, line, l)
	}
	return nil
}

func (im *importer) begin(ctx context.Context, header exportLine) error {
	im.from = header.Model
	if err := cmp.Or(checkName("the export's model", im.from.Name, maxName), checkCount("dimensions", im.from.Width, maxWidth)); err != nil {
		return err
	}
	space, err := spaceOp.whole(ctx, im.engine, nil)
	if err != nil || space.Bound || im.engine.chosen() != nil {
		return err
	}
	// A file does not get to say where text is sent: only the user gives a base URL.
	adopted := &store.Space{Model: *header.Model, Custom: header.Custom}
	if strings.HasPrefix(adopted.Model.Name, openAIPrefix) && checkBaseURL(givenBaseURL(im.engine.options.BaseURL)) == nil {
		adopted.BaseURL = givenBaseURL(im.engine.options.BaseURL)
	}
	_, err = spaceOp.whole(ctx, im.engine, adopted)
	return err
}

// retain gives an export's retention period only to a scope that is new, so that an import
// cannot expire memories that were here before.
func (im *importer) retain(ctx context.Context, l exportLine) error {
	period, err := span.Duration(l.RetainFor)
	s, scopeErr := im.engine.Scope(l.RetainScope)
	if err = cmp.Or(err, scopeErr); err != nil {
		return err
	}
	if counts, err := s.Count(ctx, Filter{}); err != nil || counts.Total > 0 {
		return err
	}
	return s.SetRetention(ctx, period)
}

func (im *importer) add(ctx context.Context, line lines.Line, l exportLine) error {
	d, err := l.draft()
	if err != nil {
		im.fail(fmt.Errorf("line %d: %w", line.Number, err))
		return nil
	}
	if len(im.drafts) > 0 && (im.drafts[0].Record.Scope != d.Record.Scope || len(im.drafts) == pageSize || im.bytes > maxPayload) {
		if err := im.flush(ctx); err != nil {
			return err
		}
	}
	im.drafts, im.numbers, im.bytes = append(im.drafts, d), append(im.numbers, line.Number), im.bytes+line.Len()
	return nil
}

// flush asks which of the waiting records are new, embeds those if need be, and writes them.
func (im *importer) flush(ctx context.Context) error {
	drafts, numbers := im.drafts, im.numbers
	if im.drafts, im.numbers, im.bytes = nil, nil, 0; len(drafts) == 0 {
		return nil
	}
	who := caller{Scope: drafts[0].Record.Scope}
	v, err := im.engine.vectorizer(ctx)
	if err != nil {
		return err
	}
	same, bare := sameModel(v.space.Model, *im.from), make([]draft, len(drafts))
	for i, d := range drafts {
		bare[i].Record = d.Record
	}
	verdicts, err := importOp.call(ctx, im.engine, who, rememberRequest{Drafts: bare, DryRun: true})
	if err != nil {
		return err
	}
	drafts, numbers = im.tally(drafts, numbers, verdicts)
	if same {
		learn(&v.space.Model, *im.from)
	}
	embedded := 0
	for i := range drafts {
		if !same {
			drafts[i].Windows = nil
		}
		if drafts[i].Windows == nil && !v.none() && !drafts[i].Record.Is(record.Unindexed) {
			embedded++
		}
	}
	errs := make([]error, len(drafts))
	model := v.fill(ctx, drafts, errs)
	verdicts = make([]imported, len(drafts))
	for i, err := range errs {
		if verdicts[i].Err = fault.Pack(err); err != nil && fault.Code(err) != "invalid" {
			return err // the model is failing, not the line
		}
	}
	if drafts, numbers = im.tally(drafts, numbers, verdicts); len(drafts) == 0 {
		return nil
	}
	if verdicts, err = importOp.call(ctx, im.engine, who, rememberRequest{Model: model, Drafts: drafts}); err != nil {
		return err
	}
	drafts, _ = im.tally(drafts, numbers, verdicts)
	im.result.Imported, im.result.Embedded = im.result.Imported+len(drafts), im.result.Embedded+embedded
	return nil
}

// tally counts the drafts that are skipped or refused, and returns the others.
func (im *importer) tally(drafts []draft, numbers []int, verdicts []imported) (kept []draft, keptNumbers []int) {
	for i, v := range verdicts {
		switch {
		case v.Err != nil:
			im.fail(fmt.Errorf("line %d: %w", numbers[i], v.Err.Unpack()))
		case v.Skipped:
			im.result.Skipped++
		default:
			kept, keptNumbers = append(kept, drafts[i]), append(keptNumbers, numbers[i])
		}
	}
	return kept, keptNumbers
}

type imported struct {
	Skipped bool        `json:",omitempty"`
	Err     *fault.Wire `json:",omitempty"`
}

var importOp = newOp("import", func(c *core, ctx context.Context, who caller, req rememberRequest) ([]imported, error) {
	ids := make([]record.ID, len(req.Drafts))
	for i, d := range req.Drafts {
		ids[i] = d.Record.ID
	}
	held, err := c.backend.Locate(ctx, ids)
	if err == nil && !req.DryRun {
		_, err = c.bind(ctx, req.Model)
	}
	if err != nil {
		return nil, err
	}
	elsewhere := map[record.ID]bool{}
	for scope, ids := range held {
		for _, id := range ids {
			elsewhere[id] = scope != who.Scope
		}
	}
	return durably(ctx, c, who, func(t *txn) ([]imported, error) { return t.adopt(req, elsewhere) })
})

func (t *txn) adopt(req rememberRequest, elsewhere map[record.ID]bool) ([]imported, error) {
	verdicts := make([]imported, len(req.Drafts))
	for i, d := range req.Drafts {
		old, err := t.get(d.Record.ID)
		switch {
		case err != nil:
			return nil, err
		case elsewhere[d.Record.ID]:
			verdicts[i].Err = fault.Pack(fault.Invalid("the id %s is in use in another scope", d.Record.ID))
		case old != nil && !identical(old, d.Record):
			verdicts[i].Err = fault.Pack(fault.Invalid("the store holds %s with other content; erase it first to replace it", old.ID))
		case old != nil:
			verdicts[i].Skipped = true
		case !req.DryRun:
			if err := checkModel(t.Settings().Space.Model, req.Model); err != nil {
				return nil, err
			}
			t.insert(new(*d.Record), d.Windows)
		}
	}
	return verdicts, nil
}

func identical(stored, given *record.Record) bool {
	same := *stored
	same.Seq, same.Version = given.Seq, given.Version
	return bytes.Equal(record.Encode(&same), record.Encode(given))
}
