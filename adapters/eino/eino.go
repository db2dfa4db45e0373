// Package eino makes a memstone scope a retriever and an indexer for CloudWeGo's Eino.
//
// An Eino index or sub-index is a tag within the scope, so no option widens what the
// handle reads. Text is embedded by the store's model, and an option that names another
// embedder is refused.
package eino

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/cloudwego/eino/components/indexer"
	"github.com/cloudwego/eino/components/retriever"
	"github.com/cloudwego/eino/schema"

	"github.com/memstone/memstone/engine"
)

// MemoryKey is the key of a retrieved document's MetaData that holds its engine.Memory.
// Its Render method gives text that is safe to put in a prompt.
const MemoryKey = "_memory"

var errEmbedder = fmt.Errorf("%w: the store embeds with its own model; give another in engine.Options", engine.ErrInvalid)

// original is the payload of a stored document.
type original struct {
	ID       string         `json:"eino_id,omitempty"`
	MetaData map[string]any `json:"eino_meta,omitempty"`
}

// Indexer stores Eino's documents in a scope.
type Indexer struct {
	Scope *engine.Scope
	// Entry gives the defaults, such as tags or a TTL. A document is an engine.KindChunk
	// from engine.SourceExternal unless this says otherwise.
	Entry engine.Entry
}

var _ indexer.Indexer = Indexer{}

// Store returns the id of each document, or of its memory if it has none. A document
// replaces the one with its id in the same index, which stays in history. Metadata must
// encode as JSON, and its strings, numbers and booleans can be filtered on. If a
// document fails the others are still stored, and its id is empty.
func (x Indexer) Store(ctx context.Context, docs []*schema.Document, options ...indexer.Option) ([]string, error) {
	o := indexer.GetCommonOptions(&indexer.Options{Index: new("")}, options...)
	if o.Embedding != nil {
		return nil, errEmbedder
	}
	if x.Scope == nil || slices.Contains(docs, nil) {
		return nil, fmt.Errorf("%w: the scope or a document is nil", engine.ErrInvalid)
	}
	entries := make([]engine.Entry, len(docs))
	for i, d := range docs {
		var err error
		if entries[i], err = x.entry(d, o); err != nil {
			return nil, fmt.Errorf("document %d: %w", i, errors.Join(engine.ErrInvalid, err))
		}
	}
	results, err := x.Scope.RememberBatch(ctx, entries)
	ids := make([]string, len(docs))
	for i, r := range results {
		if r.Err == nil {
			ids[i] = cmp.Or(docs[i].ID, r.ID)
		}
	}
	return ids, err
}

func (x Indexer) entry(d *schema.Document, o *indexer.Options) (e engine.Entry, err error) {
	e = x.Entry
	e.Text, e.Key, e.Kind, e.Source = d.Content, d.ID, cmp.Or(e.Kind, engine.KindChunk), cmp.Or(e.Source, engine.SourceExternal)
	e.Tags, e.Meta = slices.Concat(e.Tags, tags(o.Index), o.SubIndexes, d.SubIndexes()), map[string]engine.Value{}
	if *o.Index != "" && d.ID != "" {
		e.Key = strconv.Quote(*o.Index) + d.ID
	}
	kept := original{d.ID, map[string]any{}}
	maps.Copy(e.Meta, x.Entry.Meta)
	for key, value := range d.MetaData {
		if key == MemoryKey || key == "_score" { // of an earlier retrieval
			continue
		}
		data, err := json.Marshal(value)
		if err != nil {
			return e, err
		}
		var scalar engine.Value
		if kept.MetaData[key] = value; value != nil && json.Unmarshal(data, &scalar) == nil {
			e.Meta[key] = scalar
		}
	}
	e.Payload, err = json.Marshal(kept)
	return e, err
}

func tags(names ...*string) (list []string) {
	for _, name := range names {
		if name != nil && *name != "" {
			list = append(list, *name)
		}
	}
	return list
}

// Retriever recalls everything in a scope's reach: facts and messages as well as what
// an Indexer stored.
type Retriever struct {
	Scope *engine.Scope
	// Query gives the defaults, such as K, a filter or Rerank.
	Query engine.Query
}

var _ retriever.Retriever = Retriever{}

// Retrieve returns the best documents first, without their outdated claims. A score threshold applies to engine.Hit's
// Score, which only orders one query's hits; Query.MinRelevance is the absolute bar.
func (r Retriever) Retrieve(ctx context.Context, query string, options ...retriever.Option) ([]*schema.Document, error) {
	q := r.Query
	o := retriever.GetCommonOptions(&retriever.Options{TopK: &q.K}, options...)
	switch {
	case o.Embedding != nil:
		return nil, errEmbedder
	case len(o.DSLInfo) > 0:
		return nil, fmt.Errorf("%w: DSL info is not read; filter with Retriever.Query", engine.ErrInvalid)
	case r.Scope == nil:
		return nil, fmt.Errorf("%w: the scope is nil", engine.ErrInvalid)
	}
	q.Text, q.K, q.Tags = query, *o.TopK, slices.Concat(q.Tags, tags(o.Index, o.SubIndex))
	hits, err := r.Scope.Recall(ctx, q)
	var docs []*schema.Document
	for _, h := range hits {
		if o.ScoreThreshold == nil || h.Score >= *o.ScoreThreshold {
			docs = append(docs, document(h))
		}
	}
	return docs, err
}

func document(h engine.Hit) *schema.Document {
	var stored original
	_ = json.Unmarshal(h.Payload, &stored) // not every memory is an Indexer's
	d := &schema.Document{ID: cmp.Or(stored.ID, h.ID), Content: h.Standing(), MetaData: map[string]any{}}
	maps.Copy(d.MetaData, stored.MetaData)
	for key, value := range h.Meta {
		d.MetaData[key] = value.String()
		if n, ok := value.Number(); ok {
			d.MetaData[key] = n
		} else if b, ok := value.Bool(); ok {
			d.MetaData[key] = b
		}
	}
	d.MetaData[MemoryKey] = h.Memory
	return d.WithScore(h.Score)
}
