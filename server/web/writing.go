package web

import (
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/request"
)

func remember(c *call, b request.Entry) (engine.Result, error) {
	e, err := b.Over(engine.Entry{})
	switch {
	case err != nil:
		return engine.Result{}, err
	case c.flag("dry_run"):
		return c.scope.Preview(c.ctx, e)
	}
	return c.scope.Remember(c.ctx, e)
}

func edit(c *call, b editBody) (engine.Result, error) {
	if b.Text != nil {
		if *b.Text == "" {
			return engine.Result{}, fault.Invalid("the text is empty; leave it out to keep it")
		}
		b.Entry.Text = *b.Text
	}
	defaults := engine.Entry{ClearTTL: b.TTL == "never"}
	if defaults.ClearTTL {
		b.TTL = ""
	}
	e, err := b.Over(defaults)
	if err != nil {
		return engine.Result{}, err
	}
	return c.scope.Edit(c.ctx, c.id(), e)
}

type batchReply struct {
	Results []batchResult `json:"results"`
}

type batchResult struct {
	Result *engine.Result `json:"result,omitempty"`
	Error  *failure       `json:"error,omitempty"`
}

func (r *batchResult) fail(err error) { r.Error = &failure{err.Error(), fault.Code(err)} }

func rememberBatch(c *call, b batchBody) (batchReply, error) {
	if len(b.Entries) > 10*maxPage {
		return batchReply{}, fault.Invalid("a batch may have up to %d entries", 10*maxPage)
	}
	reply := batchReply{make([]batchResult, len(b.Entries))}
	var entries []engine.Entry
	var places []*batchResult
	for i, body := range b.Entries {
		if e, err := body.Over(engine.Entry{}); err != nil {
			reply.Results[i].fail(err)
		} else {
			entries = append(entries, e)
			places = append(places, &reply.Results[i])
		}
	}
	results, _ := c.scope.RememberBatch(c.ctx, entries) // each has its own error
	for i, r := range results {
		if r.Err != nil {
			places[i].fail(r.Err)
		} else {
			places[i].Result = &r
		}
	}
	return reply, nil
}

func erase(c *call, b eraseBody) (engine.Receipt, error) {
	e := engine.Erasure{IDs: b.IDs, Documents: b.Documents, Only: b.Only, All: b.All, Recursive: b.Recursive, DryRun: b.DryRun}
	if b.All && !c.params.Has("scope") {
		return engine.Receipt{}, fault.Invalid("erasing a whole scope needs it to be named, as ?scope=")
	}
	if b.Filter != nil {
		f, err := b.Filter.Over(engine.Filter{})
		if err != nil {
			return engine.Receipt{}, err
		}
		e.Filter = &f
	}
	return c.scope.Erase(c.ctx, e)
}

func putDocument(c *call, b documentBody) (engine.DocumentResult, error) {
	return c.scope.PutDocument(c.ctx, engine.Document{ID: b.ID, URL: b.URL}, func(yield func(engine.Entry, error) bool) {
		for _, passage := range b.Passages {
			if !yield(passage.Over(engine.Entry{})) {
				return
			}
		}
	})
}

func review(c *call, b reviewBody) (engine.Review, error) {
	return c.scope.Review(c.ctx, engine.ReviewOptions{Apply: b.Apply})
}

// The policy is the only setting that HTTP reaches. Others say where text is sent.
const policySetting = "judge.policy"

func getJudge(c *call, _ none) (judgeBody, error) {
	settings, err := c.engine.Config(c.ctx)
	return judgeBody{settings[policySetting]}, err
}

func setJudge(c *call, b judgeBody) (judgeBody, error) {
	if c.token.Scope != "" {
		return judgeBody{}, fault.New(engine.ErrDenied, "this needs a token for every scope")
	}
	if b.Policy == "" {
		return judgeBody{}, fault.Invalid("the policy must be retire or flag")
	}
	if err := c.engine.Configure(c.ctx, policySetting, b.Policy); err != nil {
		return judgeBody{}, err
	}
	return getJudge(c, none{})
}
