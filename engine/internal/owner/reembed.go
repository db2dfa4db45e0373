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

// A move to another model keeps the new vectors beside the old, under a generation of
// their own. The caller embeds, since it may be the only one who can.

var errMoveReplaced = fault.New(fault.ErrChanged, "another reembed has replaced this one")

// lackingPage is how many records one request looks at for missing vectors.
const lackingPage = 256

// beginMove returns the target with its generation.
func (o *Owner) beginMove(ctx context.Context, _ wire.Caller, target store.Space) (store.Space, error) {
	// A move to some other model is dropped first, with its vectors.
	err := o.backend.UpdateSettings(ctx, func(s *store.Settings) error {
		if s.Next != nil && !embedding.Same(s.Next.Model, target.Model) {
			s.Next = nil
		}
		return nil
	})
	if err != nil {
		return target, err
	}
	err = o.backend.UpdateSettings(ctx, func(s *store.Settings) error {
		switch {
		case embedding.Same(s.Space.Model, target.Model):
			embedding.Learn(&s.Space.Model, target.Model)
			target = s.Space
		case s.Next != nil:
			target = *s.Next
		default:
			s.Generations++
			if s.Generations%2 == s.Space.Generation%2 {
				s.Generations++ // backends tell the two live generations apart by parity
			}
			target.Generation = s.Generations
			target.Bound = true
			s.Next = new(target)
		}
		return nil
	})
	return target, err
}

func (o *Owner) finishMove(ctx context.Context, _ wire.Caller, generation uint32) (wire.None, error) {
	return wire.None{}, o.backend.UpdateSettings(ctx, func(s *store.Settings) error {
		if !liveGeneration(s, generation) {
			return errMoveReplaced
		}
		if s.Space.Generation != generation {
			s.Space = *s.Next
			s.Next = nil
		}
		return nil
	})
}

func liveGeneration(s *store.Settings, generation uint32) bool {
	return s.Space.Generation == generation || s.Next != nil && s.Next.Generation == generation
}

func (o *Owner) lacking(ctx context.Context, who wire.Caller, at wire.Cursor) (wire.LackingPage, error) {
	listing := anyStatus(store.Filter{})
	listing.Page = store.Page{Scope: who.Scope, Seq: at.After, Limit: lackingPage}
	return read(ctx, o, who, func(v rules.View) (wire.LackingPage, error) {
		records, err := pageOf(v, listing)
		if err != nil {
			return wire.LackingPage{}, err
		}
		page := wire.LackingPage{Seen: len(records), Next: at}
		page.Next.Done = len(records) < lackingPage
		for _, r := range records {
			page.Next.After = r.Seq
			if r.Is(record.Unindexed) || r.Status(v.Moment) == record.IsExpired {
				continue
			}
			windows, err := v.Vectors(r.ID, at.Generation)
			if err != nil {
				return page, err
			}
			if len(windows) == 0 {
				page.Records = append(page.Records, unembedded(r))
			}
		}
		return page, nil
	})
}

func unembedded(r *record.Record) wire.Unembedded {
	return wire.Unembedded{Scope: r.Scope, ID: r.ID, Text: r.Searchable()}
}

func (o *Owner) supply(ctx context.Context, who wire.Caller, supplied []store.Vectors) (wire.None, error) {
	return o.commit(ctx, who, func(t *rules.Txn) error {
		for _, vectors := range supplied {
			if !liveGeneration(t.Settings(), vectors.Generation) {
				return errMoveReplaced
			}
			r, err := t.Record(vectors.ID)
			if err != nil {
				return err
			}
			if r != nil { // it may have been erased while it was being embedded
				t.SetVectors(vectors)
			}
		}
		return nil
	})
}
