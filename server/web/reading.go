package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/memstone/memstone/agent/graph"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/meter"
	"github.com/memstone/memstone/internal/span"
)

const (
	maxPage = 1000
	// pageFrame is no less than the JSON of a page takes beside its memories.
	pageFrame = 64
)

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T { return append(make([]T, 0, len(list)), list...) }

type done struct {
	OK bool `json:"ok"`
}

type sessionReply struct {
	Token engine.Token `json:"token"`
	Scope string       `json:"scope"`
}

func session(c *call, _ none) (sessionReply, error) {
	return sessionReply{c.token, c.scope.Path()}, nil
}

func (c *call) asOf() (time.Time, error) { return span.Time(c.params.Get("as_of")) }

func stats(c *call, _ none) (engine.Counts, error) {
	at, err := c.asOf()
	if err != nil {
		return engine.Counts{}, err
	}
	return c.scope.Count(c.ctx, engine.Filter{AsOf: at})
}

type revisionReply struct {
	Revision uint64 `json:"revision"`
}

func revision(c *call, _ none) (revisionReply, error) {
	n, err := c.scope.Revision(c.ctx)
	return revisionReply{n}, err
}

type scopeList struct {
	Scopes []scopeItem `json:"scopes"`
	Total  int         `json:"total"`
}

type scopeItem struct {
	Scope   string `json:"scope"`
	Records int    `json:"records"`
}

func listScopes(c *call, _ none) (scopeList, error) {
	root := c.token.Scope
	if c.params.Has("scope") {
		root = c.scope.Path()
	}
	scopes, err := c.engine.Scopes(c.ctx, root)
	out, match, limit := scopeList{Scopes: []scopeItem{}}, c.params.Get("match"), c.number("limit", maxPage)
	for _, s := range scopes {
		if strings.Contains(s.Path, match) && holdsWords(s.Path, c.params.Get("search")) {
			if out.Total++; out.Total <= limit {
				out.Scopes = append(out.Scopes, scopeItem{s.Path, s.Records})
			}
		}
	}
	return out, err
}

type page struct {
	Memories []engine.Memory `json:"memories"`
	Next     string          `json:"next,omitempty" jsonschema:"Send it as after for the next page."`
}

func pageOf(memories []engine.Memory, err error) (page, error) {
	return page{Memories: orEmpty(memories)}, err
}

func list(c *call, b listBody) (page, error) {
	f, err := b.Over(engine.Filter{})
	if err != nil {
		return page{}, err
	}
	if b.AnyCase {
		f, _, err = c.scope.Respell(c.ctx, f)
		if err != nil {
			return page{}, err
		}
	}
	if b.Limit < 0 || b.Limit > maxPage {
		return page{}, fault.Invalid("the limit must be from 1 to %d", maxPage)
	}
	limit := cmp.Or(b.Limit, 100)
	p := page{Memories: []engine.Memory{}}
	room := c.limits.replyBytes - pageFrame
	for m, err := range c.scope.Each(c.ctx, engine.Listing{Filter: f, All: b.All, Reverse: b.Reverse, After: b.After, Limit: limit + 1}) {
		if err != nil {
			return page{}, err
		}
		encoded, err := json.Marshal(m)
		if err != nil {
			return page{}, err
		}
		room -= int64(len(encoded) + len(","))
		if n := len(p.Memories); n == limit || n > 0 && room < 0 {
			p.Next = p.Memories[n-1].ID
			break
		}
		p.Memories = append(p.Memories, m)
	}
	return p, nil
}

func summarize(c *call, b summaryBody) (engine.Summary, error) {
	f, err := b.Over(engine.Filter{})
	if err != nil {
		return engine.Summary{}, err
	}
	var warnings []string
	if b.AnyCase {
		f, warnings, err = c.scope.Respell(c.ctx, f)
		if err != nil {
			return engine.Summary{}, err
		}
	}
	sums, err := engine.Aggregate{Sum: b.Sum, CountRepeats: b.CountRepeats}.Grouped(append([]string{b.GroupBy}, b.ThenBy...)...)
	if err != nil {
		return engine.Summary{}, err
	}
	summary, err := c.scope.Summarize(c.ctx, engine.Listing{Filter: f}, sums)
	summary.Warnings = append(warnings, summary.Warnings...)
	return summary, err
}

type changeList struct {
	Changes []engine.Change `json:"changes"`
}

func changes(c *call, q engine.Query) (changeList, error) {
	found, err := c.scope.Changes(c.ctx, q)
	return changeList{orEmpty(found)}, err
}

type conflictList struct {
	Conflicts []engine.Dispute `json:"conflicts"`
}

func conflicts(c *call, _ none) (conflictList, error) {
	found, err := c.scope.Conflicts(c.ctx)
	return conflictList{orEmpty(found)}, err
}

type documentList struct {
	Documents []engine.Document `json:"documents"`
}

func documents(c *call, _ none) (documentList, error) {
	found, err := c.scope.Documents(c.ctx)
	return documentList{orEmpty(found)}, err
}

type graphReply struct {
	graph.View
	Truncated bool `json:"truncated,omitempty"`
}

func readGraph(c *call, _ none) (graphReply, error) {
	at, err := c.asOf()
	if err != nil {
		return graphReply{}, err
	}
	g := graph.New(c.scope, graph.Options{})
	var v graph.View
	if name := c.params.Get("around"); name != "" {
		v, err = g.Neighbours(c.ctx, at, name, 1)
	} else {
		v, err = g.ReadAt(c.ctx, at)
	}
	limit := c.number("limit", maxPage)
	cut := graph.View{Entities: orEmpty(v.Entities[:min(limit, len(v.Entities))]), Relations: orEmpty(v.Relations[:min(limit, len(v.Relations))])}
	return graphReply{cut, max(len(v.Entities), len(v.Relations)) > limit}, err
}

// export may take as long as it likes, provided that the caller keeps reading.
func export(c *call) error {
	if err := c.open(nil); err != nil {
		return err
	}
	if err := meter.From(c.ctx).Charge(exportBytes); err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "application/jsonl")
	out := &patient{call: c}
	err := c.engine.Export(c.r.Context(), out, c.scope.Path())
	if err != nil && out.started {
		// Cutting the connection is the only way left to say that the export is not whole.
		_ = http.NewResponseController(c.w).SetWriteDeadline(time.Unix(1, 0))
	}
	return err
}

type patient struct {
	*call
	started bool
}

func (p *patient) Write(data []byte) (int, error) {
	p.started = true
	_ = http.NewResponseController(p.w).SetWriteDeadline(time.Now().Add(p.Timeout)) // not every writer has one
	return p.w.Write(data)
}
