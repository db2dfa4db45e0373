package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// The owner's half of PutDocument.

// recognised is what the scope already has of a passage: the very record, or only
// the vectors of its text.
type recognised struct {
	ID      record.ID
	Windows [][]float32
}

var recogniseOp = newOp("recognise", func(c *core, ctx context.Context, who caller, req rememberRequest) ([]recognised, error) {
	known := make([]recognised, len(req.Drafts))
	err := c.read(ctx, who.in(who.Scope), func(v view) (err error) {
		err = checkModel(v.Settings().Space.Model, req.Model)
		for i := 0; i < len(known) && err == nil; i++ {
			known[i], err = v.recognise(req.Drafts[i])
		}
		return err
	})
	return known, err
})

func (v view) recognise(d draft) (known recognised, err error) {
	err = v.Lookup(record.ByPosition(d.Record.Document, d.Record.Place.Index), func(old *record.Record) bool {
		if samePassage(old, d) && old.Deadline() > v.moment.Clock {
			known.ID = old.ID
		}
		return known.ID.IsZero()
	})
	if err != nil || !known.ID.IsZero() {
		return known, err
	}
	var twin record.ID
	err = v.Lookup(record.ByPassage(d.Record.Searchable()), func(old *record.Record) bool { twin = old.ID; return false })
	if err == nil && !twin.IsZero() {
		known.Windows, err = v.Vectors(twin, v.Settings().Space.Generation)
	}
	return known, err
}

// samePassage compares what a document's reader supplies. What has happened to the
// record since, such as being forgotten, stays with it.
func samePassage(old *record.Record, d draft) bool {
	supplied := func(r *record.Record) []byte {
		only := &record.Record{
			Kind: r.Kind, Text: r.Text, Speaker: r.Speaker, Session: r.Session, Source: r.Source, Tags: r.Tags, Meta: r.Meta,
			Payload: r.Payload, Place: r.Place, Flags: r.Flags & (record.Undated | record.Unindexed),
		}
		if d.Dated {
			only.At = r.At
		}
		return record.Encode(only)
	}
	return bytes.Equal(supplied(old), supplied(d.Record))
}

// stageOp need not wait for the disk: the switch that follows does.
var stageOp = newOp("stage", func(c *core, ctx context.Context, who caller, req rememberRequest) (nothing, error) {
	if _, err := c.bind(ctx, req.Model); err != nil {
		return nothing{}, err
	}
	_, err := once(ctx, c, who, 0, func(t *txn) (nothing, error) {
		for _, d := range req.Drafts {
			r := t.stamp(d)
			r.ID = d.Record.ID
			r.Set(record.Staged, true)
			t.insert(r, d.Windows)
		}
		return nothing{}, checkModel(t.Settings().Space.Model, req.Model)
	})
	if err == nil && who.request != "" {
		err = c.sync(ctx) // unless another owner may be the one to switch
	}
	return nothing{}, err
})

type switchRequest struct {
	Document Document
	Passages []record.ID
}

var switchOp = newOp("switch", func(c *core, ctx context.Context, who caller, req switchRequest) (string, error) {
	drawnOn, err := c.drawnOn(ctx, who, req)
	if err != nil {
		return "", err
	}
	return durably(ctx, c, who, func(t *txn) (string, error) { return t.switchIn(req, drawnOn) })
})

func (t *txn) switchIn(req switchRequest, drawnOn map[record.ID]bool) (status string, err error) {
	wanted := setOf(req.Passages)
	var head *record.Record
	var incoming, outgoing []*record.Record // turns, and chunks only if drawn on
	f := &store.Filter{Moment: t.moment, Validity: store.Any, Document: req.Document.ID}
	for page := (store.Page{Limit: 10 * pageSize}); ; {
		records, err := t.Scan(f, page)
		if err != nil {
			return "", err
		}
		for _, r := range records {
			switch page.Scope, page.Seq = r.Scope, r.Seq; {
			case r.Kind == record.Document:
				head = r
			case wanted[r.ID] && r.Kind != record.Chunk && r.Is(record.Staged):
				delete(wanted, r.ID)
				incoming = append(incoming, r)
			case wanted[r.ID]:
				delete(wanted, r.ID)
				t.unstage(r)
			case drawnOn[r.ID] || r.Kind != record.Chunk && !r.Is(record.Staged):
				outgoing = append(outgoing, r)
			default:
				t.delete(r.ID)
			}
		}
		if len(records) < page.Limit {
			break
		}
	}
	if len(wanted) > 0 {
		return "", fault.New(ErrChanged, "the document was changed or removed while it was being put; put it again")
	}
	former, err := t.retire(t.carryOver(incoming, outgoing), drawnOn)
	if err != nil {
		return "", err
	}
	return t.putHead(head, req.Document, append(formerPassages(head), former...))
}

// unstage is put without the means to look the record up again, which a document of a
// million rows has no memory to spare for.
func (t *txn) unstage(r *record.Record) {
	if r.Is(record.Staged) {
		r.Set(record.Staged, false)
		t.changes.Seq++
		r.Version, t.changes.Put = t.changes.Seq, append(t.changes.Put, r)
	}
}

func (t *txn) putHead(old *record.Record, doc Document, former []record.ID) (status string, err error) {
	head := t.stamp(draft{Record: &record.Record{
		Kind: record.Document, Key: doc.ID, Document: doc.ID, Flags: record.Unindexed, Until: record.Never, Expires: record.Never,
	}})
	head.Payload, err = json.Marshal(headPayload{Document{URL: doc.URL, Digest: doc.Digest, Chunks: doc.Chunks}, former})
	status = "added"
	if old != nil {
		if !t.changed() && slices.Equal(old.Payload, head.Payload) && !t.expired(old) {
			return "unchanged", err
		}
		status = "updated"
		t.delete(old.ID)
	}
	t.put(head)
	return status, err
}
