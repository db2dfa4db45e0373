package engine

import (
	"cmp"
	"context"
	"maps"

	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
)

// Mode says what a query is matched by.
type Mode string

// The modes.
const (
	ModeHybrid  Mode = "hybrid" // meaning, keywords and context together; the default
	ModeVector  Mode = "vector"
	ModeKeyword Mode = "keyword"
)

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
	// Relevant leaves out the hits that do not bear on the query, so there may be none, and
	// treats the rest as Context does: a disputed fact comes with its rival, a bare answer
	// with its question. It costs more, since a local model reads the best candidates.
	Relevant bool
	// Rerank has a cross-encoder read the best candidates. It is slower and better.
	Rerank bool
	// History also finds superseded and forgotten memories, which their Status marks.
	// What has expired or been erased is never found.
	History bool
	// PerDocument keeps only the best passage or row of each document.
	PerDocument bool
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
	// Relevance is the probability that the memory bears on the query. Unlike Score, it
	// can be compared between queries.
	Relevance float64 `json:"relevance"`
	// Folded counts the equal table rows of other documents that it stands for.
	Folded      int          `json:"folded,omitempty"`
	Explanation *Explanation `json:"explain,omitempty"`
}

// Explanation is what a hit's score was made of:
//
//	(Vector + Keyword + Context + Speaker + Time + Prior + Rerank) × Decay × Repeat
type Explanation struct {
	// Cosine and BM25 are the raw measures behind Vector and Keyword.
	Cosine float64 `json:"cosine"`
	BM25   float64 `json:"bm25"`

	Vector  float64 `json:"vector"`
	Keyword float64 `json:"keyword"`
	Context float64 `json:"context"` // neighbouring turns and the session
	Speaker float64 `json:"speaker"` // the query names its speaker
	Time    float64 `json:"time"`    // the query names its time
	Prior   float64 `json:"prior"`   // its kind and length
	Rerank  float64 `json:"rerank"`

	Decay  float64 `json:"decay"`
	Repeat float64 `json:"repeat"` // below 1 if a better hit says nearly the same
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
	req, err := q.request()
	if err != nil {
		return Results{}, err
	}
	req.Count = q.Budget > 0
	reply, err := search(ctx, s, req, func(req wire.RecallRequest) (wire.RecallReply, error) {
		return call(ctx, s, wire.Recall, req)
	})
	if err != nil {
		return Results{}, err
	}
	if q.Budget > 0 {
		return s.fit(ctx, reply, q.Budget)
	}
	return resultsOf(reply), nil
}

func resultsOf(reply wire.RecallReply) Results {
	results := Results{Hits: make([]Hit, len(reply.Hits)), MoreRows: reply.MoreRows, Why: reply.Why}
	for i, h := range reply.Hits {
		results.Hits[i] = Hit{Memory: memoryOf(h.Found), Score: h.Score, Relevance: h.Relevance, Folded: h.Folded, Explanation: (*Explanation)(h.Parts)}
	}
	return results
}

// asksNothing reports whether there is nothing to rank by.
func (q Query) asksNothing() bool { return limit.Blank(q.Text) && q.Vector == nil }

func (q Query) check() error {
	switch {
	case q.asksNothing():
		return fault.Invalid("the query is empty; give some text or a vector")
	case q.Mode != "" && q.Mode != ModeHybrid && q.Mode != ModeVector && q.Mode != ModeKeyword:
		return fault.Invalid("unknown mode %.20q; use hybrid, vector or keyword", q.Mode)
	case limit.Blank(q.Text) && (q.Mode == ModeKeyword || q.Rerank):
		return fault.Invalid("searching by keyword and reranking need the query's text")
	case q.K < 0 || q.K > limit.K:
		return fault.Invalid("k is %d; it must be from 1 to %d", q.K, limit.K)
	case q.Budget < 0:
		return fault.Invalid("the budget %d is negative", q.Budget)
	case !(q.MinRelevance >= 0 && q.MinRelevance <= 1):
		return fault.Invalid("the minimum relevance %v is not between 0 and 1", q.MinRelevance)
	case q.Decay != nil && q.Decay.Validate() != nil:
		return fault.Invalid("%w", q.Decay.Validate())
	}
	return limit.CheckText("the query", q.Text, limit.Query)
}

// request checks a query and puts it in the owner's terms.
func (q Query) request() (wire.RecallRequest, error) {
	req := wire.RecallRequest{
		Text:        q.Text,
		Mode:        wire.Mode(cmp.Or(q.Mode, ModeHybrid)),
		K:           cmp.Or(q.K, 10),
		Decay:       q.Decay,
		Minimum:     q.MinRelevance,
		Explain:     q.Explain,
		Rerank:      q.Rerank,
		PerDocument: q.PerDocument,
		Relevant:    q.Relevant,
	}
	if q.K == 0 && q.Budget > 0 {
		req.K = 100
	}
	err := q.check()
	if err != nil {
		return req, err
	}
	req.Selection, err = q.selection()
	if err != nil {
		return req, err
	}
	if q.History {
		req.Selection.Filter.Validity = store.Past
	}
	req.Why, err = parseOptionalID(q.Why)
	if err != nil {
		return req, err
	}
	if q.Vector != nil && q.Mode != ModeKeyword {
		req.Vector, err = embedding.Normalise(q.Vector)
	}
	return req, err
}

// requestOrLatest is request for the calls to which an empty query means no ranking.
func (q Query) requestOrLatest() (wire.RecallRequest, error) {
	if !q.asksNothing() {
		return q.request()
	}
	if q.K < 0 {
		return wire.RecallRequest{}, fault.Invalid("k is %d, which is negative", q.K)
	}
	selection, err := q.selection()
	return wire.RecallRequest{Mode: wire.Hybrid, K: q.K, Selection: selection}, err
}

// searchReply is the reply to any request that holds a search.
type searchReply interface {
	declinable
	Pending() wire.Scoring
}

// search sends a request that holds a search. With the local models that is one request.
// A model of the caller's embeds the query first, and a reranker of the caller's scores
// the passages that the owner sends back for it.
func search[Reply searchReply](ctx context.Context, s *Scope, req wire.RecallRequest, send func(wire.RecallRequest) (Reply, error)) (Reply, error) {
	if req.Rerank && s.engine.options.Reranker != nil {
		req.Scores = map[string]float32{}
	}
	return withVectors(ctx, s.engine, func(route vectorRoute) (Reply, error) {
		req := req
		if err := route.embedQuery(ctx, &req); err != nil {
			return *new(Reply), err
		}
		for {
			reply, err := send(req)
			unscored := reply.Pending().Unscored
			if err != nil || unscored == nil {
				return reply, err
			}
			req.Scores, err = s.engine.scoreMore(ctx, req, unscored)
			if err != nil {
				return reply, err
			}
		}
	})
}

// scoreMore returns a request's scores with those that the caller's reranker gives some
// more passages.
func (e *Engine) scoreMore(ctx context.Context, req wire.RecallRequest, passages []string) (map[string]float32, error) {
	scores, err := e.options.Reranker.Rerank(ctx, req.Text, passages)
	if err != nil {
		return nil, fault.Unavailable(err)
	}
	all := maps.Clone(req.Scores)
	for i, passage := range passages {
		if len(scores) != len(passages) || !limit.Finite(float64(scores[i])) {
			return nil, fault.New(ErrUnavailable, "the reranker did not give a finite score for each passage")
		}
		all[passage] = scores[i]
	}
	return all, nil
}
