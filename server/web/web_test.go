package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/memstone/memstone/agent/tools"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/testenv"
	"github.com/memstone/memstone/storage"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type fixture struct {
	*testing.T
	engine   *engine.Engine
	embedder *testenv.Embedder
	handler  http.Handler
	log      bytes.Buffer
}

func newFixture(t *testing.T, o Options) *fixture {
	embedder := &testenv.Embedder{}
	f := newFixtureOn(t, storage.Folder(t.TempDir(), storage.Options{}), engine.Options{Embedder: embedder, DisableJudge: true}, o)
	f.embedder = embedder
	return f
}

func newFixtureOn(t *testing.T, store storage.Store, options engine.Options, o Options) *fixture {
	f := &fixture{T: t}
	var err error
	f.engine, err = engine.OpenStore(t.Context(), store, options)
	check(t, err)
	t.Cleanup(func() { check(t, f.engine.Close()) })
	o.Logger = slog.New(slog.NewTextHandler(&f.log, nil))
	f.handler = NewHandler(f.engine, o)
	return f
}

func (f *fixture) token(scope string, write bool) string {
	_, secret, err := f.engine.CreateToken(f.Context(), engine.Token{Scope: scope, Write: write})
	check(f.T, err)
	return secret
}

func (f *fixture) send(token, method, target, body string, headers ...string) (int, string) {
	r := httptest.NewRequest(method, "http://localhost:7421"+target, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+token)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if r.Header.Set(name, value); name == "Host" {
			r.Host = value
		}
	}
	w := httptest.NewRecorder()
	f.handler.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

func (f *fixture) want(status int, token, method, target, body string, headers ...string) string {
	f.Helper()
	got, reply := f.send(token, method, target, body, headers...)
	if got != status {
		f.Errorf("%s %s %v: got %d, want %d: %.300s", method, target, headers, got, status, reply)
	}
	return reply
}

// plant gives a scope a conflict, a document and an entity that all hold a word, and returns an id.
func (f *fixture) plant(token, scope, word string) string {
	var first struct{ ID string }
	check(f.T, json.Unmarshal([]byte(f.want(200, token, post, "/v1/remember?scope="+scope, fmt.Sprintf(`{"text": "a %s", "key": "k", "meta": {"n": 1}}`, word))), &first))
	f.want(200, token, post, "/v1/remember?scope="+scope, fmt.Sprintf(`{"text": "another %s", "key": "k", "source": "agent"}`, word))
	f.want(200, token, http.MethodPut, "/v1/documents?scope="+scope, fmt.Sprintf(`{"id": "/%s", "passages": [{"text": "a %[1]s"}]}`, word))
	f.want(200, token, post, "/mcp?tools=graph&scope="+scope, toolCall("create_entities", fmt.Sprintf(`{"entities": [{"name": %q, "entityType": "t", "observations": []}]}`, word)))
	return first.ID
}

func toolCall(name, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`, name, arguments)
}

// bodyFor returns a good request for a route, aimed at a memory.
func bodyFor(t *testing.T, r route, id string) string {
	body, known := map[string]string{
		"remember": `{"text": "x", "from": ["ID"]}`, "rememberBatch": `{"entries": [{"text": "x", "from": ["ID"]}]}`, "edit": `{"text": "x"}`,
		"recall": `{"query": "a", "why": "ID", "explain": true}`, "context": `{"query": "a", "budget": 500}`, "changes": `{}`,
		"putFile": `{"name": "a.txt", "data": "YSBub3Rl"}`, "review": `{}`, "setJudge": `{"policy": "flag"}`, "setQuota": `{"max_records": 1000}`,
		"list": `{"all": true}`, "summarize": `{"group_by": "document"}`, "erase": `{"ids": ["ID"]}`, "putDocument": `{"id": "d", "passages": []}`,
	}[r.name]
	if known != (r.in != nil) {
		t.Fatalf("the tests need a body for %s", r.name)
	}
	return strings.ReplaceAll(body, "ID", id)
}

func (f *fixture) exportOf(scope string) string {
	var out strings.Builder
	check(f.T, f.engine.Export(f.Context(), &out, scope))
	return out.String()
}

func TestATokenGetsNothingOfAnotherScope(t *testing.T) {
	f := newFixture(t, Options{Scope: "acme"})
	root, ana, reader := f.token("", true), f.token("acme/ana", true), f.token("acme/ana", false)
	var ids []string
	others := []string{"acme", "acme/anatoly", "hushed"}
	for _, scope := range others {
		ids = append(ids, f.plant(root, scope, "hushed"))
	}
	own := f.plant(ana, "acme/ana", "mine")
	snapshot := func() string {
		return f.exportOf("hushed") + f.exportOf("acme/anatoly") + f.want(200, root, post, "/v1/list", `{"all": true}`)
	}
	before := snapshot()
	try := func(method, target, body string) int {
		status, reply := f.send(ana, method, target, body)
		if strings.Contains(reply, "hushed") || strings.Contains(reply, "anatoly") || status >= 500 {
			t.Errorf("%s %s %s: %d %s", method, target, body, status, reply)
		}
		return status
	}
	for _, r := range routes {
		for i, id := range ids {
			path, body := strings.Replace(r.path, "{id}", id, 1), bodyFor(t, r, id)
			for _, query := range []string{"?scope=" + others[i], "?with=" + others[i], "?scope=acme/ana/..", "?scope=", "?scope=acme/ana&scope=acme"} {
				if status := try(r.method, path+query, body); status != 400 && status != 403 {
					t.Errorf("%s%s gave %d", r.name, query, status)
				}
			}
			try(r.method, path+"?parents=true&children=true", body)
		}
		path := strings.Replace(r.path, "{id}", own, 1)
		f.want(401, "", r.method, path, "")
		if r.access == writes {
			f.want(403, reader, r.method, path, bodyFor(t, r, own))
		}
	}
	scope, _ := f.engine.Scope("x")
	for _, tool := range tools.New(scope, tools.Options{Groups: []tools.Group{tools.Memory, tools.Graph, tools.Notes}}).Tools() {
		for _, arguments := range []string{`{}`, `{"query": "a"}`, `{"query": "a", "scope": "acme"}`, `{"id": "ID"}`, `{"ids": ["ID"]}`, `{"command": "view", "path": "/memories"}`} {
			call := toolCall(tool.Name, strings.ReplaceAll(arguments, "ID", ids[0]))
			if try(post, "/mcp?tools=memory&tools=graph&tools=notes&parents=true", call) != 200 || try(post, "/mcp?scope=acme", call) != 403 {
				t.Errorf("the tool %s was not reached, or not refused", tool.Name)
			}
		}
	}
	if f.want(403, ana, get, "/metrics", ""); snapshot() != before {
		t.Error("another scope was changed")
	}
	if log := f.log.String(); strings.Contains(log, "hushed") || strings.Contains(log, "mst_") || !strings.Contains(log, "/v1/recall") {
		t.Errorf("the log holds text or a token, or nothing: %.500s", log)
	}
}

func TestEveryRouteAnswersAsDescribed(t *testing.T) {
	f := newFixture(t, Options{})
	root := f.token("", true)
	var d description
	check(t, json.Unmarshal([]byte(f.want(200, "", get, "/openapi.json", "")), &d))
	for _, r := range routes {
		id := f.plant(root, r.name, "word")
		if r.name == "unresolve" {
			f.want(200, root, post, "/v1/memories/"+id+"/resolve?scope="+r.name, "")
		}
		query := "?scope=" + r.name
		switch r.name {
		case "passages":
			query += "&document=/word"
		case "reinstate":
			var next struct{ ID string }
			check(t, json.Unmarshal([]byte(f.want(200, root, post, "/v1/remember"+query, `{"text": "next", "key": "k"}`)), &next))
			query += "&other=" + next.ID
		}
		reply := f.want(200, root, r.method, strings.Replace(r.path, "{id}", id, 1)+query, bodyFor(t, r, id))
		if r.out == nil {
			continue
		}
		schema, err := d.Paths[r.path][strings.ToLower(r.method)].Responses["200"].Content["application/json"]["schema"].Resolve(nil)
		check(t, err)
		var value any
		check(t, json.Unmarshal([]byte(reply), &value))
		if err := schema.Validate(value); err != nil {
			t.Errorf("%s: %v", r.name, err)
		}
		for _, bad := range []string{`{"unknown": 1}`, `[`, `{} {}`, "\"\xff\"", `{"at": "never", "to": "never", "ids": 1, "entries": 1}`} {
			f.want(400, root, r.method, strings.Replace(r.path, "{id}", id, 1), bad)
		}
	}
}

func TestWritersAndPeopleOverruleTheJudge(t *testing.T) {
	f := newFixture(t, Options{})
	ana := f.token("ana", true)
	has := func(method, target, body string, parts ...string) (id string) {
		t.Helper()
		reply := f.want(200, ana, method, target, body)
		for _, part := range parts {
			if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(reply, absent) == negated {
				t.Errorf("%s %s: want %s in %s", target, body, part, reply)
			}
		}
		var m struct{ ID string }
		check(t, json.Unmarshal([]byte(reply), &m))
		return m.ID
	}
	old := has(post, "/v1/remember", `{"text": "Nomad", "nature": "rule", "tags": ["ops"]}`, `"nature":"rule"`, `"related":[]`)
	oldPath := "/v1/memories/" + old
	has(http.MethodPut, oldPath, `{"nature": "state", "meta": {"n": 1}}`, old)
	has(get, oldPath, "", `"nature":"state"`, `"n":1`, "ops")
	has(http.MethodPut, oldPath, `{"tags": []}`, old)
	has(get, oldPath, "", `"n":1`, "!ops")
	f.want(400, ana, http.MethodPut, oldPath, `{"text": ""}`)

	newPath := "/v1/memories/" + has(post, "/v1/remember", `{"text": "Kamal", "replaces": ["`+old+`"]}`, `"superseded":["`+old)
	has(post, oldPath+"/restore", "", `"current"`)
	f.want(400, ana, post, newPath+"/resolve?other=", "")
	has(post, newPath+"/resolve?other="+old, "")
	has(get, oldPath, "", `"status":"superseded"`)
	has(post, newPath+"/unresolve?other="+old, "")
	has(get, oldPath, "", `"current"`)

	f.want(403, f.token("ana", false), post, "/v1/review", `{"apply": true}`)
	f.want(403, ana, http.MethodPut, "/v1/judge", `{"policy": "flag"}`)
	has(get, "/v1/judge", "", "retire")
	f.want(400, f.token("", true), http.MethodPut, "/v1/judge", `{"policy": "never"}`)
	f.want(200, f.token("", true), http.MethodPut, "/v1/judge", `{"policy": "flag"}`)
	has(get, "/v1/judge", "", "flag")
}

func TestGuards(t *testing.T) {
	f := newFixture(t, Options{Hosts: []string{"memory.example"}, MaxBodyBytes: 100, MaxInFlight: 1})
	created, root, err := f.engine.CreateToken(t.Context(), engine.Token{Write: true})
	check(t, err)
	for _, path := range []string{"/", "/page/main.js", "/healthz", "/openapi.json", "/metrics", "/v1/stats"} {
		f.want(200, root, get, path, "", "Host: memory.example", "Origin: https://memory.example")
		f.want(200, root, get, path, "", "Host: [::1]:7421")
	}
	for _, path := range []string{"/", "/healthz", "/v1/stats", "/mcp", "/missing"} {
		for _, header := range []string{"Host: localhost.example", "Origin: http://localhost:1", "Origin: null"} {
			f.want(403, root, get, path, "", header)
		}
	}
	f.want(413, root, post, "/v1/remember", `{"text": "`+strings.Repeat("x", 100)+`"}`)
	f.want(400, root, post, "/v1/erase", `{"all": true}`)
	f.want(400, root, get, "/v1/stats?scpoe=ben", "")
	f.embedder.Fail = func(string) error { // runs while the one place is taken
		f.want(429, root, get, "/v1/stats", "")
		f.want(200, "", get, "/healthz", "")
		return nil
	}
	f.want(200, root, post, "/v1/remember", `{"text": "x"}`)
	if metrics := f.want(200, root, get, "/metrics", ""); !strings.Contains(metrics, `memstone_http_requests_total{route="GET /v1/stats",status="429"} 1`) {
		t.Errorf("the shed request was not counted:\n%.500s", metrics)
	}
	check(t, f.engine.RevokeToken(t.Context(), created.ID))
	f.want(401, root, get, "/v1/stats", "")
}

func TestShutdownLetsARequestFinish(t *testing.T) {
	f := newFixture(t, Options{})
	l := httptest.NewUnstartedServer(nil).Listener
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- Serve(ctx, l, f.engine, Options{}) }()
	f.embedder.Fail = func(string) error { stop(); return nil }
	r, _ := http.NewRequest(post, "http://"+l.Addr().String()+"/v1/remember", strings.NewReader(`{"text": "last words"}`))
	r.Header.Set("Authorization", "Bearer "+f.token("", true))
	resp, err := http.DefaultClient.Do(r)
	check(t, err)
	defer resp.Body.Close()
	if reply, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusOK || <-served != nil {
		t.Errorf("got %s", reply)
	}
}
