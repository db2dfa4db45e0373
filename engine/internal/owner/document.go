package owner

import (
	"context"
	"encoding/json"

	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// stage stores those passages that the scope does not hold yet. Text that any of its
// documents holds already is not embedded again.
func (o *Owner) stage(ctx context.Context, who wire.Caller, req wire.StageRequest) (wire.StageReply, error) {
	var reply wire.StageReply
	var fresh []wire.Draft
	var lacking []int
	err := o.view(ctx, who.Alone(), func(v rules.View) error {
		if model := req.Embedding.Model; model.Name != "" {
			if err := embedding.CheckModel(v.Settings().Space.Model, model); err != nil {
				return err
			}
		}
		for i, d := range req.Drafts {
			id, err := v.StoredPassage(d)
			if err != nil {
				return err
			}
			if !id.IsZero() {
				reply.IDs = append(reply.IDs, id)
				continue
			}
			if d.Windows == nil && !d.Record.Is(record.Unindexed) {
				d.Windows, err = v.StoredVectors(d)
				if err != nil {
					return err
				}
				if d.Windows == nil {
					lacking = append(lacking, i)
				}
			}
			reply.IDs = append(reply.IDs, d.Record.ID)
			fresh = append(fresh, d)
		}
		return nil
	})
	if err != nil || len(fresh) == 0 {
		return reply, err
	}
	if len(lacking) > 0 && !req.Embedding.ByOwner {
		return wire.StageReply{Lacking: lacking}, nil
	}

	made, err := o.embedDrafts(ctx, req.Embedding, fresh)
	if err != nil || made.Declined {
		return wire.StageReply{Embeds: made.Embeds}, err
	}
	if made.model.Name != embedding.NoModel {
		reply.Embedded = len(lacking)
	}
	return reply, o.commitStaged(ctx, who, made, fresh)
}

func (o *Owner) commitStaged(ctx context.Context, who wire.Caller, made embedded, drafts []wire.Draft) error {
	if err := limit.First(made.errs...); err != nil {
		return err
	}
	if _, err := o.bind(ctx, made.model); err != nil {
		return err
	}
	_, err := once(ctx, o, who, 0, func(t *rules.Txn) (wire.None, error) {
		for _, d := range drafts {
			t.Stage(d)
		}
		return wire.None{}, embedding.CheckModel(t.Settings().Space.Model, made.model)
	})
	// The switch that follows waits for the disk. That covers this commit too, unless the
	// request came from another process, whose switch may go to another owner.
	if err != nil || who.Request == "" {
		return err
	}
	return o.sync(ctx)
}

func (o *Owner) switchDocument(ctx context.Context, who wire.Caller, req wire.SwitchRequest) (wire.SwitchReply, error) {
	passages := rules.PassagesOf(req.Passages)
	drawnOn, err := o.drawnOn(ctx, who.Alone(), req.Document, passages)
	if err != nil {
		return wire.SwitchReply{}, err
	}
	return durably(ctx, o, who, func(t *rules.Txn) (wire.SwitchReply, error) {
		switched, err := t.Switch(req.Document, passages, drawnOn)
		if err != nil {
			return wire.SwitchReply{}, err
		}
		head := wire.Head{URL: req.URL, Digest: req.Digest, Chunks: len(req.Passages)}
		head.Former = append(formerPassages(switched.Head), switched.Former...)
		payload, err := json.Marshal(head)
		if err != nil {
			return wire.SwitchReply{}, err
		}
		return wire.SwitchReply{Status: t.PutHead(req.Document, switched.Head, payload)}, nil
	})
}

// formerPassages returns the ids that a document's head keeps for erasure's sake.
func formerPassages(head *record.Record) []record.ID {
	var payload wire.Head
	if head != nil {
		_ = json.Unmarshal(head.Payload, &payload) // listing the documents reports a malformed head
	}
	return payload.Former
}

// drawnOn returns the passages that a switch will replace and that a record of any
// scope was drawn from.
func (o *Owner) drawnOn(ctx context.Context, who wire.Caller, document string, kept rules.Passages) (map[record.ID]bool, error) {
	heads, err := read(ctx, o, who, func(v rules.View) ([]*record.Record, error) {
		return v.Labelled(who.Scope, record.ByKey(record.Document, document))
	})
	if err != nil || len(heads) == 0 {
		return nil, err
	}
	var outgoing []record.ID
	listing := anyStatus(store.Filter{Document: document, Forbid: record.Staged})
	err = o.scan(ctx, who, listing, func(_ rules.View, records []*record.Record) error {
		for _, r := range records {
			if !kept.Has(r.ID) {
				outgoing = append(outgoing, r.ID)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	derived, err := o.backend.Derived(ctx, outgoing)
	if err != nil {
		return nil, err
	}
	var origins []record.ID
	for scope, ids := range derived {
		records, err := read(ctx, o, who.In(scope), func(v rules.View) ([]*record.Record, error) { return v.Get(ids...) })
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			if r != nil {
				origins = append(origins, r.From()...)
			}
		}
	}
	return record.Set(origins), nil
}
