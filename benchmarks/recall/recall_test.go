package recall

import (
	"bufio"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/memstone/memstone/benchmarks/recall/dataset"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

// TestMain lets the test binary play a peer.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "peer" {
		playPeer(os.Args[2])
		return
	}
	os.Exit(m.Run())
}

// playPeer embeds each query, as a real peer would, and then answers as told.
func playPeer(behaviour string) {
	in := bufio.NewScanner(os.Stdin)
	in.Buffer(nil, maxPeerLine)
	next := func() (req peerRequest) {
		if !in.Scan() || json.Unmarshal(in.Bytes(), &req) != nil {
			os.Exit(0)
		}
		return req
	}
	for width := 0; ; {
		req := next()
		if req.Op != "search" {
			width = max(width, req.Width)
			fmt.Println(`{"name": "<stub>"}`)
			continue
		}
		fmt.Printf(`{"embed": [%q], "purpose": "query"}`+"\n", req.Query)
		if len(next().Vectors[0]) != width || behaviour == "exits" {
			return
		}
		if behaviour != "hangs" {
			fmt.Println(map[string]string{
				"works": `{"ids": ["bees", "bees", "gate"]}`, "chatters": "loading...",
				"fails": `{"error": "out of cheese"}`, "invents": `{"ids": ["nothing"]}`,
			}[behaviour])
		}
	}
}

func tiny(peers ...string) (*dataset.Set, Options) {
	day := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	set := &dataset.Set{Name: "custom", Corpora: []dataset.Corpus{{
		Memories: []dataset.Memory{
			{ID: "old", Text: "The gate code is 1111", Kind: "chunk", At: day.AddDate(-1, 0, 0)},
			{ID: "gate", Text: "The gate code is 7713", Kind: "chunk", At: day},
			{ID: "bees", Text: "I keep bees", Kind: "message", Speaker: "Pia", At: day},
		},
		Questions: []dataset.Question{
			{Text: "gate code", Now: day, Groups: []string{"codes"}, Relevant: map[string]int{"gate": 1}, Outdated: []string{"old"}, Answer: "7713"},
			{Text: "keep bees", Now: day, Relevant: map[string]int{"bees": 1}, Answer: "Pia"},
		},
	}}}
	o := Options{Engine: engine.Options{Embedder: &testenv.Embedder{Width: 1024}, DisableJudge: true}}
	for _, behaviour := range peers {
		o.Peers = append(o.Peers, `"`+os.Args[0]+`" peer `+behaviour)
	}
	return set, o
}

func TestMeasure(t *testing.T) {
	q := dataset.Question{Relevant: map[string]int{"a": 2, "b": 1, "c": 1, "d": 1}, Outdated: []string{"x"}}
	o := measure(q, []string{"x", "b", "a"}, 3)
	ndcg := (1/math.Log2(3) + 2/2.0) / (2 + 1/math.Log2(3) + 1/2.0)
	if o.first != 0 || o.recall != 0.5 || o.mrr != 0.5 || math.Abs(o.ndcg-ndcg) > 1e-12 || o.newerFirst != 0 {
		t.Errorf("got %+v", o)
	}
	if o := measure(q, []string{"a", "a", "x"}, 3); o.first != 0.25 || o.recall != 0.25 || o.newerFirst != 1 {
		t.Errorf("a repeated id: got %+v", o)
	}
}

func TestIntervalMatchesTheNormalApproximation(t *testing.T) {
	outcomes := make([]outcome, 400)
	for i := range 200 {
		outcomes[i].recall = 1
	}
	e := estimate(outcomes, func(o *outcome) float64 { return o.recall })
	if e.Mean != 50 || math.Abs(e.Low-45.1) > 0.7 || math.Abs(e.High-54.9) > 0.7 {
		t.Errorf("got %+v", e)
	}
}

func TestRun(t *testing.T) {
	set, o := tiny("works")
	report, err := Run(t.Context(), set, o)
	if err != nil {
		t.Fatal(err)
	}
	for system, mrr := range map[string]float64{Default: 100, BM25Alone: 100, "<stub>": 66.67} {
		if row := report.Row(system, AllQuestions); row.MRR.Mean != mrr || row.Recall.Mean != 100 || row.Tokens == 0 {
			t.Errorf("%s: MRR %v, recall %v, tokens %v", system, row.MRR, row.Recall, row.Tokens)
		}
	}
	if row := report.Row(Default, "codes"); row.Questions != 1 || row.NewerFirst.Mean != 100 {
		t.Errorf("got %+v", row)
	}
	var table, chart strings.Builder
	if err := errors.Join(report.WriteTable(&table), report.WriteChart(&chart)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"codes (1)", NoDecay, VectorsAlone, "nDCG@10", "66.7"} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("the table lacks %q:\n%s", want, &table)
		}
	}
	var svg struct {
		Text []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(chart.String()), &svg); err != nil || !strings.Contains(fmt.Sprint(svg.Text), "<stub>") {
		t.Errorf("the chart reads %q: %v", svg.Text, err)
	}
}

func TestBrokenPeers(t *testing.T) {
	for behaviour, want := range map[string]string{
		"exits": "ended without answering", "chatters": "logs belong on stderr", "fails": "out of cheese", "invents": "not in the corpus",
	} {
		set, o := tiny(behaviour)
		if _, err := Run(t.Context(), set, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", behaviour, err, want)
		}
	}
}

func TestCancelEndsAHungPeer(t *testing.T) {
	set, o := tiny("hangs")
	ctx, cancel := context.WithCancel(t.Context())
	o.Progress = func(int) { time.AfterFunc(100*time.Millisecond, cancel) }
	if _, err := Run(ctx, set, o); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

func TestGrading(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		has := func(s string) bool { return strings.Contains(string(body), s) }
		reply := "INCORRECT"
		switch {
		case has(`"answerer"`) && has("Question: gate") && has(`1 March 2024 \"The gate code is 7713`):
			reply = "it is 7713"
		case has(`"grader"`) && has("it is 7713"):
			reply = "Correct."
		}
		fmt.Fprintf(w, `{"choices": [{"message": {"content": %q}}]}`, reply)
	}))
	defer server.Close()
	set, o := tiny()
	o.LLM = LLM{BaseURL: server.URL, AnswerModel: "answerer", GradeModel: "grader"}
	report, err := Run(t.Context(), set, o)
	if err != nil {
		t.Fatal(err)
	}
	if got := report.Row(Default, AllQuestions).Accuracy; got.Mean != 50 || report.Grading.GradeModel != "grader" {
		t.Errorf("accuracy %+v, by %+v", got, report.Grading)
	}
}
