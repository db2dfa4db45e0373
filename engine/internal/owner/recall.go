package owner

import (
	"context"
	"slices"

	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/rank"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

var modes = map[wire.Mode]rank.Mode{wire.Hybrid: rank.Hybrid, wire.Vector: rank.Vector, wire.Keyword: rank.Keyword}

func (o *Owner) recall(ctx context.Context, who wire.Caller, req wire.RecallRequest) (wire.RecallReply, error) {
	source, declined, err := o.embedQuery(ctx, &req)
	if err != nil || declined.Declined {
		return wire.RecallReply{Scoring: declined}, err
	}
	reply, err := o.search(ctx, who, req)
	if err != nil || !req.Count || source == nil || reply.Unscored != nil {
		return reply, err
	}
	model, err := o.tokenizer(ctx, source.Model)
	if err != nil {
		return reply, err
	}
	reply.Tokens = embedding.CountAll(model, o.options.HitTexts(reply))
	return reply, nil
}

// embedQuery gives a search its vector, if the caller has left that to the owner. It then
// returns the store's model, or says that the owner does not run it.
func (o *Owner) embedQuery(ctx context.Context, req *wire.RecallRequest) (*embedding.Source, wire.Scoring, error) {
	var scoring wire.Scoring
	if !req.Embedding.ByOwner {
		return nil, scoring, nil
	}
	source, err := o.source(ctx, req.Embedding)
	if err != nil {
		return nil, scoring, err
	}
	if source == nil {
		scoring.Declined = true
		return nil, scoring, nil
	}
	return source, scoring, source.Query(ctx, req)
}

// search ranks inside one view, and reranks outside it.
func (o *Owner) search(ctx context.Context, who wire.Caller, req wire.RecallRequest) (wire.RecallReply, error) {
	var reply wire.RecallReply
	shown := map[record.ID]wire.Found{}
	result, err := read(ctx, o, who, func(v rules.View) (*rank.Result, error) {
		result, err := rankIn(v, req)
		if err != nil {
			return nil, err
		}
		f := v.Filter(req.Selection)
		for _, h := range result.Hits {
			shown[h.Record.ID], err = v.Show(h.Record, f.Moment)
			if err != nil {
				return nil, err
			}
		}
		reply.MoreRows, err = moreRows(v, *f, req.Text, result.Hits[:min(req.K, len(result.Hits))])
		return result, err
	})
	if err != nil {
		return reply, err
	}
	if req.Rerank {
		reply.Unscored, err = o.rerank(ctx, result, req.Scores)
		if err != nil || reply.Unscored != nil {
			return reply, err
		}
	}

	reply.Why = result.Why
	reply.Hits = make([]wire.Hit, len(result.Hits))
	for i, h := range result.Hits {
		reply.Hits[i] = wire.Hit{Found: shown[h.Record.ID], Score: h.Score, Folded: h.Folded}
		if req.Explain {
			reply.Hits[i].Parts = explain(h.Parts)
		}
	}
	return reply, nil
}

func explain(parts rank.Parts) *wire.Parts {
	if !limit.Finite(parts.Cosine) {
		parts.Cosine = 0
	}
	return new(wire.Parts(parts))
}

func rankIn(v rules.View, req wire.RecallRequest) (*rank.Result, error) {
	settings := v.Settings()
	if err := checkVector(settings.Space.Model, req); err != nil {
		return nil, err
	}
	r := rank.Request{
		Text:         req.Text,
		Vector:       req.Vector,
		Mode:         modes[req.Mode],
		K:            req.K,
		Filter:       *v.Filter(req.Selection),
		Now:          v.Now(req.Selection),
		MinRelevance: req.Minimum,
		Rerank:       req.Rerank,
		PerDocument:  req.PerDocument,
		Why:          req.Why,
	}
	switch {
	case req.Decay == nil:
		r.Decay = decayOf(settings.Config)
	case req.Decay.HalfLife > 0:
		r.Decay = func(string) decay.Curve { return *req.Decay }
	}
	return rank.Rank(v, r)
}

// checkVector refuses a query's vector that is not of the store's model.
func checkVector(stored embed.Model, req wire.RecallRequest) error {
	if req.Vector == nil {
		return nil
	}
	if made := req.Embedding.Model; made.Name != "" {
		if err := embedding.CheckModel(stored, made); err != nil {
			return err
		}
	}
	return embedding.CheckWidth(stored, len(req.Vector))
}

// moreRows counts the passages, beyond the hits, that share with the query all the
// words that the best table row among the hits does.
func moreRows(v rules.View, f store.Filter, query string, hits []rank.Hit) (int, error) {
	best := slices.IndexFunc(hits, func(h rank.Hit) bool { return h.Record.Place.Row > 0 })
	if best < 0 {
		return 0, nil
	}
	row := terms.Analyze(hits[best].Record.Text)
	shared := slices.DeleteFunc(terms.Analyze(query), func(term string) bool {
		return terms.IsStop(term) || !slices.Contains(row, term)
	})
	if len(shared) == 0 {
		return 0, nil
	}
	f.Kinds = []string{record.Chunk}
	f.Terms = slices.Concat(f.Terms, shared)
	more, err := countIn(v, &f)
	if err != nil {
		return 0, err
	}
	for _, h := range hits {
		held := terms.Analyze(h.Record.Searchable())
		lacksOne := slices.ContainsFunc(shared, func(term string) bool { return !slices.Contains(held, term) })
		if h.Record.Kind == record.Chunk && !lacksOne {
			more -= 1 + h.Folded
		}
	}
	return max(more, 0), nil
}
