package web

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/browser"
	"github.com/memstone/memstone/internal/testkit/llmtest"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

// screenshots names a folder for pictures of every view. They are taken with the real models.
var screenshots = os.Getenv("MEMSTONE_TEST_SCREENSHOTS")

// furnish fills a scope as a person's might be, and returns the id of a fact with a history.
func (v *visit) furnish(move string) string {
	id := v.write(`{"text": %q, "at": "2019-09-01"}`, llmtest.TwoClaims)
	for _, entry := range []string{
		fmt.Sprintf(`{"text": %q, "at": "2024-05-20", "tags": ["place"]}`, move),
		`{"text": "Аллергия на кунжут", "at": "2021-02-02", "nature": "rule"}`,
		`{"text": "I work as a translator", "at": "2022-05-02", "pin": true}`,
		`{"text": "My sister lives in Berlin", "at": "2024-08-11"}`,
		`{"text": "My desk is on floor 2", "key": "desk", "at": "2025-01-15"}`,
		`{"text": "My desk is on floor 6", "key": "desk", "at": "2025-06-02", "source": "agent"}`,
		`{"text": "Where do you live these days?", "kind": "message", "speaker": "Ben", "session": "s", "at": "2025-04-01"}`,
		`{"text": "Still in Tbilisi. I walk to the park every morning.", "kind": "message", "speaker": "Ana", "session": "s", "at": "2025-04-01"}`,
	} {
		v.write("%s", entry)
	}
	v.f.want(200, v.secret, post, "/v1/remember?scope=acme/ben", `{"text": "I play the oboe"}`)
	return id
}

// TestEveryViewIsAccessible has axe-core look at each view in both colour schemes, and then
// at 360 px, where nothing may be wider than the screen.
func TestEveryViewIsAccessible(t *testing.T) {
	axe, err := os.ReadFile(os.Getenv("MEMSTONE_TEST_AXE"))
	if err != nil {
		testenv.Need(t, "axe-core", errors.New("MEMSTONE_TEST_AXE does not name its axe.min.js"))
	}
	options := engine.Options{Embedder: &testenv.Embedder{}, Judge: llmtest.MoveJudge{}}
	move := llmtest.Move
	if screenshots != "" {
		options = engine.Options{}
		move = "I moved to Tbilisi"
	}
	v := newVisit(t, browser.Chromium(t), onPebble(t), options)
	id := v.furnish(move)
	v.Open(v.url)
	v.Eval("{" + string(axe) + "}")
	v.Sees("#sign-in", "--store")
	v.inspect("sign-in")

	v.Eval(`location.hash = "scope=acme/ana&token=` + v.secret + `"`)
	look := func(name, state, selector string) {
		v.Eval(`location.hash = "scope=acme/ana&` + state + `"`)
		v.Until(`Boolean(one(` + browser.Quote(selector) + `)) && !one("[aria-busy]")`)
		v.inspect(name)
	}
	v.Sees("#view", "Berlin")
	look("memories", "open="+id, "#detail .timeline")
	look("search", "query=where do I live?&open="+id, "#detail .timeline")
	v.Activate("#detail button", "Erase")
	v.Sees("dialog", "cannot be undone")
	v.inspect("erase")
	v.Press("Escape")
	v.Activate("#detail button", "Edit")
	v.inspect("edit")
	look("profile", "tab=profile", ".listed")
	look("conflicts", "tab=conflicts", ".pair mark")
	look("decisions", "tab=decisions", ".pair del")
	look("context", "tab=context&query=where do I live?", "#block")
	v.Activate("header button", "Add a memory")
	v.Type("My sister moved to Vienna")
	v.Activate("dialog button", "Check")
	v.Sees("dialog button", "Save")
	v.inspect("add")
	v.Press("Escape")

	v.drop("card.csv", "Date,Shop,Amount\n2025-03-02,Bakery,10.50\n2025-03-20,Taxi,4.50\n2025-04-05,Market,30\n2025-05-05,Refund,-12\n")
	v.Sees("#notice", "card.csv: added")
	look("documents", "tab=documents", "#view li.box .danger")
	look("table", "tab=documents&document=card.csv", ".chart")
	v.furnishGraph()
	look("graph", "tab=graph", "#entities")
	look("entity", "tab=graph&entity=Unit 30", "#relations")
}

func (v *visit) inspect(name string) {
	const serious = `(await axe.run({resultTypes: ["violations"], preload: false})).violations
		.filter(v => ["serious", "critical"].includes(v.impact)).map(v => v.id + ": " + v.nodes[0].html)`
	for _, scheme := range []string{"dark", "light"} {
		v.Scheme(scheme)
		if found := v.Eval(serious); found != "[]" {
			v.Errorf("%s, %s: %s", name, scheme, found)
		}
		v.keepPicture(name + "-" + scheme)
	}
	v.Resize(360, 720)
	v.Eval(`new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))`)
	if v.Eval(`all("html, dialog, #detail").every(e => e.scrollWidth <= 360)`) != "true" {
		v.Errorf("%s is wider than a phone", name)
	}
	v.keepPicture(name + "-phone")
	v.Resize(1280, 720)
}

func (v *visit) keepPicture(name string) {
	if screenshots != "" {
		check(v.f.T, os.WriteFile(filepath.Join(screenshots, name+".png"), v.Screenshot(), 0o644))
	}
}
