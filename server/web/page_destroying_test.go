package web

import (
	"fmt"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

func (v *visit) openConflicts() int {
	disputes, err := v.ana.Conflicts(v.Context())
	check(v.f.T, err)
	return len(disputes)
}

// destroying is about acting on the wrong thing.
var destroying = []scenario{
	{"one scope's rows never stand under another's heading", func(v *visit) {
		v.putDocument("acme/ana", "/ana/lease", "Ana's")
		v.putDocument("acme/ben", "/ben/lease", "Ben's")
		v.enter("tab=documents")
		v.Sees("#view", "/ana/lease")

		mend := v.fail("documents?scope=acme%2Fben")
		v.Activate("#scopes a", "ben")
		v.Sees("#view .failure", "on fire")
		v.is(`[one("#scope-name").textContent, all("#view li").length]`, `["acme/ben",0]`)
		mend()
		v.Activate("#view button", "Try again")
		v.Sees("#view", "/ben/lease")

		release := v.hold("documents?scope=acme%2Fana")
		v.Activate("#scopes a", "ana")
		v.Sees("#view", "Loading")
		v.Activate("#scopes a", "ben")
		v.Sees("#view", "/ben/lease")
		release()
		v.Activate("#view button", "Erase")
		v.Sees("dialog", "Erase from acme/ben?")
		v.Sees("dialog", "Ben's")
		v.Activate("dialog button", "Erase for good")
		v.Sees("#view", "No documents")
		v.holds("acme/ana", "Ana's")
		v.holds("acme/ben")
	}},
	{"erasing an old version quotes what would go, and offers that version alone", func(v *visit) {
		old := v.write(`{"text": "I live in Oslo", "key": "home"}`)
		current := v.write(`{"text": "I live in Lima", "key": "home"}`)
		v.enter("open=" + old)
		v.Activate("#detail button", "Erase")
		v.Sees("dialog .plan:last-of-type", "I live in Lima")
		v.Lacks("dialog .plan:first-of-type", "Lima")
		v.Activate("dialog button", "Erase only this version")
		v.Lacks("body", "Oslo")
		v.holds("acme/ana", "I live in Lima")

		v.Activate("#view a", "I live in Lima")
		v.Activate("#detail button", "Erase")
		v.Sees("dialog", "I live in Lima")
		v.write(`{"text": "I live in Riga", "key": "home"}`)
		v.Activate("dialog button", "Erase for good")
		v.Sees("#notice", "nothing was erased")
		v.Sees("dialog", "I live in Riga")
		v.get(current)
	}},
	{"a button settles the one pair that it shows, once, and can be undone", func(v *visit) {
		for _, key := range []string{"desk", "team"} {
			v.write(`{"text": "My %s is two", "key": %[1]q}`, key)
			v.write(`{"text": "My %s is six", "key": %[1]q, "source": "agent"}`, key)
		}
		v.enter("tab=conflicts")
		v.Sees("#view mark", "six")
		v.Sees("#view", "An agent said")
		v.write(`{"text": "My desk is gone", "key": "desk", "source": "external"}`) // in conflict with both
		v.Click(`find("#view button", "Keep the second")`, 2)
		v.Sees("#view", "Kept the second.")
		v.Sees("#view", "gone")
		v.holds("acme/ana", "My desk is six", "My team is two", "My team is six", "My desk is gone")
		if n := v.openConflicts(); n != 2 {
			v.Fatalf("%d conflicts are open, want the team's and the newcomer's", n)
		}
		v.Activate("#view button", "Undo")
		v.Lacks("#view", "Kept the second.")
		if n := v.openConflicts(); n != 4 {
			v.Fatalf("%d conflicts are open after the undo, want 4", n)
		}
	}},
	{"restoring an old version asks whether both are true", func(v *visit) {
		oslo := v.write(`{"text": "I live in Oslo"}`)
		lima := v.write(`{"text": "I live in Lima", "replaces": [%q]}`, oslo)
		v.enter("open=" + oslo)
		v.Activate("#detail button", "Restore")
		v.Activate("dialog button", "Make this current")
		v.Until(`all(".timeline li").length === 3`)
		v.holds("acme/ana", "I live in Oslo")

		v.Activate(".timeline a", "I live in Lima")
		v.Sees("#detail dl", lima)
		v.Activate("#detail button", "Restore")
		v.Activate("dialog button", "Both are true")
		v.Sees("#notice", "Both are current")
		v.holds("acme/ana", "I live in Lima", "I live in Oslo")
	}},
	{"an unsaved edit outlasts Escape and a failure, and no change is no version", func(v *visit) {
		id := v.write(`{"text": "The code is 12", "ttl": "30d"}`)
		v.enter("open=" + id)
		v.Activate("#detail button", "Edit")
		v.Activate("#detail button", "Save")
		v.Sees("#notice", "Nothing was changed")

		v.Activate("#detail button", "Edit")
		v.Until(`document.activeElement.matches("textarea")`)
		v.Press("End")
		v.Type("34")
		v.Press("Escape")
		v.Sees("#notice", "not saved yet")
		mend := v.fail("memories/" + id + "?")
		v.Activate("#detail button", "Save")
		v.Sees("#notice", "on fire")
		mend()
		v.Activate("#detail button", "Save")
		v.Sees("#notice", "new version")
		v.Sees(".timeline .valid", "1234")
		v.holds("acme/ana", "The code is 1234")
	}},
	{"a fact's date, tags, expiry and nature are edited in place", func(v *visit) {
		id := v.write(`{"text": "No sesame", "ttl": "30d", "tags": ["a"]}`)
		v.enter("open=" + id)
		v.Activate("#detail button", "Edit")
		for name, value := range map[string]string{"date": "2020-03-04", "tags": "food, health", "expiry": "", "nature": "rule"} {
			v.Set("#detail [name="+name+"]", value)
			v.Eval(`new Promise(requestAnimationFrame)`)
		}
		v.Activate("#detail button", "Save")
		v.Sees("#detail .labels", "2020-03-04")
		m := v.get(id)
		if got := fmt.Sprintf("%v %v %v %v", m.At, m.Tags, m.Expires.IsZero(), m.Nature); got != "2020-03-04 08:00:00 +0000 UTC [food health] true rule" || m.Status != engine.StatusCurrent {
			v.Fatalf("got %s", got)
		}
	}},
	{"what the judge did is listed, and can be undone", func(v *visit) {
		old := v.write(`{"text": %q}`, llmtest.TwoClaims)
		v.write(`{"text": %q}`, llmtest.Move)
		v.enter("open=" + old)
		v.Sees("#view del", "I live in Moscow")
		v.Activate("#detail a.successor", "what replaced it")
		v.Sees("#detail .folded", llmtest.Move)
		v.Activate("#tabs a", "Decisions")
		v.Sees("#view", "Struck a part of")
		v.Activate("#view button", "Undo")
		v.Sees("#view", "Undone")
		v.holds("acme/ana", llmtest.TwoClaims, llmtest.Move)
	}},
}
