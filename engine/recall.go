package engine

import (
	"cmp"
	"context"

	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine/internal/rank"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// Mode says what a query is matched by.
type Mode string

// The modes.
const (
	ModeHybrid  Mode = "hybrid" // meaning, keywords and context together; the default
	ModeVector  Mode = "vector"
	ModeKeyword Mode = "keyword"
)

var modes = map[Mode]rank.Mode{"": rank.Hybrid, ModeHybrid: rank.Hybrid, ModeVector: rank.Vector, ModeKeyword: rank.Keyword}

// Query is a search. It needs Text, a Vector or both.
type Query struct {
	Text string
	// Vector is used instead of embedding Text. It must be of the store's model.
	Vector []float32
	// K is the most hits to return: 10 if 0, or 100 under a Budget.
	K    int
	Mode Mode
	Filter

	// Decay replaces the store's curves. A pointer to the zero Curve turns decay off.
	Decay *decay.Curve
	// MinRelevance, from 0 to 1, drops memories that match the query less than this
	// both by cosine and by keywords, so that a query about nothing stored can
	// return nothing. A useful value depends on the model.
	MinRelevance float64
	// Rerank has a cross-encoder read the best candidates. It is slower and better.
	Rerank bool
	// Budget is the most tokens that the results may take as JSON.
	Budget int
	// Explain sets each hit's Explanation.
	Explain bool
	// Why is the id of a memory whose fate Results.Why is to tell.
	Why string
}

// Hit is a memory that answers a query.
type Hit struct {
	Memory
	// Score orders the hits of one query; higher is better.
	Score float64 `json:"score"`
	// Folded counts the equal table rows of other documents that it stands for.
	Folded      int          `json:"folded,omitempty"`
	Explanation *Explanation `json:"explain,omitempty"`
}

// Results is the whole answer to a query.
type Results struct {
	Hits []Hit `json:"hits"`
	// Truncated says that the Budget left out hits, or the metadata of some.
	Truncated bool `json:"truncated,omitempty"`
	// Omitted counts the hits that the Budget left out.
	Omitted int `json:"omitted,omitempty"`
	// MoreRows counts the table rows beyond the hits that hold every word of the
	// query that the best row does. Summarize covers them all.
	MoreRows int    `json:"more_rows,omitempty"`
	Why      string `json:"why,omitempty"`
}

// Recall returns the memories that best answer a query, best first.
func (s *Scope) Recall(ctx context.Context, q Query) ([]Hit, error) {
	results, err := s.Search(ctx, q)
	return results.Hits, err
}

// Search is Recall with what else there is to say of the answer.
func (s *Scope) Search(ctx context.Context, q Query) (Results, error) {
	req, err := s.recallRequest(ctx, q)
	if err != nil {
		return Results{}, err
	}
	results, err := s.search(ctx, req)
	if err == nil && q.Budget > 0 {
		return s.fit(ctx, results, q.Budget)
	}
	return results, err
}

type recallRequest struct {
	Text      string
	Vector    []float32
	Model     embed.Model // that made Vector
	Mode      rank.Mode
	K         int
	Selection selection
	Decay     *decay.Curve
	Minimum   float64
	Explain   bool
	Why       record.ID
	Rerank    bool
	// Scores is not nil if the caller has a reranker of its own, and holds what it
	// has said of each passage so far.
	Scores map[string]float32
}

type recallReply struct {
	Hits     []scored
	MoreRows int
	Why      string
	// Unscored lists passages for the caller's reranker, in place of hits.
	Unscored []string
}

type scored struct {
	Shown       shown
	Score       float64
	Folded      int
	Explanation *Explanation
}

func (q Query) check() error {
	_, known := modes[q.Mode]
	switch {
	case blank(q.Text) && q.Vector == nil:
		return fault.Invalid("the query is empty; give some text or a vector")
	case !known:
		return fault.Invalid("unknown mode %.20q; use hybrid, vector or keyword", q.Mode)
	case blank(q.Text) && (q.Mode == ModeKeyword || q.Rerank):
		return fault.Invalid("searching by keyword and reranking need the query's text")
	case q.K < 0 || q.K > maxK:
		return fault.Invalid("k is %d; it must be from 1 to %d", q.K, maxK)
	case q.Budget < 0:
		return fault.Invalid("the budget %d is negative", q.Budget)
	case !(q.MinRelevance >= 0 && q.MinRelevance <= 1):
		return fault.Invalid("the minimum relevance %v is not between 0 and 1", q.MinRelevance)
	case q.Decay != nil && q.Decay.Validate() != nil:
		return fault.Invalid("%w", q.Decay.Validate())
	}
	return checkText("the query", q.Text, maxQuery)
}

// recallRequest checks a query and embeds it.
func (s *Scope) recallRequest(ctx context.Context, q Query) (req recallRequest, err error) {
	req = recallRequest{Text: q.Text, Mode: modes[q.Mode], K: cmp.Or(q.K, 10), Decay: q.Decay, Minimum: q.MinRelevance, Explain: q.Explain, Rerank: q.Rerank}
	if q.K == 0 && q.Budget > 0 {
		req.K = 100
	}
	if req.Selection, err = q.selection(); cmp.Or(q.check(), err) != nil {
		return req, cmp.Or(q.check(), err)
	}
	if q.Why != "" {
		ids, err := parseIDs([]string{q.Why})
		if err != nil {
			return req, err
		}
		req.Why = ids[0]
	}
	if req.Mode == rank.Keyword {
		return req, nil
	}
	if q.Vector != nil {
		req.Vector, err = normalise(q.Vector)
		return req, err
	}
	v, err := s.engine.vectorizer(ctx)
	switch {
	case err != nil:
		return req, err
	case v.none() && req.Mode == rank.Vector:
		return req, fault.Invalid("the store's model is %q, so searching by vector needs the query's vector", NoModel)
	case v.none():
		return req, nil
	}
	made, err := v.embed(ctx, embedRequest{Texts: []string{q.Text}, Purpose: embed.Query})
	if err != nil || made.Texts[0].Err != nil {
		return req, cmp.Or(err, made.firstError())
	}
	req.Vector, req.Model = made.Texts[0].Windows[0], made.Model
	return req, nil
}

func (s *Scope) search(ctx context.Context, req recallRequest) (Results, error) {
	own := s.engine.options.Reranker
	if req.Rerank && own != nil {
		req.Scores = map[string]float32{}
	}
	reply, err := recallOp.on(ctx, s, req)
	for err == nil && reply.Unscored != nil {
		if req.Scores, err = scoreMore(ctx, own, req, reply.Unscored); err == nil {
			reply, err = recallOp.on(ctx, s, req)
		}
	}
	if err != nil {
		return Results{}, err
	}
	results := Results{Hits: make([]Hit, len(reply.Hits)), MoreRows: reply.MoreRows, Why: reply.Why}
	for i, h := range reply.Hits {
		results.Hits[i] = Hit{h.Shown.memory(), h.Score, h.Folded, h.Explanation}
	}
	return results, nil
}

var recallOp = newOp("recall", (*core).recall)

func (c *core) recall(ctx context.Context, who caller, req recallRequest) (reply recallReply, err error) {
	var result *rank.Result
	statuses := map[record.ID]shown{}
	err = c.read(ctx, who, func(v view) error {
		if result, err = rankIn(v, req); err != nil {
			return err
		}
		f := req.Selection.at(v)
		for _, h := range result.Hits {
			if statuses[h.Record.ID], err = v.show(h.Record, f.Moment); err != nil {
				return err
			}
		}
		reply.MoreRows, err = v.moreRows(*f, req.Text, result.Hits[:min(req.K, len(result.Hits))])
		return err
	})
	if err == nil && req.Rerank {
		reply.Unscored, err = c.rerank(ctx, result, req.Scores)
	}
	if err != nil || reply.Unscored != nil {
		return reply, err
	}
	reply.Why, reply.Hits = result.Why, make([]scored, len(result.Hits))
	for i, h := range result.Hits {
		reply.Hits[i] = scored{Shown: statuses[h.Record.ID], Score: h.Score, Folded: h.Folded}
		if req.Explain {
			reply.Hits[i].Explanation = explain(h.Parts)
		}
	}
	return reply, nil
}

func rankIn(v view, req recallRequest) (*rank.Result, error) {
	settings := v.Settings()
	if req.Model.Name != "" {
		if err := checkModel(settings.Space.Model, req.Model); err != nil {
			return nil, err
		}
	}
	if req.Vector != nil {
		if err := checkWidth(settings.Space.Model, len(req.Vector)); err != nil {
			return nil, err
		}
	}
	r := rank.Request{
		Text: req.Text, Vector: req.Vector, Mode: req.Mode, K: req.K, Filter: *req.Selection.at(v),
		Now: req.Selection.now(v), MinRelevance: req.Minimum, Rerank: req.Rerank, Why: req.Why,
	}
	switch {
	case req.Decay == nil:
		r.Decay = decayOf(settings.Config)
	case req.Decay.HalfLife > 0:
		r.Decay = func(string) decay.Curve { return *req.Decay }
	}
	return rank.Rank(v, r)
}
