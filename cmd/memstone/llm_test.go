package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

const talkTranscript = `{"role":"user","content":"Hi! I keep bees. What do they eat?","timestamp":"2025-03-01T10:00:00Z"}
{"role":"assistant","content":"I am a model from Acme."}
`

func newTalkDesk(t *testing.T) *ingestDesk {
	for _, name := range []string{"OPENAI_BASE_URL", "OPENAI_API_KEY", "MEMSTONE_LLM_API_KEY"} {
		t.Setenv(name, "")
	}
	return newIngestDesk(t, map[string]string{"chat.jsonl": talkTranscript, "note.md": "I keep wasps."})
}

func TestExtractFromAFile(t *testing.T) {
	d := newTalkDesk(t)
	d.run("extract", 2, "--session")
	d.run("extract missing.jsonl", 1, "missing.jsonl")
	d.run("extract note.md", 1, "not a chat transcript")
	d.run("extract chat.jsonl --dry-run", 0, "added (external)", "user: I keep bees.")
	if _, err := os.Stat(d.store); err == nil {
		t.Error("a store was made")
	}
	var fact struct {
		Text, Source, Action, At string
		From                     []string
	}
	out := d.run("extract chat.jsonl --source user --json", 0, "1 fact from 1 new message")
	if err := json.Unmarshal([]byte(out), &fact); err != nil || fact.Source != "user" || fact.Action != "added" || fact.At != "2025-03-01T10:00:00Z" {
		t.Fatalf("%s: %v", out, err)
	}
	if err := os.WriteFile("chat.jsonl", []byte(talkTranscript+`{"role":"user","content":"I own a tuba."}`), 0o644); err != nil {
		t.Fatal(err)
	}
	d.run("extract chat.jsonl", 0, "(user)", "tuba", "1 fact from 1 new message")
	d.run("extract --session chat", 0, "0 facts")
	d.run("extract --session nope", 1, `no session "nope"`)
	d.run("erase --document chat.jsonl --yes", 0)
	if out := d.run("list --all", 0); out != "" {
		t.Errorf("left after its file was erased: %s", out)
	}
}

func TestLLMFlags(t *testing.T) {
	d := newTalkDesk(t)
	server := llmtest.Script(t, func(r llmtest.Request) llmtest.Reply {
		if strings.Contains(r.Input(), "Question:") {
			return llmtest.Reply{Content: `{"sources":[1],"answer":"Bees [1]."}`}
		}
		return llmtest.Reply{Content: `{"facts":[{"message":1,"text":"I keep bees","relations":[]},{"message":1,"text":"I keep 40 bees","relations":[]}]}`}
	})
	other := llmtest.Always(t, llmtest.Reply{Status: 401, Content: "sk-private is wrong"})
	wantSent := func(model, key string) {
		t.Helper()
		if sent := server.Requests(); sent[len(sent)-1].Model != model || sent[len(sent)-1].Authorization != key {
			t.Errorf("%+v", sent[len(sent)-1])
		}
	}
	d.run("extract chat.jsonl --llm", 2, "llm.model")
	d.run("extract chat.jsonl --llm small", 2, "--llm-url")
	d.run("remember x --llm-url "+server.URL, 2, "need --llm")
	d.run("remember x y --llm=small --llm-url "+server.URL, 2, "one argument")
	d.run("extract --llm small chat.jsonl --llm-url "+server.URL, 0, "I keep bees", "1 more dropped")
	wantSent("small", "")

	d.run("config set llm.model stored", 0)
	d.run("config set llm.base_url "+server.URL, 0)
	t.Setenv("OPENAI_BASE_URL", other.URL)
	t.Setenv("OPENAI_API_KEY", "sk-general")
	d.run("ask --llm bees", 0, "Bees [1].", "user: I keep bees")
	wantSent("stored", "Bearer sk-general")
	t.Setenv("MEMSTONE_LLM_API_KEY", "sk-private")
	d.run("ask bees --llm=big --json", 0, `"found":true`, `"citations":[{"id"`)
	wantSent("big", "Bearer sk-private")
	d.run("ask otters", 0, "Nothing relevant is stored.")
	d.run("remember --llm big Honey --json", 0, `"added"`)
	if out := d.run("list --json", 0, `"text":"Honey"`) + d.run("config", 0) + d.run("export", 0); strings.Contains(out, "sk-") || len(other.Requests()) > 0 {
		t.Errorf("a key was stored, or text went astray: %s", out)
	}
	d.run("ask bees --llm-url "+other.URL, 1, "[key] is wrong")
}

func TestRememberGetsASecondJudge(t *testing.T) {
	d := newTalkDesk(t)
	server := llmtest.Always(t, llmtest.Reply{Content: `{"1":{"reason":"","relation":"same","stale":"","confidence":1}}`})
	var o engine.Options
	choice := llmChoice{given: true, model: "m", url: server.URL}
	llmtest.Must(choice.asSecondJudge(t.Context(), &app{store: d.store}, &o))
	if verdicts := llmtest.Must(o.SecondJudge.Judge(t.Context(), []engine.Pair{{Old: "a", New: "b"}})); verdicts[0].Judge != "llm:m" {
		t.Errorf("%+v", verdicts)
	}
}
