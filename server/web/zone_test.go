package web

import (
	"strings"
	"testing"
)

func TestARequestGivesItsZoneAndAsksForHistory(t *testing.T) {
	f := newFixture(t, Options{})
	token := f.token("ana", true)
	f.want(200, token, post, "/v1/remember", `{"text": "desk one", "key": "desk", "at": "2025-12-23", "time_zone": "Asia/Tokyo"}`)
	f.want(200, token, post, "/v1/remember?time_zone=Asia/Tokyo", `{"text": "desk two", "key": "desk", "at": "2025-12-24"}`)
	for _, c := range []struct{ target, body, want string }{
		{"/v1/recall", `{"query": "desk"}`, `"at":"2025-12-23T15:00:00Z"`},
		{"/v1/recall", `{"query": "desk", "history": true}`, `"at":"2025-12-22T15:00:00Z"`},
		{"/v1/context", `{"query": "desk", "budget": 200, "time_zone": "Asia/Tokyo"}`, "[2025-12-24, user]"},
		{"/v1/context", `{"query": "desk", "budget": 200}`, "[2025-12-23, user]"},
	} {
		if reply := f.want(200, token, post, c.target, c.body); !strings.Contains(reply, c.want) {
			t.Errorf("%s: %s lacks %s", c.body, reply, c.want)
		}
	}
	f.want(400, token, post, "/v1/recall", `{"query": "desk", "time_zone": "Tokyo"}`)
}
