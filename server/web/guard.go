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
	"github.com/memstone/memstone/internal/meter"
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
		ctx, cancel := context.WithTimeout(r.Context(), s.Timeout)
		defer cancel()
		c := &call{server: s, ctx: ctx, w: w, r: r}
		err := c.run(needs, serve)
		if err == nil {
			return
		}
		// The refusal must not wait for the rest of a body that may never come.
		if c.body == nil && r.ContentLength != 0 {
			w.Header().Set("Connection", "close")
		}
		writeError(w, err)
	})
}

// run takes no place before it knows the token, so that strangers cannot fill the server.
func (c *call) run(needs access, serve func(*call) error) error {
	if err := c.authorize(needs); err != nil {
		return err
	}
	c.limits = c.limitsOf(c.token)
	if wait, err := c.gate.enter(c.token.ID, c.limits); err != nil {
		setRetryAfter(c.w, wait)
		return err
	}
	defer c.gate.leave(c.token.ID)
	held := c.ledger.Open(meter.Account{Name: c.token.ID, Limit: c.limits.heldBytes})
	defer held.Close()
	c.ctx = meter.With(c.ctx, held)
	if err := c.readBody(); err != nil {
		return err
	}
	return serve(c)
}

var errNoToken = errors.New("send a valid token as Authorization: Bearer TOKEN")

func (c *call) authorize(needs access) (err error) {
	scheme, secret, _ := strings.Cut(c.r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return errNoToken
	}
	c.token, err = c.engine.Authenticate(c.ctx, strings.TrimSpace(secret))
	switch {
	case errors.Is(err, engine.ErrDenied):
		return errNoToken
	case fault.RemedyOf(err) == fault.ResumeOwner:
		return err // it names a process, and nothing of the store
	case err != nil:
		return fault.New(engine.ErrDisk, "the store does not answer") // the caller is nobody yet
	case needs == writes && !c.token.Write:
		return fault.New(engine.ErrDenied, "this token is read-only")
	case needs == administers && c.token.Scope != "":
		return fault.New(engine.ErrDenied, "this needs a token for every scope")
	}
	return nil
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
	"quota": http.StatusForbidden, "too_large": http.StatusRequestEntityTooLarge, "busy": http.StatusTooManyRequests,
}

func writeError(w http.ResponseWriter, err error) {
	if errors.As(err, new(*http.MaxBytesError)) {
		writeJSON(w, http.StatusRequestEntityTooLarge, failure{"the body is over the server's limit; send less at a time", "too_large"})
		return
	}
	if errors.Is(err, errNoToken) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		writeJSON(w, http.StatusUnauthorized, failure{err.Error(), "unauthorized"})
		return
	}
	if errors.Is(err, fault.ErrBusy) && w.Header().Get("Retry-After") == "" {
		setRetryAfter(w, time.Second)
	}
	code := fault.Code(err)
	writeJSON(w, cmp.Or(statuses[code], http.StatusInternalServerError), failure{err.Error(), code})
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the caller has gone
}
