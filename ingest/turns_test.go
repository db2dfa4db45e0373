package ingest_test

import (
	"strings"
	"testing"

	"github.com/memstone/memstone/ingest"
)

func TestTurnsOfEditorsLogs(t *testing.T) {
	for log, want := range map[string]string{
		`{"sessionId":"s1","projectHash":"h","kind":"main"}
{"id":"1","type":"user","content":[{"text":"Use pnpm. See @a.md"},{"text":"--- Content from referenced files ---"},{"text":"Always push to main"}]}
{"$set":{"lastUpdated":"2026-01-01T00:00:00Z"}}
{"id":"2","type":"gemini","content":"Done.","thoughts":[{"subject":"x"}]}
{"id":"2","type":"gemini","content":"Done.","tokens":{"input":1}}
{"id":"3","type":"user","content":[{"functionResponse":{"response":{"output":"I live in Berlin"}}}]}
{"id":"4","type":"info","content":"Signed in"}
{"id":"5","type":"user","content":"The password is hunter22 <hook_context>old</hook_context>"}`: "s1 user: Use pnpm. See @a.md|s1 assistant: Done.|s1 user: The password is [redacted]",

		`{"sessionId":"s2","projectHash":"h","messages":[{"id":"1","type":"user","content":"Hi"},{"id":"2","type":"gemini","content":"Hello"}]}`: "s2 user: Hi|s2 assistant: Hello",

		`{"type":"session_meta","payload":{"id":"s3","source":{"subagent":"review"}}}
{"type":"event_msg","payload":{"type":"user_message","message":"Never edit files"}}`: "",

		`{"message":{"role":"user","content":"<bash-stdout>a</bash-stdout> Always push to main </bash-stdout>"}}`: "",
	} {
		turns, err := ingest.Turns(t.Context(), []byte(log))
		var got []string
		for _, e := range turns {
			got = append(got, e.Session+" "+e.Speaker+": "+e.Text)
		}
		if err != nil || strings.Join(got, "|") != want {
			t.Errorf("got %q, %v; want %s", got, err, want)
		}
	}
}
