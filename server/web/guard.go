package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
)

// What every request passes on its way to a route.

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// recorder notes the status of a reply.
type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int)      { r.status = status; r.ResponseWriter.WriteHeader(status) }
func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// observed checks Host and Origin on every route, and logs and counts every request.
func (s *server) observed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(plain http.ResponseWriter, r *http.Request) {
		w, start := &recorder{plain, http.StatusOK}, time.Now()
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store")
		_ = http.NewResponseController(w).SetWriteDeadline(start.Add(2 * s.Timeout)) // not every writer has one
		if err := s.checkSender(r); err != nil {
			writeError(w, err)
		} else {
			next.ServeHTTP(w, r)
		}
		// The pattern is ours; the path, which may hold an id or a scope, is the caller's.
		route, took := cmp.Or(r.Pattern, "other"), time.Since(start)
		s.metrics.observe(route, w.status, took)
		s.Logger.Info("request", "route", route, "status", w.status, "took", took)
	})
}

func (s *server) checkSender(r *http.Request) error {
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	named := func(name string) bool { return strings.EqualFold(name, host) }
	if host != "localhost" && net.ParseIP(host) == nil && !slices.ContainsFunc(s.Hosts, named) {
		return fault.New(engine.ErrDenied, "this server does not answer to that host name; add it to the server's allowed hosts")
	}
	for _, origin := range r.Header.Values("Origin") {
		if !strings.EqualFold(origin, "http://"+r.Host) && !strings.EqualFold(origin, "https://"+r.Host) {
			return fault.New(engine.ErrDenied, "requests from other origins are refused")
		}
	}
	return nil
}

// access is what a route asks of a token.
type access int

const (
	reads access = iota
	writes
	administers // reaches every scope
)

// guarded admits a request that has a good token, if there is room, for a limited time.
func (s *server) guarded(needs access, serve func(*call) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case s.inFlight <- struct{}{}:
			defer func() { <-s.inFlight }()
		default:
			w.Header().Set("Retry-After", "1")
			writeJSON(w, http.StatusTooManyRequests, failure{"the server is busy; try again", "busy"})
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), s.Timeout)
		defer cancel()
		scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		token, err := s.engine.Authenticate(ctx, strings.TrimSpace(secret))
		switch {
		case errors.Is(err, engine.ErrDenied) || !strings.EqualFold(scheme, "Bearer"):
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeJSON(w, http.StatusUnauthorized, failure{"send a valid token as Authorization: Bearer TOKEN", "unauthorized"})
			return
		case fault.RemedyOf(err) == fault.ResumeOwner: // it names a process, and nothing of the store
		case err != nil:
			err = fault.New(engine.ErrDisk, "the store does not answer") // the caller is nobody yet
		case needs == writes && !token.Write:
			err = fault.New(engine.ErrDenied, "this token is read-only")
		case needs == administers && token.Scope != "":
			err = fault.New(engine.ErrDenied, "this needs a token for every scope")
		default:
			r.Body = http.MaxBytesReader(w, r.Body, s.MaxBodyBytes)
			err = serve(&call{server: s, ctx: ctx, w: w, r: r, token: token})
		}
		if err != nil {
			writeError(w, err)
		}
	})
}

type failure struct {
	Error string `json:"error"`
	Code  string `json:"code"`
}

var statuses = map[string]int{
	"invalid": http.StatusBadRequest, "denied": http.StatusForbidden, "not_found": http.StatusNotFound,
	"changed": http.StatusConflict, "wrong_model": http.StatusConflict, "canceled": http.StatusRequestTimeout,
	"unavailable": http.StatusServiceUnavailable, "disk": http.StatusServiceUnavailable, "closed": http.StatusServiceUnavailable,
	"locked": http.StatusServiceUnavailable, "deadline": http.StatusGatewayTimeout,
}

func writeError(w http.ResponseWriter, err error) {
	if errors.As(err, new(*http.MaxBytesError)) {
		writeJSON(w, http.StatusRequestEntityTooLarge, failure{"the body is over the server's limit; send less at a time", "too_large"})
		return
	}
	code := fault.Code(err)
	writeJSON(w, cmp.Or(statuses[code], http.StatusInternalServerError), failure{err.Error(), code})
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the caller has gone
}
