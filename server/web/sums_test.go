package web

import (
	"strings"
	"testing"
)

func TestASumOfDifferentCurrenciesComesWithEachOnesAndAWarning(t *testing.T) {
	f := newFixture(t, Options{})
	token := f.token("ana", true)
	f.want(200, token, post, "/v1/remember", `{"text": "bread", "meta": {"amount": 12, "currency": "GEL"}}`)
	f.want(200, token, post, "/v1/remember", `{"text": "a room", "meta": {"amount": 100, "currency": "USD"}}`)
	reply := f.want(200, token, post, "/v1/summarize", `{"sum": "amount", "group_by": "kind"}`)
	const total = `"count":2,"sum":112,"currencies":[{"currency":"GEL","count":1,"sum":12},{"currency":"USD","count":1,"sum":100}]`
	if strings.Count(reply, total) != 2 || !strings.Contains(reply, `"warnings":["the amounts are in different currencies`) {
		t.Errorf("the whole and its group should each have %s, with a warning: %s", total, reply)
	}
}
