package owner

import (
	"context"
	"fmt"
	"slices"

	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/gather"
	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/prompt"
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

// search answers a search with hits. Each companion of a hit is a hit beside it.
func (o *Owner) search(ctx context.Context, who wire.Caller, req wire.RecallRequest) (wire.RecallReply, error) {
	purpose := gather.Plain
	if req.Relevant {
		purpose = gather.Relevant
	}
	found, err := o.find(ctx, who, req, purpose)
	reply := wire.RecallReply{Scoring: found.scoring, MoreRows: found.moreRows, Why: found.why}
	if err != nil || reply.Unscored != nil {
		return reply, err
	}
	reply.Hits = make([]wire.Hit, 0, len(found.chosen))
	given := map[record.ID]bool{}
	for _, c := range found.chosen {
		for _, member := range prompt.InOrder(c.Bundle) {
			if given[member.Record.ID] || len(reply.Hits) == req.K {
				continue
			}
			given[member.Record.ID] = true
			hit := wire.Hit{Found: member, Score: c.Score, Relevance: c.Rounded(), Folded: c.Folded}
			if req.Explain {
				hit.Parts = explain(c.Parts)
			}
			reply.Hits = append(reply.Hits, hit)
		}
	}
	return reply, nil
}

// finds are the outcome of a search.
type finds struct {
	scoring  wire.Scoring
	chosen   []*gather.Candidate
	past     bool
	moreRows int
	why      string
}

// find ranks inside one view, and runs the models outside it.
func (o *Owner) find(ctx context.Context, who wire.Caller, req wire.RecallRequest, purpose gather.Purpose) (finds, error) {
	var found finds
	var space store.Space
	findings, err := read(ctx, o, who, func(v rules.View) (*gather.Findings, error) {
		space = v.Settings().Space
		ranking, err := rankRequest(v, req)
		if err != nil {
			return nil, err
		}
		findings, err := gather.Find(v, ranking, purpose)
		if err != nil {
			return nil, err
		}
		hits := findings.Result.Hits
		found.moreRows, err = moreRows(v, ranking.Filter, req.Text, hits[:min(req.K, len(hits))])
		return findings, err
	})
	if err != nil {
		return found, err
	}
	if req.Rerank {
		found.scoring.Unscored, err = o.rerank(ctx, findings.Result, req.Scores)
		if err != nil || found.scoring.Unscored != nil {
			return found, err
		}
	}
	if purpose == gather.Relevant && embedding.ByOwner(space) && space.Model.Name != embedding.NoModel {
		if err := o.weigh(ctx, findings); err != nil {
			return found, err
		}
	}
	found.chosen = findings.Choose()
	found.past = findings.Past
	found.why = findings.Why(req.Why, found.chosen)
	if !slices.ContainsFunc(found.chosen, func(c *gather.Candidate) bool { return c.Record.Place.Row > 0 }) {
		found.moreRows = 0
	}
	return found, nil
}

// weigh has the relevance model read the findings. If it cannot be had, their estimates stand.
func (o *Owner) weigh(ctx context.Context, findings *gather.Findings) error {
	if !findings.WorthReading() {
		return nil
	}
	model, err := o.models.Relevance(ctx)
	if model != nil {
		return findings.Weigh(ctx, model)
	}
	if err != nil && ctx.Err() == nil && o.options.Warn != nil {
		o.options.Warn(fmt.Sprintf("relevance is estimated without its model: %v", err))
	}
	return ctx.Err()
}

func explain(parts rank.Parts) *wire.Parts {
	if !limit.Finite(parts.Cosine) {
		parts.Cosine = 0
	}
	return new(wire.Parts(parts))
}

func rankRequest(v rules.View, req wire.RecallRequest) (rank.Request, error) {
	settings := v.Settings()
	if err := checkVector(settings.Space.Model, req); err != nil {
		return rank.Request{}, err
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
	return r, nil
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
// words that the best row of data among the hits does.
func moreRows(v rules.View, f store.Filter, query string, hits []rank.Hit) (int, error) {
	best := slices.IndexFunc(hits, rank.Hit.IsData)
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
