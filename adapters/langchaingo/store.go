package langchaingo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tmc/langchaingo/schema"
	"github.com/tmc/langchaingo/vectorstores"

	"github.com/memstone/memstone/engine"
)

// MemoryKey is the key of a found document's Metadata that holds its engine.Memory. Its
// Render method gives text that is safe to put in a prompt.
const MemoryKey = "_memory"

// Store keeps documents in a scope, and searches all that the scope reads. A name space is a
// tag, so no option widens what the handle reads. vectorstores.ToRetriever makes it a retriever.
type Store struct {
	Scope *engine.Scope
	// Entry gives the defaults of a write. A document is an engine.KindChunk from
	// engine.SourceExternal unless this says otherwise.
	Entry engine.Entry
	// Query gives the defaults of a search, such as a filter or Rerank.
	Query engine.Query
}

var _ vectorstores.VectorStore = Store{}

// original is the payload of a stored document.
type original struct {
	Metadata map[string]any `json:"langchaingo_meta,omitempty"`
}

func (s Store) read(options []vectorstores.Option) (vectorstores.Options, error) {
	var o vectorstores.Options
	for _, set := range options {
		set(&o)
	}
	if s.Scope == nil {
		return o, fmt.Errorf("%w: the scope is nil", engine.ErrInvalid)
	}
	if o.Embedder != nil {
		return o, fmt.Errorf("%w: the store embeds with its own model; give another in engine.Options", engine.ErrInvalid)
	}
	return o, nil
}

func inNameSpace(tags []string, o vectorstores.Options) []string {
	if o.NameSpace == "" {
		return tags
	}
	return slices.Concat(tags, []string{o.NameSpace})
}

// AddDocuments returns the id of each document's memory. Metadata must encode as JSON, and its
// strings, numbers and booleans can be filtered on. If a document fails the others are still
// stored, and its id is empty.
func (s Store) AddDocuments(ctx context.Context, docs []schema.Document, options ...vectorstores.Option) ([]string, error) {
	o, err := s.read(options)
	if err != nil {
		return nil, err
	}
	var entries []engine.Entry
	for i, d := range docs {
		if o.Deduplicater != nil && o.Deduplicater(ctx, d) {
			continue
		}
		e, err := s.entry(d)
		if err != nil {
			return nil, fmt.Errorf("%w: document %d: %w", engine.ErrInvalid, i, err)
		}
		e.Tags = inNameSpace(e.Tags, o)
		entries = append(entries, e)
	}
	results, err := s.Scope.RememberBatch(ctx, entries)
	ids := make([]string, len(results))
	for i, r := range results {
		ids[i] = r.ID
	}
	return ids, err
}

func (s Store) entry(d schema.Document) (engine.Entry, error) {
	e := s.Entry
	e.Text = d.PageContent
	e.Kind = cmp.Or(e.Kind, engine.KindChunk)
	e.Source = cmp.Or(e.Source, engine.SourceExternal)
	e.Meta = map[string]engine.Value{}
	maps.Copy(e.Meta, s.Entry.Meta)

	metadata := maps.Clone(d.Metadata)
	delete(metadata, MemoryKey) // of an earlier search
	for key, value := range metadata {
		data, err := json.Marshal(value)
		if err != nil {
			return e, err
		}
		var scalar engine.Value
		if value != nil && json.Unmarshal(data, &scalar) == nil {
			e.Meta[key] = scalar
		}
	}
	var err error
	e.Payload, err = json.Marshal(original{metadata})
	return e, err
}

// SimilaritySearch returns the best documents first, without their outdated claims. A
// document's Score is engine.Hit's Relevance, from 0 to 1. Filters are a []engine.Condition.
func (s Store) SimilaritySearch(ctx context.Context, query string, k int, options ...vectorstores.Option) ([]schema.Document, error) {
	o, err := s.read(options)
	if err != nil {
		return nil, err
	}
	conditions, ok := o.Filters.([]engine.Condition)
	if !ok && o.Filters != nil {
		return nil, fmt.Errorf("%w: give filters as []engine.Condition, not as %T", engine.ErrInvalid, o.Filters)
	}
	q := s.Query
	q.Text = query
	q.K = cmp.Or(k, q.K)
	q.Tags = inNameSpace(q.Tags, o)
	q.Where = slices.Concat(q.Where, conditions)
	hits, err := s.Scope.Recall(ctx, q)
	var docs []schema.Document
	for _, h := range hits {
		if d := document(h); d.Score >= o.ScoreThreshold {
			docs = append(docs, d)
		}
	}
	return docs, err
}

func document(h engine.Hit) schema.Document {
	var stored original
	_ = json.Unmarshal(h.Payload, &stored) // Not every memory is a Store's.
	metadata := map[string]any{}
	maps.Copy(metadata, stored.Metadata)
	metadata[MemoryKey] = h.Memory
	return schema.Document{PageContent: h.Standing(), Metadata: metadata, Score: float32(h.Relevance)}
}
