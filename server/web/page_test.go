package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const markup = `<img src=x onerror="document.title='run'"><b>bold</b>`

func (f *fixture) furnish(token string) {
	f.want(200, token, post, "/v1/remember/batch?scope=acme/ana", `{"entries": [
		{"text": "I live in Moscow", "key": "home", "at": "2019-09-01"},
		{"text": "I live in Yerevan for now", "key": "home", "at": "2022-03-10"},
		{"text": "I live in Tbilisi, near Vake park", "key": "home", "at": "2024-05-20", "tags": ["place"]},
		{"text": "Аллергия на кунжут", "at": "2021-02-02", "pin": true},
		{"text": "My desk is on floor 2", "key": "desk", "at": "2025-01-15"},
		{"text": "My desk is on floor 6", "key": "desk", "at": "2025-06-02", "source": "agent"},
		{"text": "Where do you live these days?", "kind": "message", "speaker": "Ben", "session": "s", "at": "2025-04-01"},
		{"text": "Still in Tbilisi. I walk to the park every morning.", "kind": "message", "speaker": "Ana", "session": "s", "at": "2025-04-01"}]}`)
	f.want(200, token, http.MethodPut, "/v1/documents?scope=acme/ana", `{"id": "/home/ana/lease.pdf", "passages": [{"text": "The tenant may live in the flat until May 2027.", "place": {"page": 2}}]}`)
	f.want(200, token, post, "/mcp?tools=graph&scope=acme/ana", toolCall("create_relations", `{"relations": [
		{"from": "Ana", "to": "Acme", "relationType": "works_at"}, {"from": "Ben", "to": "Acme", "relationType": "works_at"}, {"from": "Ana", "to": "Pia", "relationType": "sister_of"}]}`))
	many := strings.Repeat(`{"text": "a turn", "kind": "message"}, `, 120)
	f.want(200, token, post, "/v1/remember/batch?scope=acme/ben", fmt.Sprintf(`{"entries": [%s{"text": %s, "tags": [%[2]s], "meta": {%[2]s: %[2]s}}]}`, many, quoted(markup)))
}

func TestThePageByKeyboard(t *testing.T) {
	b, f := startBrowser(t), newFixture(t, Options{})
	token := f.token("", true)
	f.furnish(token)
	server := httptest.NewServer(NewHandler(f.engine, Options{}))
	defer server.Close()
	b.call("Page.navigate", fmt.Sprintf(`{"url": "%s/#token=%s"}`, server.URL, token))
	b.sees("#view", "Аллергия")
	b.until(`location.hash === ""`)

	b.press("/")
	b.write("where do I live")
	b.press("Enter")
	b.sees("#view .parts", "keyword")
	b.activate("#view .card", "I live in Tbilisi")
	b.sees(".timeline .valid", "Tbilisi")
	b.screenshot("page")
	b.eval(`document.querySelector("[type=range]").focus()`)
	b.press("Home", "ArrowRight")
	b.sees(".timeline .valid", "Moscow")
	b.sees("#view", "I live in Moscow")
	b.eval(`document.getElementById("as-of").value = ""`)

	b.activate("#detail button", "Edit")
	b.until(`document.activeElement.matches("textarea")`)
	b.write("Now: ")
	b.press("Tab", "Enter")
	b.sees(".timeline .valid", "Now: ")
	for _, action := range []string{"Pin", "Unpin", "Forget", "Restore"} {
		b.activate("#detail button", action)
		b.until(`document.activeElement.id === "detail"`) // it has been drawn again
	}
	b.sees("#detail", "Forget")
	b.activate("#detail button", "Erase")
	b.sees("#question", "4 memories")
	b.press("Tab", "Enter")
	b.until(`document.getElementById("detail").hidden && !document.getElementById("view").textContent.includes("Vake")`)

	b.call("Emulation.setEmulatedMedia", `{"features": [{"name": "prefers-color-scheme", "value": "dark"}]}`)
	b.until(`getComputedStyle(document.body).backgroundColor === "rgb(20, 24, 23)"`)
	for tab, text := range map[string]string{"Documents": "lease.pdf", "Graph": "sister_of", "Conflicts": "Keep the second"} {
		b.activate("#tabs button", tab)
		b.sees("#view", text)
		b.screenshot(tab)
	}
	b.activate("#tabs button", "Conflicts")
	b.activate("#view button", "Keep the second")
	b.sees("#view", "No open conflicts")
	if export := f.exportOf("acme/ana"); strings.Contains(export, "Vake") || !strings.Contains(export, "resolved in its favour") {
		t.Error("the page's changes did not reach the store")
	}

	b.eval(`document.getElementById("query").value = ""`)
	b.activate("#tabs button", "Memories")
	b.sees("#view", "Аллергия")
	b.activate("#scopes button", "acme/ben")
	b.sees("#view", markup)
	b.press("ArrowDown", "Enter")
	b.sees("#detail dl", markup)
	b.press("Escape")
	b.activate("#view > button", "Show more")
	b.until(`document.querySelectorAll("#view .card").length === 100 && !document.querySelector("img, b") && document.title === "memstone"`)
}
