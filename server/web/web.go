// Package web serves a store over HTTP: a JSON API with its OpenAPI description, MCP at
// /mcp, and a page to see and correct memory.
//
// Everything that touches the store wants a bearer token from [engine.Engine.CreateToken],
// and gets nothing outside that token's scopes.
package web

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest"
	"github.com/memstone/memstone/internal/meter"
)

// Options configure a server. The zero value is a good default.
type Options struct {
	// Scope is used when a request names none and its token reaches every scope;
	// "default" if empty.
	Scope string
	// Hosts lists the names that the server may be reached by, besides localhost and IP
	// addresses. Any other is refused, which defeats DNS rebinding.
	Hosts []string
	// MaxInFlight is how many requests run at once before more get 429; 256 if 0. The
	// requests of the busiest token do not count against the other tokens.
	MaxInFlight int
	// TokenInFlight is how many of them one token may have; MaxInFlight if 0. This limit
	// and the next two hold for each token that does not have its own.
	TokenInFlight int
	// TokenRate is how many requests one token may make in a second; any number if 0.
	TokenRate float64
	// MaxReplyBytes bounds the reply to a read, except an export; 32 MiB if 0. A list
	// ends its page early, and any other read gets 413.
	MaxReplyBytes int64
	// MaxBodyBytes bounds a request's body; 8 MiB if 0.
	MaxBodyBytes int64
	// Timeout bounds a request, except an export; a minute if 0.
	Timeout time.Duration
	// Store is the store's folder or address, with no password. The page puts it in the
	// commands that it suggests. It is told, without a token, to browsers on this machine.
	Store string
	// PDF reads the PDF files that are uploaded, which fail without it.
	PDF ingest.PDFReader
	// Logger gets the route, status and duration of each request, and never its text,
	// scope or token.
	Logger *slog.Logger
}

func (o Options) withDefaults() Options {
	o.Scope = cmp.Or(o.Scope, "default")
	o.MaxInFlight = cmp.Or(max(o.MaxInFlight, 0), defaultInFlight)
	o.TokenInFlight = cmp.Or(max(o.TokenInFlight, 0), o.MaxInFlight)
	if !(o.TokenRate > 0) {
		o.TokenRate = 0
	}
	o.MaxReplyBytes = cmp.Or(max(o.MaxReplyBytes, 0), defaultReplyBytes)
	o.MaxBodyBytes = cmp.Or(max(o.MaxBodyBytes, 0), 8<<20)
	o.Timeout = cmp.Or(max(o.Timeout, 0), time.Minute)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	return o
}

type server struct {
	Options
	engine  *engine.Engine
	gate    *gate
	ledger  meter.Ledger
	metrics *metrics
}

// NewHandler returns the whole server as a handler.
func NewHandler(e *engine.Engine, o Options) http.Handler {
	o = o.withDefaults()
	s := &server{Options: o, engine: e, gate: newGate(o.MaxInFlight), metrics: newMetrics()}
	mux := http.NewServeMux()
	for _, r := range routes {
		mux.Handle(r.method+" "+r.path, s.guarded(r.access, r.serve))
	}
	mux.HandleFunc("/v1/", noRoute)
	mux.Handle("/mcp", s.guarded(reads, serveMCP))
	mux.Handle("GET /metrics", s.guarded(administers, s.metrics.serve))
	mux.HandleFunc("GET /healthz", s.health)
	mux.HandleFunc("GET /openapi.json", serveDescription)
	s.handlePage(mux)
	return s.observed(mux)
}

// Serve serves on l until ctx ends, and then lets the requests in flight finish.
func Serve(ctx context.Context, l net.Listener, e *engine.Engine, o Options) error {
	const grace = 15 * time.Second
	srv := &http.Server{
		Handler: NewHandler(e, o), ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	served := make(chan error, 1)
	go func() { served <- srv.Serve(l) }()
	select {
	case err := <-served:
		return err
	case <-ctx.Done():
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if err := srv.Shutdown(patience); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return srv.Close()
}

// noRoute answers in JSON where the mux would in plain text.
func noRoute(w http.ResponseWriter, r *http.Request) {
	for _, known := range routes {
		if ok, _ := path.Match(strings.ReplaceAll(known.path, "{id}", "*"), r.URL.Path); ok {
			w.Header().Add("Allow", known.method)
		}
	}
	if allowed := w.Header().Values("Allow"); len(allowed) > 0 {
		writeJSON(w, http.StatusMethodNotAllowed, failure{"this route takes " + strings.Join(allowed, " or "), "invalid"})
		return
	}
	writeJSON(w, http.StatusNotFound, failure{"there is no such route; see /openapi.json", "not_found"})
}

// health needs no token, so it says nothing but whether the store answers.
func (s *server) health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Second)
	defer cancel()
	if _, err := s.engine.Config(ctx); err != nil {
		writeJSON(w, http.StatusServiceUnavailable, failure{"the store does not answer", "unavailable"})
		return
	}
	writeJSON(w, http.StatusOK, done{true})
}
