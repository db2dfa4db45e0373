package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"time"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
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
		var d Document
		if err == nil {
			d, err = documentOf(head)
		}
		if err != nil {
			return nil, err
		}
		documents = append(documents, d)
	}
	return documents, nil
}

// A document's head is an unindexed record under its id, with this as its payload.
func documentOf(head Memory) (d Document, err error) {
	if err := json.Unmarshal(head.Payload, &d); err != nil {
		return d, fault.New(ErrCorrupt, "the head of a document is malformed: %w", err)
	}
	d.ID, d.Updated = head.Key, head.At
	return d, nil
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
	err := cmp.Or(s.who.mayWrite(), checkName("the document's id", doc.ID, maxName), checkText("the URL", doc.URL, maxName), checkText("the digest", doc.Digest, maxName))
	if err != nil {
		return DocumentResult{}, err
	}
	var batch []draft
	var ids []record.ID
	embedded, bytes := 0, 0
	flush := func() error {
		staged, n, err := s.stage(ctx, batch)
		ids, embedded, batch, bytes = append(ids, staged...), embedded+n, nil, 0
		return err
	}
	for e, err := range passages {
		if err != nil {
			return DocumentResult{}, err
		}
		d, err := passageDraft(doc, e, len(ids)+len(batch)+1)
		if err != nil {
			return DocumentResult{}, fmt.Errorf("passage %d: %w", d.Record.Place.Index, err)
		}
		if batch, bytes = append(batch, d), bytes+len(e.Text); len(batch) == batchSize || bytes > maxText {
			if err := flush(); err != nil {
				return DocumentResult{}, err
			}
		}
	}
	if err := flush(); err != nil {
		return DocumentResult{}, err
	}
	status, err := switchOp.on(ctx, s, switchRequest{Document{ID: doc.ID, URL: doc.URL, Digest: doc.Digest, Chunks: len(ids)}, ids})
	return DocumentResult{status, len(ids), embedded}, err
}

func passageDraft(doc Document, e Entry, index int) (draft, error) {
	e.Kind, e.Source = cmp.Or(e.Kind, KindChunk), cmp.Or(e.Source, SourceExternal)
	d, err := e.draft()
	d.Record.Document, d.Record.Place.Index, d.Record.Place.URL = doc.ID, index, doc.URL
	if err == nil && (e.Kind == KindFact || e.Key != "" || len(e.From) > 0) {
		err = fault.Invalid("a passage cannot be a fact, have a key or be drawn from other memories")
	}
	return d, err
}

// stage returns the id of each draft's record, and how many it had to embed.
func (s *Scope) stage(ctx context.Context, drafts []draft) (ids []record.ID, embedded int, err error) {
	if len(drafts) == 0 {
		return nil, 0, nil
	}
	v, err := s.engine.vectorizer(ctx)
	if err != nil {
		return nil, 0, err
	}
	known, err := recogniseOp.on(ctx, s, rememberRequest{Model: v.space.Model, Drafts: drafts})
	if err != nil {
		return nil, 0, err
	}
	var fresh []draft
	for i, d := range drafts {
		if ids = append(ids, known[i].ID); !ids[i].IsZero() {
			continue
		}
		if d.Windows == nil {
			d.Windows = known[i].Windows
		}
		if d.Windows == nil && !v.none() {
			embedded++
		}
		ids[i] = newID()
		d.Record.ID, fresh = ids[i], append(fresh, d)
	}
	if len(fresh) == 0 {
		return ids, 0, nil
	}
	errs := make([]error, len(fresh))
	model := v.fill(ctx, fresh, errs)
	if err = cmp.Or(errs...); err == nil {
		_, err = stageOp.on(ctx, s, rememberRequest{Model: model, Drafts: fresh})
	}
	return ids, embedded, err
}
