package engine

import (
	"bufio"
	"context"
	"encoding/json"
	"io"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/span"
	"github.com/memstone/memstone/internal/store"
)

// portable is a record with its vectors.
type portable struct {
	Record  *record.Record
	Status  record.Status
	Windows [][]float32
}

// Export writes root and the scopes below it, or every scope if root is empty, as JSON
// Lines: records of every kind with their history, links and vectors. Each scope is cut
// at the moment that its export starts. Expired memories are left out.
func (e *Engine) Export(ctx context.Context, w io.Writer, root string) error {
	scopes, err := e.Scopes(ctx, root)
	if err != nil {
		return err
	}
	space, err := spaceOp.whole(ctx, e, nil)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(w)
	out := json.NewEncoder(buffered)
	out.SetEscapeHTML(false)
	err = out.Encode(exportLine{Version: exportVersion, Model: &space.Model, Custom: space.Custom})
	for i := 0; i < len(scopes) && err == nil; i++ {
		err = e.exportScope(ctx, out, scopes[i], space.Generation)
	}
	if err != nil {
		return err
	}
	return buffered.Flush()
}

func (e *Engine) exportScope(ctx context.Context, out *json.Encoder, s ScopeInfo, generation uint32) error {
	if s.Retention > 0 {
		if err := out.Encode(exportLine{RetainScope: s.Path, RetainFor: span.Format(s.Retention)}); err != nil {
			return err
		}
	}
	for cursor := (exportCursor{Generation: generation}); !cursor.Done; {
		page, err := exportOp.call(ctx, e, caller{Scope: s.Path}, cursor)
		for i := 0; i < len(page.Records) && err == nil; i++ {
			err = out.Encode(page.Records[i].line())
		}
		if cursor = page.Next; err != nil {
			return err
		}
	}
	return nil
}

type exportCursor struct {
	Generation uint32
	After, Cut uint64
	Done       bool
}

type exportPage struct {
	Records []portable
	Next    exportCursor
}

var exportOp = newOp("export", func(c *core, ctx context.Context, who caller, at exportCursor) (page exportPage, err error) {
	err = c.read(ctx, who, func(v view) error {
		if v.Settings().Space.Generation != at.Generation {
			return fault.New(ErrChanged, "the store moved to another model during the export; export again")
		}
		if at.After == 0 {
			at.Cut = v.Head().Seq
		}
		f := &store.Filter{Moment: v.moment, Validity: store.Any, Forbid: record.Staged}
		records, err := v.Scan(f, store.Page{Scope: who.Scope, Seq: at.After, Limit: pageSize})
		at.Done = len(records) < pageSize
		for i := 0; i < len(records) && err == nil; i++ {
			r := records[i]
			if at.After = r.Seq; r.Seq > at.Cut || r.Status(v.moment) == record.IsExpired {
				continue
			}
			if err = v.cutLinks(r, at.Cut); err == nil {
				p := portable{Record: r, Status: r.Status(v.moment)}
				p.Windows, err = v.Vectors(r.ID, at.Generation)
				page.Records = append(page.Records, p)
			}
		}
		return err
	})
	page.Next = at
	return page, err
})

// cutLinks keeps r from pointing at a successor that the export leaves out.
func (v view) cutLinks(r *record.Record, cut uint64) error {
	if r.SupersededBy.IsZero() {
		return nil
	}
	next, err := one(v, r.SupersededBy)
	switch {
	case next == nil:
	case next.Seq > cut:
		r.Until, r.SupersededBy = record.Never, record.ID{}
	case next.Status(v.moment) == record.IsExpired:
		r.SupersededBy = record.ID{}
	}
	return err
}
