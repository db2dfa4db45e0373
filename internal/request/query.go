package request

import (
	"cmp"
	"slices"

	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lines"
	"github.com/memstone/memstone/internal/span"
)

// Filter narrows a search, a list or an erasure.
type Filter struct {
	Kinds    []engine.Kind   `json:"kinds,omitempty"`
	Sources  []engine.Source `json:"sources,omitempty"`
	Tags     []string        `json:"tags,omitempty"`
	Where    []string        `json:"where,omitempty" jsonschema:"Conditions on metadata, such as amount>=20."`
	Speaker  string          `json:"speaker,omitempty"`
	Session  string          `json:"session,omitempty"`
	Document string          `json:"document,omitempty"`
	Match    string          `json:"match,omitempty" jsonschema:"Words that must all occur."`
	Pinned   bool            `json:"pinned,omitempty"`
	From     string          `json:"from,omitempty"`
	To       string          `json:"to,omitempty" jsonschema:"Before this time, or to the end of this date."`
	AsOf     string          `json:"as_of,omitempty" jsonschema:"Answer with what was true then."`
	Now      string          `json:"now,omitempty"`
	Zoned
}

// Over returns the filter that the request makes of the defaults in f.
func (r Filter) Over(f engine.Filter) (engine.Filter, error) {
	if len(r.Kinds) > 0 {
		f.Kinds = r.Kinds
	}
	if len(r.Sources) > 0 {
		f.Sources = r.Sources
	}
	f.Tags = joined(f.Tags, r.Tags)
	f.Speaker = cmp.Or(r.Speaker, f.Speaker)
	f.Session = cmp.Or(r.Session, f.Session)
	f.Document = cmp.Or(r.Document, f.Document)
	f.Match = cmp.Or(r.Match, f.Match)
	f.Pinned = f.Pinned || r.Pinned
	f.Where = slices.Clone(f.Where) // Other lines share the defaults.
	for _, text := range r.Where {
		condition, err := engine.ParseCondition(text)
		if err != nil {
			return engine.Filter{}, err
		}
		f.Where = append(f.Where, condition)
	}
	if err := r.setTime(&f.From, r.From, span.Time); err != nil {
		return engine.Filter{}, err
	}
	if err := r.setTime(&f.To, r.To, span.End); err != nil {
		return engine.Filter{}, err
	}
	if err := r.setTime(&f.AsOf, r.AsOf, span.Time); err != nil {
		return engine.Filter{}, err
	}
	if err := r.setTime(&f.Now, r.Now, span.Time); err != nil {
		return engine.Filter{}, err
	}
	return f, nil
}

// Query is a search.
type Query struct {
	Query        string       `json:"query,omitempty"`
	Vector       lines.Vector `json:"vector,omitempty"`
	K            int          `json:"k,omitempty"`
	Mode         engine.Mode  `json:"mode,omitempty" jsonschema:"hybrid (the default), vector or keyword."`
	NoDecay      bool         `json:"no_decay,omitempty"`
	Rerank       bool         `json:"rerank,omitempty"`
	History      bool         `json:"history,omitempty" jsonschema:"Also find superseded and forgotten memories."`
	PerDocument  bool         `json:"per_document,omitempty" jsonschema:"Only the best passage or row of each document."`
	Relevant     bool         `json:"relevant,omitempty" jsonschema:"Leave out the hits that do not bear on the query."`
	MinRelevance float64      `json:"min_relevance,omitempty"`
	Budget       int          `json:"budget,omitempty" jsonschema:"The most tokens that the answer may take."`
	Explain      bool         `json:"explain,omitempty"`
	Why          string       `json:"why,omitempty" jsonschema:"The id of a memory whose fate is to be told."`
	Filter
}

// Over returns the query that the request makes of the defaults in q.
func (r Query) Over(q engine.Query) (engine.Query, error) {
	filter, err := r.Filter.Over(q.Filter)
	if err != nil {
		return engine.Query{}, err
	}
	q.Filter = filter
	q.Text = r.Query
	q.Vector = r.Vector
	q.K = cmp.Or(r.K, q.K)
	q.Mode = cmp.Or(r.Mode, q.Mode)
	q.Rerank = q.Rerank || r.Rerank
	q.History = q.History || r.History
	q.PerDocument = q.PerDocument || r.PerDocument
	q.Relevant = q.Relevant || r.Relevant
	q.MinRelevance = cmp.Or(r.MinRelevance, q.MinRelevance)
	q.Budget = cmp.Or(r.Budget, q.Budget)
	q.Explain = q.Explain || r.Explain
	q.Why = cmp.Or(r.Why, q.Why)
	if r.NoDecay {
		q.Decay = &decay.Curve{}
	}
	return q, nil
}
