package web

import (
	"net/http"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/request"
)

const (
	get  = http.MethodGet
	post = http.MethodPost
)

var (
	asOfParameter   = parameter{"as_of", "string", "A time."}
	searchParameter = parameter{"search", "string", "Words that must all occur, in any case and with or without accents."}
)

var routes = []route{
	jsonRoute(get, "/v1/session", "session", "Say what the token allows, and the default scope.", reads, session),
	jsonRoute(get, "/v1/scopes", "listScopes", "List the scopes that the token reaches.", reads, listScopes,
		parameter{"match", "string", "Only paths that hold this text."}, searchParameter, parameter{"limit", "integer", "1000 by default."}),
	jsonRoute(get, "/v1/stats", "stats", "Count memories by status and kind.", reads, stats, asOfParameter),
	jsonRoute(get, "/v1/revision", "revision", "Get a number that changes with every write to the scope.", reads, revision),
	jsonRoute(get, "/v1/quotas", "listQuotas", "List the quotas of the scopes that the token reaches, with their use.", reads, listQuotas),
	jsonRoute(http.MethodPut, "/v1/quotas", "setQuota", "Replace the quota of a scope below the token's own. An empty one removes it.", writes, setQuota),

	jsonRoute(post, "/v1/remember", "remember", "Store a memory, reconciling a fact with what is known.", writes, remember,
		parameter{"dry_run", "boolean", "Only say what would happen."}),
	jsonRoute(post, "/v1/remember/batch", "rememberBatch", "Store memories in order. One that fails does not stop the rest.", writes, rememberBatch),
	jsonRoute(post, "/v1/recall", "recall", "Find memories by meaning and by keyword.", reads, asking(func(c *call, q engine.Query) (engine.Results, error) {
		return c.scope.Search(c.ctx, q)
	})),
	jsonRoute(post, "/v1/context", "context", "Pack the profile and the relevant memories into a prompt block within a budget.", reads, packContext),
	jsonRoute(get, "/v1/profile", "profile", "List the facts that are in every context, the most needed first.", reads,
		func(c *call, _ none) (page, error) { return pageOf(c.scope.Profile(c.ctx)) }),
	jsonRoute(post, "/v1/changes", "changes", "List how facts have changed.", reads, asking(changes)),
	jsonRoute(post, "/v1/list", "list", "List memories a page at a time, in the order written.", reads, list),
	jsonRoute(post, "/v1/summarize", "summarize", "Count and sum everything that passes a filter.", reads, summarize),

	jsonRoute(get, "/v1/memories/{id}", "get", "Get a memory.", reads, func(c *call, _ none) (engine.Memory, error) { return c.scope.Get(c.ctx, c.id()) }),
	jsonRoute(get, "/v1/memories/{id}/history", "history", "List every version of a memory, oldest first.", reads,
		func(c *call, _ none) (page, error) { return pageOf(c.scope.History(c.ctx, c.id())) }),
	jsonRoute(get, "/v1/memories/{id}/around", "around", "Get a turn or passage with its neighbours.", reads,
		func(c *call, _ none) (page, error) { return pageOf(c.scope.Around(c.ctx, c.id(), c.number("n", 2))) }, parameter{"n", "integer", "How many on either side; 2 by default."}),
	jsonRoute(http.MethodPut, "/v1/memories/{id}", "edit", "Write the next version of a memory, or change its tags, metadata or nature alone.", writes, edit),
	changeRoute("forget", "Take a memory out of recall, keeping its history.", func(c *call) error { return c.scope.Forget(c.ctx, c.id()) }),
	changeRoute("restore", "Undo a forget, a supersession, a merge or the outdating of a claim.", func(c *call) error { return c.scope.Restore(c.ctx, c.id()) }),
	changeRoute("pin", "Put a memory first in every context.", func(c *call) error { return c.scope.Pin(c.ctx, c.id()) }),
	changeRoute("unpin", "Undo a pin.", func(c *call) error { return c.scope.Unpin(c.ctx, c.id()) }),
	changeRoute("leave-profile", "Take a fact out of the profile.", func(c *call) error { return c.scope.LeaveProfile(c.ctx, c.id()) }),
	changeRoute("rejoin-profile", "Undo a leave-profile.", func(c *call) error { return c.scope.RejoinProfile(c.ctx, c.id()) }),
	changeRoute("confirm", "Raise a memory to the source user.", func(c *call) error { return c.scope.Confirm(c.ctx, c.id()) }),
	rulingRoute("resolve", "Settle a memory's conflicts in its favour, or make it supersede one other memory.", request.Ruling{}),
	rulingRoute("keep-both", "Settle a memory's conflicts by letting all stand.", request.Ruling{KeepBoth: true}),
	rulingRoute("unresolve", "Undo a resolve or a keep-both.", request.Ruling{Undo: true}),
	changeRoute("reinstate", "Undo the supersession, merge or outdated claim that one other memory caused.",
		func(c *call) error { return c.scope.Reinstate(c.ctx, c.id(), c.params.Get("other")) }, parameter{"other", "string", "The id of that memory."}),
	jsonRoute(get, "/v1/decisions", "decisions", "List what a judge has lately retired, outdated or merged, the latest first.", reads, decisions),
	jsonRoute(get, "/v1/conflicts", "conflicts", "List the open conflicts.", reads, conflicts),
	jsonRoute(post, "/v1/review", "review", "Judge the scope's supersessions, merges and conflicts again.", reads, review),
	jsonRoute(get, "/v1/judge", "getJudge", "Get the store's judging policy.", reads, getJudge),
	jsonRoute(http.MethodPut, "/v1/judge", "setJudge", "Set the store's judging policy, with a token for every scope.", writes, setJudge),
	jsonRoute(post, "/v1/erase", "erase", "Remove memories from every file of the store, for good.", writes, erase),

	jsonRoute(get, "/v1/documents", "documents", "List the scope's documents.", reads, documents),
	jsonRoute(http.MethodPut, "/v1/documents", "putDocument", "Replace a document's passages, all at once.", writes, putDocument),
	jsonRoute(get, "/v1/passages", "passages", "Read a document's passages in order.", reads, passages,
		parameter{"document", "string", "The document's id."}, parameter{"after", "integer", "The previous page's next."}, parameter{"limit", "integer", "100 by default."}),
	jsonRoute(http.MethodPut, "/v1/files", "putFile", "Ingest a file as the document with its name.", writes, putFile),
	jsonRoute(get, "/v1/graph/names", "graphNames", "Find entities by a part of their name, the closest first.", reads, graphNames,
		searchParameter, asOfParameter, parameter{"limit", "integer", "1000 by default."}),
	jsonRoute(get, "/v1/graph", "graph", "Read the entity graph, or the part around one name.", reads, readGraph,
		parameter{"around", "string", "An entity's name."}, asOfParameter, parameter{"limit", "integer", "The most entities and relations; 1000 by default."}),
	{method: get, path: "/v1/export", name: "export", about: "Export the scope and those below it, as JSON Lines.", access: reads, serve: export},
}

func changeRoute(verb, about string, change func(*call) error, parameters ...parameter) route {
	return jsonRoute(post, "/v1/memories/{id}/"+verb, verb, about, writes, func(c *call, _ none) (engine.Memory, error) {
		if err := change(c); err != nil {
			return engine.Memory{}, err
		}
		return c.scope.Get(c.ctx, c.id())
	}, parameters...)
}

func rulingRoute(verb, about string, kind request.Ruling) route {
	return changeRoute(verb, about, func(c *call) error {
		ruling := kind
		ruling.ID = c.id()
		if c.params.Has("other") {
			ruling.Other = new(c.params.Get("other"))
		}
		return ruling.Apply(c.ctx, c.scope)
	}, parameter{"other", "string", "The id of the other memory, to rule on that pair alone."})
}

// queryFields embeds a query under a name that does not hide its own field Query from the schema.
type queryFields = request.Query

type contextBody struct {
	queryFields
	Fill bool `json:"fill,omitempty" jsonschema:"Fill the budget whatever the relevance."`
}

func packContext(c *call, b contextBody) (engine.Block, error) {
	q, err := b.Over(engine.Query{})
	if err != nil {
		return engine.Block{}, err
	}
	return c.scope.Context(c.ctx, engine.ContextQuery{Query: q, Fill: b.Fill})
}

func asking[Out any](answer func(*call, engine.Query) (Out, error)) func(*call, request.Query) (Out, error) {
	return func(c *call, b request.Query) (out Out, err error) {
		q, err := b.Over(engine.Query{})
		if err != nil {
			return out, err
		}
		return answer(c, q)
	}
}
