package main

import (
	"strings"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

func TestAnOutdatedClaimIsStruckOrLeftOut(t *testing.T) {
	ctx := t.Context()
	dir := t.TempDir()
	mem := llmtest.Must(engine.Open(ctx, dir, engine.Options{Embedder: &testenv.Embedder{}, Judge: llmtest.MoveJudge{}}))
	scope := llmtest.Must(mem.Scope("default"))
	results := llmtest.Must(scope.RememberBatch(ctx, []engine.Entry{{Text: llmtest.TwoClaims}, {Text: llmtest.Move}}))
	if err := mem.Close(); err != nil {
		t.Fatal(err)
	}
	old := results[0].ID
	for command, want := range map[string]string{
		"list":                              "I keep bees",
		"recall bees --mode keyword":        "I keep bees",
		"recall bees --mode keyword --refs": "I keep bees",
		"context":                           "I keep bees",
		"pin " + old:                        "I keep bees",
		"get " + old:                        "by " + results[1].ID + ": ~~I live in Moscow~~",
		"history " + old:                    "~~I live in Moscow~~ and I keep bees",
		"changes":                           "was: I live in Moscow (since",
	} {
		var out strings.Builder
		status := run(ctx, append(strings.Fields(command), "--store", dir), nil, &out, &out)
		rest := strings.NewReplacer("~~I live in Moscow~~", "", "was: I live in Moscow", "").Replace(out.String())
		if status != 0 || !strings.Contains(out.String(), want) || strings.Contains(rest, "Moscow") {
			t.Errorf("%s exited with %d:\n%s", command, status, &out)
		}
	}
}
