package extract

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/testkit/llmtest"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

func realStore(t *testing.T) *engine.Engine {
	if testing.Short() {
		t.Skip("runs the real models")
	}
	for _, model := range []string{local.DefaultEmbedder, local.DefaultReranker} {
		testenv.Need(t, model, local.Present(model, local.Options{}))
	}
	e := llmtest.Must(engine.Open(t.Context(), t.TempDir(), engine.Options{}))
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func holdsAll(text, words string) bool {
	return !slices.ContainsFunc(strings.Fields(words), func(word string) bool { return !strings.Contains(lang.Fold(text), word) })
}

type chatScore struct{ claims, missed, junk, questions, lacking, stale int }

var allChats = flag.Bool("all-chats", false, "measure every messy chat, and not only the first")

func TestMeasureMessyChat(t *testing.T) {
	for _, name := range []string{"chat", "chat-2", "chat-3"} {
		t.Run(name, func(t *testing.T) {
			if name != "chat" && !*allChats {
				t.Skip("a long measure; run it with -all-chats")
			}
			measureChat(t, filepath.Join("testdata", name+".txt"))
		})
	}
}

func measureChat(t *testing.T, path string) {
	e := realStore(t)
	s := llmtest.Must(e.Scope("first"))
	var score chatScore
	var session string
	var at time.Time
	for line := range strings.Lines(string(llmtest.Must(os.ReadFile(path)))) {
		kind, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		text, labels, _ := strings.Cut(rest, " => ")
		at = at.Add(time.Minute)
		switch kind {
		case "=":
			var next bool
			if session, next = strings.CutPrefix(text, "next "); next {
				s = llmtest.Must(e.Scope("from-" + session))
			}
			at = llmtest.Must(time.Parse(time.DateOnly, session))
		case "u", "a":
			speaker := map[string]string{"u": "user", "a": "assistant"}[kind]
			llmtest.Must(s.Remember(t.Context(), engine.Entry{Kind: engine.KindMessage, Session: session, Speaker: speaker, Text: text, At: at}))
			score.turn(t, text, labels, llmtest.Must(Recent(t.Context(), s, session, Options{})).Facts)
		case "?":
			q := engine.Query{Text: text, Budget: 500, Filter: engine.Filter{Now: at}}
			score.question(t, s, text, labels, llmtest.Must(s.Context(t.Context(), engine.ContextQuery{Query: q})))
		}
	}
	t.Logf("%+v", score)
	if score.missed*5 > score.claims || score.junk*5 > score.claims || score.lacking*3 > score.questions {
		t.Error("the figures are under their floors")
	}
}

func (score *chatScore) turn(t *testing.T, text, claims string, facts []Fact) {
	if claims == "" {
		for _, f := range facts {
			score.junk++
			t.Logf("junk: %s", f.Text)
		}
		return
	}
	for claim := range strings.SplitSeq(claims, "; ") {
		score.claims++
		if !slices.ContainsFunc(facts, func(f Fact) bool { return holdsAll(f.Text, claim) }) {
			score.missed++
			t.Logf("missed %q in: %s", claim, text)
		}
	}
}

func (score *chatScore) question(t *testing.T, s *engine.Scope, text, labels string, block engine.Block) {
	needs, stale, _ := strings.Cut(labels, " ! ")
	score.questions++
	var shown string
	misleads := false
	for _, id := range block.IDs {
		m := llmtest.Must(s.Get(t.Context(), id))
		shown += m.Standing() + "\n"
		if stale != "" && m.Kind == engine.KindFact && m.Status == engine.StatusCurrent && len(m.Conflicts) == 0 && holdsAll(m.Standing(), stale) {
			misleads = true
			t.Logf("stale for %q: %s", text, m.Text)
		}
	}
	if misleads {
		score.stale++
	}
	if !holdsAll(shown, needs) {
		score.lacking++
		t.Logf("lacking for %q", text)
	}
}

// A user's turn of Memora is standing if it is marked share_memory. Every fifth chat is read.
func TestMeasureMemora(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Data(t, "memora"), "*.jsonl"))
	r := &run{scope: llmtest.Must(realStore(t).Scope("memora"))}
	r.DryRun = true
	var rules, model tally
	for _, path := range paths {
		for n, line := range slices.Collect(strings.Lines(string(llmtest.Must(os.ReadFile(path))))) {
			var chat struct {
				Conversation []struct {
					Speaker, Message string
					Share            bool `json:"share_memory"`
				}
			}
			if err := json.Unmarshal([]byte(line), &chat); err != nil {
				t.Fatal(err)
			}
			var earlier []engine.Memory
			for _, turn := range chat.Conversation {
				m := engine.Memory{Speaker: turn.Speaker, Text: turn.Message}
				if n%5 == 0 && turn.Speaker == "user_agent" {
					rules.add(m.Text, turn.Share)
					facts := llmtest.Must(r.findLocally(t.Context(), []message{{m, earlier}}))
					model.count(len(facts) > 0, turn.Share)
				}
				earlier = append(earlier, m)
			}
		}
	}
	rules.check(t, "the sentence rules", 0, 0)
	model.check(t, "with the model", 45, 60)
}
