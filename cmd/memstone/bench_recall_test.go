package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/memstone/memstone/benchmarks/recall"
)

func TestBenchCustom(t *testing.T) {
	dir := t.TempDir()
	data, chart := filepath.Join(dir, "set.jsonl"), filepath.Join(dir, "chart.svg")
	lines := `{"id": "gate", "text": "The gate code is 7713"}
{"id": "bees", "text": "Пиа держит пчёл"}
{"query": "кто держит пчел?", "relevant": ["bees"]}`
	if err := os.WriteFile(data, []byte(lines), 0o600); err != nil {
		t.Fatal(err)
	}
	bench := func(wantExit int, args ...string) (string, string) {
		t.Helper()
		var stdout, stderr strings.Builder
		if exit := run(t.Context(), append([]string{"bench", "--model", "none"}, args...), nil, &stdout, &stderr); exit != wantExit {
			t.Fatalf("%v: exit %d, want %d: %s", args, exit, wantExit, &stderr)
		}
		return stdout.String(), stderr.String()
	}
	out, _ := bench(0, "custom", "--data", data, "--json", "--chart", chart)
	var report recall.Report
	if err := json.Unmarshal([]byte(out), &report); err != nil || report.Row(recall.Default, recall.AllQuestions).RecallAt1.Mean != 100 {
		t.Errorf("got %s: %v", out, err)
	}
	if svg, err := os.ReadFile(chart); !strings.HasPrefix(string(svg), "<svg") {
		t.Errorf("no chart: %v", err)
	}
	if _, message := bench(1, "locomo", "--data", data); !strings.Contains(message, "want a JSON array") {
		t.Errorf("the wrong format gave %q", message)
	}
	bench(2, "custom")
	bench(2, "custom", "--data", data, "-k", "0")
}
