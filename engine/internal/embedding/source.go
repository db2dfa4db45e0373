package embedding

import (
	"cmp"
	"context"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// Source gives the vectors of one model, wherever that runs.
type Source struct {
	Model embed.Model
	// Remote says that the model cannot be asked for its width without being sent text.
	Remote bool
	// Run is not called for NoModel.
	Run func(context.Context, wire.EmbedRequest) (wire.EmbedReply, error)
}

// None reports whether the source makes no vectors.
func (s Source) None() bool { return s.Model.Name == NoModel }

func (s Source) embed(ctx context.Context, req wire.EmbedRequest) (wire.EmbedReply, error) {
	if s.None() {
		return wire.EmbedReply{Model: s.Model, Texts: make([]wire.Embedded, len(req.Texts))}, nil
	}
	req.Model = s.Model
	return s.Run(ctx, req)
}

// All embeds every text of a request, or fails.
func (s Source) All(ctx context.Context, req wire.EmbedRequest) (wire.EmbedReply, error) {
	reply, err := s.embed(ctx, req)
	if err != nil {
		return reply, err
	}
	for _, text := range reply.Texts {
		if text.Err != nil {
			return reply, text.Err.Unpack()
		}
	}
	return reply, nil
}

// Query gives a search the vector of its text, if it needs one.
func (s Source) Query(ctx context.Context, req *wire.RecallRequest) error {
	req.Embedding = wire.Embedding{}
	switch {
	case !NeedsVector(req):
		return nil
	case s.None() && req.Mode == wire.Vector:
		return fault.Invalid("the store's model is %q, so searching by vector needs the query's vector", NoModel)
	case s.None():
		return nil
	}
	reply, err := s.All(ctx, wire.EmbedRequest{Texts: []string{req.Text}, Purpose: embed.Query})
	if err != nil {
		return err
	}
	req.Vector = reply.Texts[0].Windows[0]
	req.Embedding.Model = reply.Model
	return nil
}

// NeedsVector reports whether a search has text that is still to be embedded.
func NeedsVector(req *wire.RecallRequest) bool {
	return req.Mode != wire.Keyword && req.Vector == nil && req.Text != ""
}

// Fill gives vectors to the drafts that need them, and checks those that were
// supplied. It returns the model that all the vectors are of, and for each draft, why
// it cannot be written.
func (s Source) Fill(ctx context.Context, drafts []wire.Draft) (embed.Model, []error) {
	req := wire.EmbedRequest{Split: true}
	var lacking []int
	supplied := false
	for i, d := range drafts {
		switch {
		case d.Record.Is(record.Unindexed):
			drafts[i].Windows = nil
		case d.Windows == nil:
			lacking = append(lacking, i)
			req.Texts = append(req.Texts, d.Record.Searchable())
		default:
			supplied = true
		}
	}

	model := s.Model
	errs := make([]error, len(drafts))
	// A supplied vector must not fix the width of a model that has its own.
	if len(lacking) > 0 || supplied && model.Width == 0 && !s.Remote {
		reply, err := s.embed(ctx, req)
		Learn(&model, reply.Model)
		for n, i := range lacking {
			errs[i] = err
			if err == nil {
				drafts[i].Windows = reply.Texts[n].Windows
				errs[i] = reply.Texts[n].Err.Unpack()
			}
		}
		if err != nil && model.Width == 0 {
			for i := range errs {
				errs[i] = err
			}
		}
	}

	for i, d := range drafts {
		for _, vector := range d.Windows {
			model.Width = cmp.Or(model.Width, len(vector))
			if errs[i] == nil {
				errs[i] = CheckWidth(model, len(vector))
			}
		}
	}
	return model, errs
}
