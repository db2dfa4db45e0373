package owner

import (
	"context"

	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Export and import, a page of whole records at a time.

func (o *Owner) export(ctx context.Context, who wire.Caller, at wire.Cursor) (wire.ExportPage, error) {
	listing := anyStatus(store.Filter{Forbid: record.Staged})
	listing.Page = store.Page{Scope: who.Scope, Seq: at.After, Limit: wire.PageSize, Bytes: wire.PageBytes}
	return read(ctx, o, who, func(v rules.View) (wire.ExportPage, error) {
		page := wire.ExportPage{Next: at}
		if v.Settings().Space.Generation != at.Generation {
			return page, fault.New(fault.ErrChanged, "the store moved to another model during the export; export again")
		}
		if err := v.Whole(); err != nil {
			return page, err
		}
		if at.After == 0 {
			page.Next.Cut = v.Head().Seq
		}
		records, err := pageOf(v, listing)
		if err != nil {
			return page, err
		}
		page.Next.Done = !listing.Page.Full(len(records), record.SizeOf(records))
		vectorBytes := 0
		for _, r := range records {
			if vectorBytes >= wire.PageBytes {
				page.Next.Done = false
				break
			}
			page.Next.After = r.Seq
			status := r.Status(v.Moment)
			if r.Seq > page.Next.Cut || status == record.IsExpired {
				continue
			}
			if err := cutLinks(v, r, page.Next.Cut); err != nil {
				return page, err
			}
			windows, err := v.Vectors(r.ID, at.Generation)
			if err != nil {
				return page, err
			}
			for _, window := range windows {
				vectorBytes += 4 * len(window)
			}
			page.Records = append(page.Records, wire.Exported{Found: wire.Found{Record: r, Status: r.Status(v.Moment)}, Windows: windows})
		}
		return page, nil
	})
}

// cutLinks keeps r from pointing at a successor that the export leaves out. One that was
// written after the cut has not replaced anything yet, and one that has expired has.
func cutLinks(v rules.View, r *record.Record, cut uint64) error {
	next, err := v.One(r.SupersededBy)
	if err != nil {
		return err
	}
	switch {
	case next == nil:
	case next.Seq > cut:
		r.Until = record.Never
		r.SupersededBy = record.ID{}
	case next.Status(v.Moment) == record.IsExpired:
		r.SupersededBy = record.ID{}
	}

	var outdated []record.Outdated
	for _, claim := range r.Outdated {
		by, err := v.One(claim.By)
		if err != nil {
			return err
		}
		if by != nil && by.Seq > cut {
			continue
		}
		if by == nil || by.Status(v.Moment) == record.IsExpired {
			claim.By = record.ID{}
		}
		outdated = append(outdated, claim)
	}
	r.Outdated = outdated
	return nil
}

func (o *Owner) importRecords(ctx context.Context, who wire.Caller, req wire.ImportRequest) ([]wire.Imported, error) {
	elsewhere, err := o.heldElsewhere(ctx, who.Scope, req.Drafts)
	if err != nil {
		return nil, err
	}
	if !req.DryRun {
		if _, err := o.bind(ctx, req.Model); err != nil {
			return nil, err
		}
	}
	return durably(ctx, o, who, func(t *rules.Txn) ([]wire.Imported, error) {
		if req.DryRun {
			defer t.Discard()
		} else if err := embedding.CheckModel(t.Settings().Space.Model, req.Model); err != nil {
			return nil, err
		}
		outcomes := make([]wire.Imported, len(req.Drafts))
		for i, d := range req.Drafts {
			if elsewhere[d.Record.ID] {
				outcomes[i].Err = fault.Pack(fault.Invalid("the id %s is in use in another scope", d.Record.ID))
				continue
			}
			outcome, err := t.Import(d)
			if err != nil {
				return nil, err
			}
			outcomes[i] = outcome
		}
		return outcomes, nil
	})
}

// heldElsewhere returns the drafts' ids that another scope holds.
func (o *Owner) heldElsewhere(ctx context.Context, scope string, drafts []wire.Draft) (map[record.ID]bool, error) {
	ids := make([]record.ID, len(drafts))
	for i, d := range drafts {
		ids[i] = d.Record.ID
	}
	held, err := o.backend.Locate(ctx, ids)
	if err != nil {
		return nil, err
	}
	var others []record.ID
	for holder, ids := range held {
		if holder != scope {
			others = append(others, ids...)
		}
	}
	return record.Set(others), nil
}
