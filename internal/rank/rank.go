// Package rank decides which memories answer a query, and in what order.
package rank

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/internal/terms"
)

// Mode says where candidates come from.
type Mode int

// The modes.
const (
	Hybrid Mode = iota
	Vector
	Keyword
)

// Request is a query, already embedded.
type Request struct {
	Text         string
	Vector       []float32 // unit, or nil
	Mode         Mode
	K            int
	Filter       store.Filter
	Now          time.Time
	Decay        func(kind string) decay.Curve // nil is off
	MinRelevance float64
	Rerank       bool
	Why          record.ID
}

// Parts are what a score was made of.
type Parts struct {
	Cosine, BM25, Vector, Keyword, Context, Time, Prior, Decay, Rerank float64
}

// Hit is a record with its score.
type Hit struct {
	Record *record.Record
	Score  float64
	Parts  Parts
}

// Result is the outcome of a Request.
type Result struct {
	Hits []Hit
	Why  string

	req Request
}

// DefaultDecay returns the curve of a kind when nothing else is set.
func DefaultDecay(string) decay.Curve {
	return decay.Curve{HalfLife: 90 * 24 * time.Hour, Floor: 0.9}
}

// Rank answers req from r. It calls no model.
func Rank(r store.Reader, req Request) (*Result, error) {
	depth := max(req.K, 50)
	var found []store.Scored
	var words store.Keywords
	var err error
	if req.Mode == Keyword {
		req.Vector = nil
	}
	if req.Vector != nil {
		if found, err = r.Nearest(req.Vector, depth, &req.Filter); err != nil {
			return nil, err
		}
	}
	if req.Mode != Vector {
		all := slices.Compact(slices.Sorted(slices.Values(terms.Analyze(req.Text))))
		if content := slices.DeleteFunc(slices.Clone(all), terms.IsStop); len(content) > 0 {
			all = content
		}
		corpus, err := r.Corpus(all)
		if err != nil {
			return nil, err
		}
		if corpus.Docs > 0 && len(all) > 0 {
			words.AvgLength = float32(corpus.Length) / float32(corpus.Docs)
			for i, term := range all {
				words.Terms = append(words.Terms, match.Term{Text: term, Weight: match.IDF(corpus.Docs, corpus.Freq[i])})
			}
			more, err := r.Matching(words, depth, &req.Filter)
			if err != nil {
				return nil, err
			}
			found = append(found, more...)
		}
	}
	var refs []store.Ref
	for _, f := range found {
		refs = append(refs, f.Ref)
	}
	slices.Sort(refs)
	refs = slices.Compact(refs)
	described, err := r.Describe(refs, req.Vector, words)
	if err != nil {
		return nil, err
	}
	records, err := r.Load(refs)
	if err != nil {
		return nil, err
	}
	res := &Result{req: req}
	for i, c := range described {
		p := Parts{BM25: float64(c.BM25), Decay: 1}
		if !math.IsNaN(float64(c.Cosine)) {
			p.Cosine = float64(c.Cosine)
		}
		p.Vector, p.Keyword = p.Cosine, p.BM25/(p.BM25+10)/2
		if req.Decay != nil && c.Flags&(record.Pinned|record.Undated) == 0 {
			p.Decay = req.Decay(c.Kind).Weight(req.Now.Sub(time.UnixMicro(c.Confirmed)))
		}
		if req.MinRelevance <= 0 || p.Vector+p.Keyword >= req.MinRelevance {
			res.Hits = append(res.Hits, Hit{Record: records[i], Score: (p.Vector + p.Keyword) * p.Decay, Parts: p})
		}
	}
	keep := req.K
	if req.Rerank {
		keep = max(keep, 30)
	}
	res.cut(keep)
	return res, nil
}

func (res *Result) cut(k int) {
	slices.SortStableFunc(res.Hits, func(a, b Hit) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Record.Seq, a.Record.Seq))
	})
	res.Hits = res.Hits[:min(k, len(res.Hits))]
}

// Rerank blends a cross-encoder's scores into the hits and cuts them to K.
func (res *Result) Rerank(ctx context.Context, model embed.Reranker) error {
	var passages []string
	for _, h := range res.Hits {
		passages = append(passages, h.Record.Searchable())
	}
	scores, err := model.Rerank(ctx, res.req.Text, passages)
	if err != nil {
		return err
	}
	if len(scores) != len(passages) {
		return fmt.Errorf("the reranker gave %d scores for %d passages", len(scores), len(passages))
	}
	for i, s := range scores {
		res.Hits[i].Parts.Rerank = float64(s) / 20
		res.Hits[i].Score += float64(s) / 20
	}
	res.cut(res.req.K)
	return nil
}
