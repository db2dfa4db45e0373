package local

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/rpc"
)

var (
	errOwnerGone    = errors.New("the store's owner has gone")
	errOwnerLeaving = fmt.Errorf("it is closing: %w", errOwnerGone)
	errOwnerSilent  = errors.New("the store's owner does not answer")
)

// client sends requests to an owner in another process.
type client struct {
	address
	transport *http.Transport
	pulse     pulse
}

func newClient(a address) *client {
	connect := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", a.Socket)
	}
	c := &client{address: a, transport: &http.Transport{
		DialContext: connect, MaxIdleConnsPerHost: 64, MaxConnsPerHost: 64, DisableCompression: true,
		ExpectContinueTimeout: math.MaxInt64,
	}}
	// Long requests may hold every connection of the first transport.
	aside := &http.Transport{DialContext: connect, DisableKeepAlives: true}
	c.pulse.ask = func(ctx context.Context) { _, _ = c.roundTrip(ctx, aside, nil) } // any outcome ends the silence
	return c
}

func dial(ctx context.Context, dir string) (rpc.Link, error) {
	a, err := readAddress(dir)
	if err != nil {
		return nil, errOwnerGone
	}
	c := newClient(a)
	_, err = c.exchange(ctx, nil)
	switch {
	case errors.Is(err, errOwnerSilent):
		err = c.silence("")
	case err == nil && a.Protocol != rpc.Protocol:
		err = c.mismatch()
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// mismatch says which of two versions to restart: always the older.
func (c *client) mismatch() error {
	if c.Protocol < rpc.Protocol {
		return fault.New(engine.ErrVersion, "the store is owned by process %d, which runs an older version of memstone (protocol %d, this one %d); restart or end that process",
			c.PID, c.Protocol, rpc.Protocol)
	}
	return fault.New(engine.ErrVersion, "the store is owned by process %d, which runs a newer version of memstone (protocol %d, this one %d); restart this program with that version",
		c.PID, c.Protocol, rpc.Protocol)
}

func (c *client) silence(outcome string) error {
	err := fault.New(engine.ErrLocked, "the store is locked by process %d, which has not answered for %v%s; resume or end it", c.PID, ownerPatience, outcome)
	return fault.Advise(err, fault.ResumeOwner)
}

func (c *client) Local() rpc.Handler { return nil }

// Handle never sends a request again to an owner that fell silent, so it is applied at
// most once.
func (c *client) Handle(ctx context.Context, req rpc.Request) (json.RawMessage, error) {
	body, err := json.Marshal(req)
	if err != nil {
		return nil, err
	}
	var taken atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got100Continue: func() { taken.Store(true) }})
	reply, err := c.exchange(ctx, body)
	if !errors.Is(err, errOwnerSilent) {
		return reply, err
	}
	if taken.Load() || req.Retry {
		return nil, c.silence(" (it stopped during this request, so a write may yet take effect)")
	}
	return nil, c.silence(" (this request did not reach it)")
}

// exchange is roundTrip, but gives up with errOwnerSilent on a suspended owner.
func (c *client) exchange(ctx context.Context, body []byte) ([]byte, error) {
	if c.pulse.suspended(ctx) {
		return nil, errOwnerSilent
	}
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	slow := time.AfterFunc(beat, func() {
		c.pulse.watch(watched, func() { cancel(errOwnerSilent) })
	})
	defer slow.Stop()
	reply, err := c.roundTrip(watched, c.transport, body)
	if err != nil && errors.Is(context.Cause(watched), errOwnerSilent) {
		return nil, errOwnerSilent
	}
	return reply, err
}

// roundTrip sends a request, or with no body asks whether the owner is there.
func (c *client) roundTrip(ctx context.Context, transport *http.Transport, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://owner/", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set(tokenHeader, c.Token)
	if body != nil {
		req.Method = http.MethodPost
		// The body goes only once the owner asks for it. Otherwise it would lie in the
		// socket of a suspended owner, and be applied long after its caller was told
		// that it had failed and had made it anew.
		req.Header.Set("Expect", "100-continue")
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, lost(ctx)
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	var failure fault.Wire
	switch {
	case err != nil:
		return nil, lost(ctx)
	case resp.StatusCode == http.StatusOK:
		return reply, nil
	case resp.StatusCode == statusLeaving:
		return nil, errOwnerLeaving
	case resp.StatusCode == statusFailed && json.Unmarshal(reply, &failure) == nil:
		return nil, failure.Unpack()
	}
	return nil, fault.New(engine.ErrVersion, "the store's owner, process %d, answered %q; it may run another version of memstone, so restart or end it", c.PID, resp.Status)
}

// lost explains a connection that broke.
func lost(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return errOwnerGone
}

func (c *client) Close() error {
	c.pulse.stop()
	c.transport.CloseIdleConnections()
	return nil
}
