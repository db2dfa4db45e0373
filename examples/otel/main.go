// Command otel records each request to a store as an OpenTelemetry span, and prints the spans.
//
//	go run .
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/memstone/memstone/engine"
)

// spans returns a hook for engine.Options.Observe. A request becomes a span under its
// caller's, and each decision about a write becomes an event of that span.
func spans(tracer trace.Tracer) func(context.Context, engine.Event) {
	return func(ctx context.Context, e engine.Event) {
		_, span := tracer.Start(ctx, "memstone."+e.Op, trace.WithTimestamp(e.Start))
		end := trace.WithTimestamp(e.Start.Add(e.Duration))
		span.SetAttributes(attribute.String("memstone.scope", e.Scope), attribute.Int("memstone.found", len(e.Found)))
		for _, w := range e.Writes {
			span.AddEvent(string(w.Action), end, trace.WithAttributes(
				attribute.String("memstone.id", w.ID),
				attribute.String("memstone.judge", w.Judge),
				attribute.StringSlice("memstone.superseded", w.Superseded),
			))
		}
		if e.Err != nil {
			// An error's text may quote the input, so it stays out of the trace.
			span.SetStatus(codes.Error, "the request failed")
		}
		span.End(end)
	}
}

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	exporter, err := stdouttrace.New(stdouttrace.WithPrettyPrint())
	if err != nil {
		return err
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter))
	tracer := provider.Tracer("example")
	mem, err := engine.Open(ctx, "traced-memory", engine.Options{Model: engine.NoModel, Observe: spans(tracer)})
	if err != nil {
		return err
	}
	defer mem.Close()
	return errors.Join(handle(ctx, tracer, mem), provider.Shutdown(ctx))
}

// handle stands for a request to your own service.
func handle(ctx context.Context, tracer trace.Tracer, mem *engine.Engine) error {
	ctx, span := tracer.Start(ctx, "handle")
	defer span.End()
	scope, err := mem.Scope("ana")
	if err != nil {
		return err
	}
	for _, text := range []string{"I live in Moscow", "I live in Tbilisi"} {
		if _, err := scope.Remember(ctx, engine.Entry{Key: "home", Text: text}); err != nil {
			return err
		}
	}
	_, err = scope.Recall(ctx, engine.Query{Text: "where do I live?"})
	return err
}
