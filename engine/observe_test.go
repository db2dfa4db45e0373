package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

func TestObserversAreToldOfDecisionsAndNoText(t *testing.T) {
	var log bytes.Buffer
	events := map[string]engine.Event{}
	_, s := llmtest.Scope(t, engine.Options{
		Logger:  slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Observe: func(_ context.Context, e engine.Event) { events[e.Op] = e },
	})
	old := llmtest.Must(s.Remember(t.Context(), engine.Entry{Key: "home", Text: "I live in Moscow"}))
	moved := llmtest.Must(s.Remember(t.Context(), engine.Entry{Key: "home", Text: "I live in Tbilisi"}))
	llmtest.Must(s.Recall(t.Context(), engine.Query{Text: "Tbilisi"}))
	write := events["remember"]
	if write.Scope != "test" || write.Start.IsZero() || len(write.Writes) != 1 || !slices.Equal(write.Writes[0].Superseded, []string{old.ID}) || !slices.Equal(events["recall"].Found, []string{moved.ID}) {
		t.Errorf("%+v", events)
	}
	if !strings.Contains(log.String(), "action=superseded") || strings.Contains(fmt.Sprint(events, log.String()), "Tbilisi") {
		t.Error(log.String())
	}
}
