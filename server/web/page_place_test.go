package web

import (
	"encoding/json"

	"github.com/memstone/memstone/engine"
)

const cards = `all("#view a.card")`

// keepingPlace is about not losing one's place.
var keepingPlace = []scenario{
	{"reload, back and forward keep the place, and a tab's filters stay in it", func(v *visit) {
		v.write(`{"text": "I live in Oslo", "key": "home", "at": "2020-01-01"}`)
		v.write(`{"text": "I live in Lima", "key": "home", "at": "2024-01-01"}`)
		v.write(`{"text": "I keep bees", "at": "2024-01-01"}`)
		v.enter("")
		v.Sees("#counts", "2 current")
		v.Press("/")
		v.Type("live")
		v.Press("Enter")
		v.Sees("#view .parts", "relevance")
		v.Set("#kind", "fact")
		v.Set("#as-of", "2021-06-01")
		v.Sees("#counts", "1 current")
		v.Activate("#view a", "I live in Oslo")
		there := func() {
			v.Sees("#detail .timeline .valid", "Oslo")
			v.Lacks("#detail > .labels", "superseded")
			v.Sees("#view a[aria-current]", "Oslo")
			v.Until(`["#query", "#kind", "#as-of"].map(s => one(s)?.value).join() === "live,fact,2021-06-01"`)
		}
		there()
		v.Reload()
		there()
		v.Activate("#tabs a", "Context")
		v.Until(`one("#tabs [aria-current]").textContent === "Context" && one("#query").value === "" && !location.hash.includes("kind")`)
		v.Eval(`history.back()`)
		there()
		v.Eval(`history.forward()`)
		v.Sees("#tabs [aria-current]", "Context")

		v.Focus("#detail [type=range]", "")
		v.Press("End")
		v.Sees("#detail .timeline .valid", "Lima")
		v.Sees("#counts", "2 current")
	}},
	{"an action keeps the scroll, the loaded pages and the focus", func(v *visit) {
		v.writeTurns(0, 120)
		v.enter("")
		v.Activate("#view button", "Show more")
		v.Until(cards + `.length === 100`)
		v.Activate("#view a", "turn 40.")
		v.Focus("#detail button", "Pin")
		top := v.Eval(`one("main").scrollTop`)
		v.Press("Enter")
		v.Sees("#view a[aria-current]", "pinned")
		v.Until(`document.activeElement.textContent === "Unpin"`)
		v.is(`one("main").scrollTop`, top)
		v.is(cards+`.length`, "100")
		v.Press("Escape")
		v.Until(`!one("#detail") && document.activeElement.textContent.startsWith("turn 40.")`)
		v.Press("ArrowDown")
		v.Until(`document.activeElement.textContent.startsWith("turn 39.")`)
	}},
	{"another process's writes are announced, and taken in without a jump", func(v *visit) {
		v.writeTurns(0, 45)
		v.enter("")
		v.Focus("#view a", "turn 10.")
		const place = `Math.round(find("#view a", "turn 10.").getBoundingClientRect().top / 4)`
		before := v.Eval(place)
		v.writeTurns(45, 55)
		v.Sees("#behind", "Something else has written")
		v.Lacks("#view", "turn 54.")
		v.Click(`one("#behind button")`, 1)
		v.Sees("#view", "turn 54.")
		v.Until(place + " === " + before)
		v.Sees("#view", "turn 0.")
		v.Lacks("#behind", "written")
	}},
	{"show more repeats nothing, and survives the erasure of the last row", func(v *visit) {
		v.writeTurns(0, 70)
		v.enter("")
		v.Until(cards + `.length === 50`)
		var last string
		check(v.f.T, json.Unmarshal([]byte(v.Eval(cards+`.at(-1).dataset.id`)), &last))
		_, err := v.ana.Erase(v.Context(), engine.Erasure{IDs: []string{last}})
		check(v.f.T, err)
		v.writeTurns(70, 73)
		release := v.hold("v1/list")
		v.Activate("#view button", "Show more")
		v.Press("Enter")
		release()
		v.Sees("#view", "turn 0.")
		v.is(`[`+cards+`.length, new Set(`+cards+`.map(e => e.dataset.id)).size]`, "[69,69]")
	}},
}
