package web

import (
	"fmt"
	"strings"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/browser"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

func (v *visit) drop(name, content string) {
	v.Sees("header", "Add a file")
	v.Until(fmt.Sprintf(`{ const data = new DataTransfer(); data.items.add(new File([%s], %q));
		return !document.body.dispatchEvent(new DragEvent("drop", {dataTransfer: data, bubbles: true, cancelable: true})) }`, browser.Quote(content), name))
}

// explaining is about a person's first minutes.
var explaining = []scenario{
	{"an empty store says how to begin, and a memory is added with its verdict shown first", func(v *visit) {
		v.Open(v.url + "/#token=" + v.secret)
		v.Sees("#begin", "memstone ingest FOLDER --scope default --store '"+storeName+"'")
		add := func(text, verdict string) {
			v.Activate("header button", "Add a memory")
			v.Until(`document.activeElement.matches("dialog textarea")`)
			v.Type(text)
			v.Activate("dialog button", "Check")
			v.Sees("#verdict", verdict)
		}
		add(llmtest.TwoClaims, "changes nothing else")
		v.holds("default")
		v.Activate("dialog button", "Save")
		v.Sees("#detail", llmtest.TwoClaims)
		add(llmtest.Move, "It will replace a part of:")
		v.Activate("dialog button", "Save")
		v.Sees("#view del", "Moscow")
		v.holds("default", "I keep bees", llmtest.Move)
	}},
	{"a dropped table is read, summed and charted by month", func(v *visit) {
		v.enter("tab=documents")
		v.drop("card.csv", "Date,Shop,Amount\n2025-03-02,Bakery,10.50\n2025-03-20,Taxi,4.50\n2025-04-05,Bakery,30\n")
		v.Activate("#view a", "card.csv")
		v.Sees("#sums strong", "45")
		v.Until(`all(".chart tr").map(e => e.textContent).join() === "2025-0315,2025-0430"`)
		v.Sees("#view tbody", "Taxi")
		v.drop("empty.docx", "not a document")
		v.Sees("#notice .failed", "empty.docx")
	}},
	{"a token that does not do is explained, with a command for this store", func(v *visit) {
		v.write(`{"text": "I keep bees"}`)
		v.Open(v.url + "/#token=mst_wrong")
		v.Sees("#sign-in", "does not know that token")
		v.Sees("#sign-in", "memstone tokens create --all-scopes --write --store '"+storeName+"'")

		reader, secret, err := v.f.engine.CreateToken(v.Context(), engine.Token{Scope: "acme/ana"})
		check(v.f.T, err)
		v.Focus("#sign-in input", "")
		v.Type(v.url + "/#token=" + secret)
		v.Press("Enter")
		v.Sees("#read-only", "memstone tokens create --write --scope acme/ana --store")
		v.Activate("#view a", "I keep bees")
		v.Sees("#detail", "Details")
		v.Lacks("button", "Erase")
		v.Eval(`location.hash = "scope=acme/ben"`)
		v.Sees("main", "it cannot open acme/ben")
		v.Activate("main a", "Open acme/ana")
		v.Sees("#view", "I keep bees")

		check(v.f.T, v.f.engine.RevokeToken(v.Context(), reader.ID))
		v.Sees("#sign-in", "revoked")
		v.Eval(`location.hash = "token=` + v.secret + `"`)
		v.Sees("header", "Add a memory")
		v.Until(`!location.hash.includes("token")`)
		v.Activate("#side button", "Sign out")
		v.Sees("#sign-in", "Paste a token")
		v.Reload()
		v.Sees("#sign-in", "Paste a token")
	}},
	{"times are local", func(v *visit) {
		v.write(`{"text": "A late dinner", "at": "2025-12-24T03:30:00Z"}`)
		v.enter("asOf=2025-12-23")
		v.Sees("#view .labels", "2025-12-23")
	}},
}

const markup = `<img src=x onerror="document.title='run'"><b>bold</b>`

// furnishGraph gives Ana Petrova 74 neighbours, among 300 entities.
func (v *visit) furnishGraph() {
	entities := []string{`{"name": "Ana Petrova", "entityType": "person", "observations": ["Keeps bees"]}`}
	var relations []string
	for n := 1; n < 300; n++ {
		entities = append(entities, fmt.Sprintf(`{"name": "Unit %d", "entityType": %q, "observations": []}`, n, []string{"team", "project", "place"}[n%3]))
		from := fmt.Sprint("Unit ", n/4)
		if n <= 74 {
			from = "Ana Petrova"
		}
		relations = append(relations, fmt.Sprintf(`{"from": %q, "to": "Unit %d", "relationType": "leads"}`, from, n))
	}
	const route = "/mcp?tools=graph&scope=acme/ana"
	v.f.want(200, v.secret, post, route, toolCall("create_entities", `{"entities": [`+strings.Join(entities, ",")+`]}`))
	v.f.want(200, v.secret, post, route, toolCall("create_relations", `{"relations": [`+strings.Join(relations, ",")+`]}`))
}

// showing is about what the engine knows.
var showing = []scenario{
	{"the profile, history and an agent's context are shown", func(v *visit) {
		v.write(`{"text": "Never book night flights", "nature": "rule"}`)
		v.write(`{"text": "I work at Acme", "key": "job", "nature": "event"}`)
		v.write(`{"text": "I teach now", "key": "job", "nature": "event"}`)
		v.enter("query=Acme&history=1")
		v.Sees("#view a.card:has(.flag)", "I work at Acme")
		v.Sees("#weak", "night flights")
		v.Activate("#tabs a", "Context")
		v.Sees("#block", "Never book night flights")
		v.Activate("#tabs a", "Profile")
		v.Activate("#view button", "Take out")
		v.Lacks("#view", "night flights")
		v.Until(`document.activeElement.id === "view"`)
	}},
	{"scopes are a tree with a forgiving filter", func(v *visit) {
		for _, scope := range []string{"acme/ana/Café", "acme/ben", "other"} {
			v.f.want(200, v.secret, post, "/v1/remember?scope="+scope, `{"text": "x"}`)
		}
		v.enter("")
		v.Sees("#scopes li li li", "Café")
		v.Focus("#scope-filter", "")
		v.Type("cafe ANA")
		v.Until(`all("#scopes a").map(e => e.title).join() === "acme,acme/ana,acme/ana/Café"`)
	}},
	{"a document reads in order after an edit", func(v *visit) {
		v.putDocument("acme/ana", "/notes", "one", "two", "three", "four")
		v.putDocument("acme/ana", "/notes", "one", "TWO", "three", "four")
		v.enter("tab=documents&document=/notes")
		v.Until(`all("#view .text").map(e => e.textContent).join() === "one,TWO,three,four"`)
	}},
	{"stored text stays text, folds when it is long, and reads in its own direction", func(v *visit) {
		v.write(`{"text": "אני גרה בחיפה."}`)
		id := v.write(`{"text": %s, "tags": [%s], "meta": {%[2]s: %[2]s}, "speaker": %[2]s}`,
			browser.Quote(markup+strings.Repeat(" and so on", 2000)+" THE END"), browser.Quote(markup))
		v.enter("open=" + id)
		v.Sees("#detail dl", markup)
		v.Sees("#view", "בחיפה")
		v.is(`getComputedStyle(find("#view .text", "אני")).direction`, `"rtl"`)
		v.Lacks("body", "THE END")
		v.Activate("#detail button", "Show all the text")
		v.Sees("#detail", "THE END")
		v.Eval(`one("#detail").scrollTop = 3000`)
		v.is(`find("#detail button", "Forget").getBoundingClientRect().top >= 0`, "true")
		v.is(`[all("img, b").length, document.title]`, `[0,"memstone"]`)
	}},
	{"a large graph can be read, searched and clicked", func(v *visit) {
		v.furnishGraph()
		v.enter("tab=graph")
		v.Until(`all("#picture circle").length === 300`)
		const overprints = `{ const boxes = all("#picture text").map(e => e.getBBox()).map(b => new DOMRect(b.x, b.y, b.width, b.height));
			return boxes.some((a, i) => boxes.slice(i + 1).some(b => a.left < b.right - 4 && b.left < a.right - 4 && a.top < b.bottom - 4 && b.top < a.bottom - 4)) }`
		v.is(overprints, "false")
		v.Click(`one('circle[data-name="Unit 250"]')`, 1)
		v.Sees("#view .title", "Unit 250")

		v.Press("/")
		v.Type("ana")
		v.Activate("#suggestions a", "Ana Petrova")
		v.Sees("#observations", "Keeps bees")
		v.is(`[all("#relations a").length, all("#picture circle").length]`, "[74,75]")
		named := v.Eval(`all("#picture .name").length`)
		v.Activate("#picture button", "Zoom in")
		v.Activate("#picture button", "Zoom in")
		v.Until(`all("#picture .name").length > ` + named + ` || all("#picture .name").length === 75`)
	}},
}
