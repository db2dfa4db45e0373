package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Document describes a document whose passages a scope holds.
type Document struct {
	// ID is a file's absolute path, or any name that the caller gives.
	ID  string `json:"id"`
	URL string `json:"url,omitempty"`
	// Digest is the caller's fingerprint of the content, to tell if it has changed.
	Digest string `json:"digest,omitempty"`

	// Chunks and Updated are set by the store.
	Chunks  int       `json:"chunks"`
	Updated time.Time `json:"updated,omitzero"`
}

// DocumentResult is the outcome of PutDocument.
type DocumentResult struct {
	Status   string `json:"status"` // "added", "updated" or "unchanged"
	Chunks   int    `json:"chunks"`
	Embedded int    `json:"embedded"` // how many passages had to be embedded
}

// Document returns a document of the handle's own scope, or ErrNotFound.
func (s *Scope) Document(ctx context.Context, id string) (Document, error) {
	head, err := s.Lookup(ctx, record.Document, id)
	if err != nil {
		return Document{}, err
	}
	return documentOf(head)
}

// Documents lists the documents of the handle's own scope. Erase removes one.
func (s *Scope) Documents(ctx context.Context) (documents []Document, err error) {
	for head, err := range s.Alone().Each(ctx, Listing{Filter: Filter{Kinds: []Kind{record.Document}}}) {
		if err != nil {
			return nil, err
		}
		d, err := documentOf(head)
		if err != nil {
			return nil, err
		}
		documents = append(documents, d)
	}
	return documents, nil
}

// UnfinishedDocuments returns the ids of the documents whose putting has failed or is still
// going on. Their new passages are out of sight, and are kept so that another try need not
// embed them again. Erase takes them with the document, even one that has no version in sight.
func (s *Scope) UnfinishedDocuments(ctx context.Context) ([]string, error) {
	staged := wire.Selection{Filter: store.Filter{Validity: store.Any, Require: record.Staged}}
	ids := map[string]bool{}
	for passage, err := range s.Alone().pages(ctx, wire.ListRequest{Selection: staged}) {
		if err != nil {
			return nil, err
		}
		ids[passage.Document] = true
	}
	return slices.Sorted(maps.Keys(ids)), nil
}

// documentOf reads a document's head, which is an unindexed record under its id.
func documentOf(m Memory) (Document, error) {
	var head wire.Head
	if err := json.Unmarshal(m.Payload, &head); err != nil {
		return Document{}, fault.New(ErrCorrupt, "the head of a document is malformed: %w", err)
	}
	return Document{ID: m.Key, URL: head.URL, Digest: head.Digest, Chunks: head.Chunks, Updated: m.At}, nil
}

// PutDocument replaces a document's passages. They are staged out of sight and then
// switched in by one commit, so an error or a crash leaves the old version whole.
// A passage is a KindChunk from SourceExternal unless it says otherwise.
//
// A passage that is as before, in the same position, keeps its id, and so does a
// message whose words are. Text that any document of the scope already holds is not
// embedded again. Replaced passages keep no history; what depended on them ends, and
// is still erased with the document.
func (s *Scope) PutDocument(ctx context.Context, doc Document, passages iter.Seq2[Entry, error]) (DocumentResult, error) {
	err := limit.First(
		rules.MayWrite(s.who),
		limit.CheckName("the document's id", doc.ID, limit.Name),
		limit.CheckText("the URL", doc.URL, limit.Name),
		limit.CheckText("the digest", doc.Digest, limit.Name),
	)
	if err != nil {
		return DocumentResult{}, err
	}
	st := &stager{scope: s, document: doc}
	for e, err := range passages {
		if err != nil {
			return DocumentResult{}, err
		}
		if err := st.add(ctx, e); err != nil {
			return DocumentResult{}, err
		}
	}
	if err := st.flush(ctx); err != nil {
		return DocumentResult{}, err
	}
	reply, err := call(ctx, s, wire.Switch, wire.SwitchRequest{Document: doc.ID, URL: doc.URL, Digest: doc.Digest, Passages: st.staged})
	return DocumentResult{Status: reply.Status, Chunks: len(st.staged), Embedded: st.embedded}, err
}

// stager sends a document's passages to the owner, a batch at a time.
type stager struct {
	scope    *Scope
	document Document

	batch []wire.Draft
	bytes int // of the batch's text

	staged   []record.ID
	embedded int
}

func (st *stager) add(ctx context.Context, e Entry) error {
	index := len(st.staged) + len(st.batch) + 1
	e.Kind = cmp.Or(e.Kind, KindChunk)
	e.Source = cmp.Or(e.Source, SourceExternal)
	d, err := e.draft()
	if err != nil {
		return fmt.Errorf("passage %d: %w", index, err)
	}
	if e.Kind == KindFact || e.Key != "" || len(e.From)+len(e.Replaces) > 0 {
		return fault.Invalid("passage %d: a passage cannot be a fact, have a key, or be drawn from or replace other memories", index)
	}
	d.Record.ID = record.NewID()
	d.Record.Document = st.document.ID
	d.Record.Place.Index = index
	d.Record.Place.URL = st.document.URL
	st.batch = append(st.batch, d)
	st.bytes += len(e.Text)
	if len(st.batch) < batchSize && st.bytes <= limit.Text {
		return nil
	}
	return st.flush(ctx)
}

func (st *stager) flush(ctx context.Context) error {
	if len(st.batch) == 0 {
		return nil
	}
	reply, err := withVectors(ctx, st.scope.engine, func(route vectorRoute) (wire.StageReply, error) { return st.send(ctx, route) })
	st.staged = append(st.staged, reply.IDs...)
	st.embedded += reply.Embedded
	st.batch = nil
	st.bytes = 0
	return err
}

// send stages the batch. If this process runs the model, it embeds only the passages for
// which the owner says that it has no vectors.
func (st *stager) send(ctx context.Context, route vectorRoute) (wire.StageReply, error) {
	var toFill []int // at first those with supplied vectors, which only have to be checked
	for i, d := range st.batch {
		if d.Windows != nil {
			toFill = append(toFill, i)
		}
	}
	for {
		drafts := make([]wire.Draft, len(toFill))
		for n, i := range toFill {
			drafts[n] = st.batch[i]
		}
		vectors, errs := route.fill(ctx, drafts)
		if err := limit.First(errs...); err != nil {
			return wire.StageReply{}, err
		}
		for n, i := range toFill {
			st.batch[i] = drafts[n]
		}
		reply, err := call(ctx, st.scope, wire.Stage, wire.StageRequest{Drafts: st.batch, Embedding: vectors})
		if err != nil || len(reply.Lacking) == 0 {
			return reply, err
		}
		toFill = reply.Lacking
		st.embedded += len(toFill)
	}
}
