package extract

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/testkit/llmtest"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

type tally struct{ all, standing, kept, right int }

func (t *tally) add(text string, standing bool) (right bool) {
	return t.count(len(Statements(text)) > 0, standing)
}

func (t *tally) count(kept, standing bool) (right bool) {
	count := func(n *int, yes bool) {
		if yes {
			*n++
		}
	}
	count(&t.all, true)
	count(&t.standing, standing)
	count(&t.kept, kept)
	count(&t.right, kept && standing)
	return kept == standing
}

// check holds the figures to floors, which guard against regressions.
func (t *tally) check(test *testing.T, name string, minPrecision, minRecall float64) {
	precision, recall := 100*float64(t.right)/float64(t.kept), 100*float64(t.right)/float64(t.standing)
	test.Logf("%s: %d texts, %d standing, %d kept: precision %.1f, recall %.1f", name, t.all, t.standing, t.kept, precision, recall)
	if !(precision >= minPrecision && recall >= minRecall) {
		test.Errorf("%s: want a precision of %v and a recall of %v", name, minPrecision, minRecall)
	}
}

func TestMeasureLabelledSentences(t *testing.T) {
	blocks := regexp.MustCompile(`(?m)^\[\w+\]\n`).Split(string(llmtest.Must(os.ReadFile("testdata/sentences.txt"))), -1)
	for i, language := range []string{"English", "Russian"} {
		var halves [2]tally
		for n, line := range strings.Split(strings.TrimSpace(blocks[i+1]), "\n") {
			if !halves[n%2].add(line[2:], line[0] == '+') && n%2 == 0 {
				t.Logf("wrong: %s", line)
			}
		}
		halves[0].check(t, language+", odd lines", 85, 80)
		halves[1].check(t, language+", even lines", 85, 80)
	}
}

// The judge's pairs were written for another purpose, and each is a standing statement.
func TestMeasureFactPairs(t *testing.T) {
	var mine, others [2]tally
	for line := range strings.Lines(string(llmtest.Must(os.ReadFile(filepath.Join(testenv.Root(), "benchmarks/facts/fact-pairs.jsonl"))))) {
		var pair struct{ Old string }
		if err := json.Unmarshal([]byte(line), &pair); err != nil {
			t.Fatal(err)
		}
		i, group := 0, &others
		if lang.Cyrillic(pair.Old) {
			i = 1
		}
		if lang.FirstPerson(pair.Old) {
			group = &mine
		}
		group[i].add(pair.Old, true)
	}
	for i, language := range []string{"English", "Russian"} {
		mine[i].check(t, language+", first person", 100, 85)
		others[i].check(t, language+", other", 100, 30)
	}
}

// A turn of LoCoMo is standing if one of the set's observations cites it.
func TestMeasureLoCoMo(t *testing.T) {
	if testing.Short() {
		t.Skip("reads a large set")
	}
	var samples []struct {
		Conversation map[string]json.RawMessage
		Observation  json.RawMessage
	}
	if err := json.Unmarshal(llmtest.Must(os.ReadFile(filepath.Join(testenv.Data(t, "locomo"), "locomo10.json"))), &samples); err != nil {
		t.Fatal(err)
	}
	var first, rest tally
	for i, sample := range samples {
		cited, part := lang.Set(strings.Join(regexp.MustCompile(`D\d+:\d+`).FindAllString(string(sample.Observation), -1), " ")), &rest
		if i < 4 {
			part = &first
		}
		for n := 1; n <= len(sample.Conversation); n++ {
			var turns []struct {
				Text string
				ID   string `json:"dia_id"`
			}
			_ = json.Unmarshal(sample.Conversation[fmt.Sprint("session_", n)], &turns) // not every number has a session
			for _, turn := range turns {
				part.add(turn.Text, cited[turn.ID])
			}
		}
	}
	first.check(t, "the first four conversations", 60, 65)
	rest.check(t, "the other six", 60, 65)
}
