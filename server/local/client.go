package local

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/rpc"
)

var (
	errOwnerGone    = errors.New("the store's owner has gone")
	errOwnerLeaving = fmt.Errorf("it is closing: %w", errOwnerGone)
)

// greetingPatience is how long an owner may take to say that it is there.
const greetingPatience = 20 * time.Second

// client sends requests to an owner in another process.
type client struct {
	address
	transport *http.Transport
}

func dial(ctx context.Context, dir string) (rpc.Link, error) {
	a, err := readAddress(dir)
	if err != nil {
		return nil, errOwnerGone
	}
	c := &client{a, &http.Transport{
		MaxIdleConnsPerHost: 64, MaxConnsPerHost: 64, DisableCompression: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", a.Socket)
		},
	}}
	greeting, cancel := context.WithTimeout(ctx, greetingPatience)
	defer cancel()
	_, err = c.exchange(greeting, http.MethodGet, nil)
	switch {
	case err != nil && greeting.Err() != nil && ctx.Err() == nil:
		err = fault.New(engine.ErrLocked, "the store is locked by process %d, which does not answer; resume or end it", a.PID)
	case err == nil && a.Protocol != rpc.Protocol:
		err = fault.New(engine.ErrVersion, "the store is owned by process %d, which runs another version of memstone (protocol %d, this one %d); restart or end it", a.PID, a.Protocol, rpc.Protocol)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *client) Local() rpc.Handler { return nil }

func (c *client) Handle(ctx context.Context, req rpc.Request) (json.RawMessage, error) {
	body, err := json.Marshal(req)
	if err != nil {
		return nil, err
	}
	return c.exchange(ctx, http.MethodPost, body)
}

func (c *client) exchange(ctx context.Context, method string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, "http://owner/", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set(tokenHeader, c.Token)
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), errOwnerGone)
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	var failure fault.Wire
	switch {
	case err != nil:
		return nil, cmp.Or(ctx.Err(), errOwnerGone)
	case resp.StatusCode == http.StatusOK:
		return reply, nil
	case resp.StatusCode == statusLeaving:
		return nil, errOwnerLeaving
	case resp.StatusCode == statusFailed && json.Unmarshal(reply, &failure) == nil:
		return nil, failure.Unpack()
	}
	return nil, fault.New(engine.ErrVersion, "the store's owner, process %d, answered %q; it may run another version of memstone, so restart or end it", c.PID, resp.Status)
}

func (c *client) Close() error {
	c.transport.CloseIdleConnections()
	return nil
}
