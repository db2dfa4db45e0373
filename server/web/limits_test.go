package web

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/meter"
)

func (f *fixture) limited(t engine.Token) string {
	_, secret, err := f.engine.CreateToken(f.Context(), t)
	check(f.T, err)
	return secret
}

// begin sends a request's head and none of its body, and returns the first status that
// comes back. That is 100 if the server is now waiting for the body.
func begin(t *testing.T, server *httptest.Server, token, path string) int {
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: 50\r\nExpect: 100-continue\r\n\r\n", path, token)
	var status int
	_, err = fmt.Fscanf(bufio.NewReader(conn), "HTTP/1.1 %d", &status)
	check(t, err)
	return status
}

func TestOneTokensUnfinishedBodiesStopNobodyElse(t *testing.T) {
	f := newFixture(t, Options{})
	server := httptest.NewServer(NewHandler(f.engine, Options{}))
	t.Cleanup(server.Close)
	hog, ben, small := f.token("hog", false), f.token("ben", true), f.limited(engine.Token{MaxInFlight: 1})
	want := func(status int, token, path string) {
		t.Helper()
		if got := begin(t, server, token, path); got != status {
			t.Fatalf("%s: got %d, want %d", path, got, status)
		}
	}
	paths := []string{"/v1/recall", "/mcp"}
	for i := range defaultInFlight {
		want(http.StatusContinue, hog, paths[i%2])
	}
	for _, path := range paths {
		want(http.StatusTooManyRequests, hog, path)
		want(http.StatusUnauthorized, "a stranger", path)
	}
	want(http.StatusContinue, small, "/mcp")
	want(http.StatusTooManyRequests, small, "/v1/recall")
	for range 100 {
		want(http.StatusContinue, ben, "/v1/remember")
	}
}

func TestTheGateKeepsItsCapacityForTheOthers(t *testing.T) {
	g, roomy := newGate(4), limits{inFlight: 100}
	admitted := func(token string) (n int) {
		for {
			if _, err := g.enter(token, roomy); err != nil {
				return n
			}
			n++
		}
	}
	if got := fmt.Sprint(admitted("a"), admitted("b"), admitted("c"), admitted("a")); got != "4 4 0 0" {
		t.Errorf("admitted %s", got)
	}
	g.leave("b")
	if got := admitted("c"); got != 1 {
		t.Errorf("admitted %d in the place of one", got)
	}
}

func TestEachTokenHasItsOwnRate(t *testing.T) {
	f := newFixture(t, Options{TokenRate: 0.001})
	ana, ben, quick := f.token("ana", true), f.token("ben", true), f.limited(engine.Token{MaxRate: 1e6})
	f.want(200, ana, get, "/v1/stats", "")
	f.want(429, ana, post, "/mcp", toolCall("list", "{}"))
	f.want(200, ben, get, "/v1/stats", "")
	for range 5 {
		f.want(200, quick, get, "/v1/stats", "")
	}
	r := httptest.NewRequest(get, "http://localhost/v1/stats", nil)
	r.Header.Set("Authorization", "Bearer "+ana)
	w := httptest.NewRecorder()
	f.handler.ServeHTTP(w, r)
	if wait := w.Header().Get("Retry-After"); w.Code != 429 || len(wait) < 3 || !strings.Contains(w.Body.String(), `"busy"`) {
		t.Errorf("got %d, a wait of %q, and %s", w.Code, wait, w.Body)
	}
}

func TestNoReplyPassesATokensLimit(t *testing.T) {
	const limit, count = 10_000, 20
	f := newFixture(t, Options{MaxReplyBytes: limit})
	ana, roomy := f.token("ana", true), f.limited(engine.Token{Scope: "ana", MaxReplyBytes: 1 << 20})
	for i := range count {
		// JSON spends six bytes on each of these characters.
		f.want(200, ana, post, "/v1/remember", fmt.Sprintf(`{"text": "long %d %s"}`, i, strings.Repeat("<", 400)))
	}
	seen, pages := map[string]bool{}, 0
	for p := (page{}); pages == 0 || p.Next != ""; pages++ {
		reply := f.want(200, ana, post, "/v1/list", fmt.Sprintf(`{"after": %q}`, p.Next))
		p = page{}
		check(t, json.Unmarshal([]byte(reply), &p))
		for _, m := range p.Memories {
			seen[m.ID] = true
		}
		if len(reply) > limit {
			t.Errorf("a page of %d bytes", len(reply))
		}
	}
	if len(seen) != count || pages != 7 {
		t.Errorf("%d memories in %d pages", len(seen), pages)
	}
	const search = `{"query": "long", "k": 20}`
	if reply := f.want(413, ana, post, "/v1/recall", search); !strings.Contains(reply, "too_large") {
		t.Error(reply)
	}
	f.want(200, roomy, post, "/v1/recall", search)
	if export := f.want(200, ana, get, "/v1/export", ""); strings.Count(export, `"text":"long `) != count {
		t.Error("the export was cut")
	}

	tiny := f.limited(engine.Token{Scope: "ana", Write: true, MaxReplyBytes: 10})
	f.want(200, tiny, post, "/v1/remember", `{"text": "a write is always answered"}`)
	if reply := f.want(200, tiny, post, "/mcp", toolCall("recall", `{"query": "long"}`)); !strings.Contains(reply, "the limit is 10") {
		t.Error(reply)
	}
}

func TestATokensRequestsShareItsMemory(t *testing.T) {
	var ledger meter.Ledger
	account := meter.Account{Name: "ana", Limit: 100}
	first, second := ledger.Open(account), ledger.Open(account)
	check(t, first.Charge(80))
	check(t, ledger.Open(meter.Account{Name: "ben", Limit: 100}).Charge(100))
	if busy, large := fault.Code(second.Charge(30)), fault.Code(first.Charge(30)); busy != "busy" || large != "too_large" {
		t.Errorf("got %s and %s", busy, large)
	}
	first.Close()
	if first.Charge(1) == nil {
		t.Error("a request that has ended was charged")
	}
	check(t, second.Charge(100))
}

func TestATenantCannotLiftItsQuota(t *testing.T) {
	f := newFixture(t, Options{})
	acme, ana := f.token("acme", true), f.token("acme/ana", true)
	tool := func(name, arguments string) string {
		return f.want(200, ana, post, "/mcp?tools=memory&tools=graph&tools=notes", toolCall(name, arguments))
	}
	tool("create_entities", `{"entities": [{"name": "Pia", "entityType": "t", "observations": ["a", "b"]}, {"name": "Ola", "entityType": "t", "observations": []}]}`)
	tool("create_relations", `{"relations": [{"from": "Pia", "to": "Ola", "relationType": "knows"}]}`)
	tool("memory", `{"command": "create", "path": "/memories/n", "file_text": "a note"}`)

	f.want(200, acme, http.MethodPut, "/v1/quotas?scope=acme/ana", `{"max_records": 1}`)
	f.want(403, ana, http.MethodPut, "/v1/quotas?scope=acme/ana", `{}`)
	f.want(400, acme, http.MethodPut, "/v1/quotas", `{}`)
	f.want(400, acme, http.MethodPut, "/v1/quotas?scope=acme/ana", `{"max_records": -1}`)
	f.want(200, ana, http.MethodPut, "/v1/quotas?scope=acme/ana/below", `{"max_records": 1000}`)
	if reply := f.want(403, ana, post, "/v1/remember?scope=acme/ana/below", `{"text": "x"}`); !strings.Contains(reply, `"code":"quota"`) {
		t.Error(reply)
	}
	if reply := f.want(200, ana, get, "/v1/quotas", ""); !strings.Contains(reply, `"max_records":1}`) {
		t.Error(reply)
	}
	if reply := tool("remember", `{"text": "x"}`); !strings.Contains(reply, "quota of 1 records") {
		t.Error(reply)
	}
	for _, removal := range [][2]string{
		{"delete_observations", `{"deletions": [{"entityName": "Pia", "observations": ["a"]}]}`},
		{"delete_relations", `{"relations": [{"from": "Pia", "to": "Ola", "relationType": "knows"}]}`},
		{"delete_entities", `{"entityNames": ["Pia"]}`},
		{"memory", `{"command": "delete", "path": "/memories/n"}`},
	} {
		if reply := tool(removal[0], removal[1]); strings.Contains(reply, `"isError":true`) {
			t.Errorf("%s in a full scope: %s", removal[0], reply)
		}
	}
}
