package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

func TestRequestsAreSpansUnderTheCallers(t *testing.T) {
	exporter := tracetest.NewInMemoryExporter()
	tracer := sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter)).Tracer("test")
	mem, _ := llmtest.Scope(t, engine.Options{Observe: spans(tracer)})
	if err := handle(t.Context(), tracer, mem); err != nil {
		t.Fatal(err)
	}
	ended := exporter.GetSpans()
	caller := ended[len(ended)-1]
	var names []string
	for _, span := range ended {
		if span.Parent.SpanID() != caller.SpanContext.SpanID() || span.Name == "memstone.space" {
			continue
		}
		names = append(names, span.Name)
		for _, event := range span.Events {
			names = append(names, event.Name)
		}
		if strings.Contains(fmt.Sprint(span.Attributes, span.Events), "Tbilisi") {
			t.Errorf("%s holds a memory's text", span.Name)
		}
	}
	if want := []string{"memstone.remember", "added", "memstone.remember", "superseded", "memstone.recall"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}
