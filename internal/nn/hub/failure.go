package hub

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/memstone/memstone/internal/retryafter"
)

// What a failed request means, and whether it is tried again.

const (
	maxRetries = 5
	// maxWait is the longest wait that a server may ask for. The hub counts requests
	// in windows of five minutes.
	maxWait = 6 * time.Minute
	// noticeableWait is the shortest wait that the user is told of.
	noticeableWait = 5 * time.Second
)

var (
	errNoFile     = errors.New("not found")
	errBadToken   = errors.New("the token was refused")
	errPastTheEnd = errors.New("the file has no more bytes")
)

// route is where a request went: to the hub, and perhaps on to a CDN.
type route struct{ hub, last string }

func (r route) redirected() bool { return r.last != r.hub }

// blame names the host that failed, since a firewall often allows the hub alone.
func (r route) blame(cause error) error {
	if !r.redirected() {
		return cause
	}
	return fmt.Errorf("%w; %s keeps its large files there, so a firewall or proxy must allow that host too", cause, r.hub)
}

type proxyRefusal struct {
	host   string
	status int
}

func (p *proxyRefusal) Error() string {
	return fmt.Sprintf("the proxy %s answered %d %s", p.host, p.status, http.StatusText(p.status))
}

// transient is a failure that may pass.
type transient struct {
	cause    error
	header   http.Header // of the reply, if there was one
	limited  bool        // the server answered 429
	advanced bool        // the attempt got further than any before it
}

func (t *transient) Error() string { return t.cause.Error() }

// unreachable explains a request that got no reply.
func (c *client) unreachable(path route, cause error) error {
	err := path.blame(fmt.Errorf("cannot reach %s: %w", path.last, cause))
	if proxy, ok := errors.AsType[*proxyRefusal](cause); ok && proxy.status < http.StatusInternalServerError {
		return err
	}
	if errors.As(cause, new(*tls.CertificateVerificationError)) || errors.Is(cause, errRedirectLoop) {
		return err
	}
	// With no network at all, the user should hear at once.
	op, ok := errors.AsType[*net.OpError](cause)
	if ok && !c.answered && (op.Op == "dial" || op.Op == "proxyconnect") {
		return err
	}
	return &transient{cause: err}
}

// refusal explains a reply whose status is 400 or more.
func (c *client) refusal(path route, resp *http.Response) error {
	answer := fmt.Errorf("%s answered %d", path.last, resp.StatusCode)
	switch resp.StatusCode {
	case http.StatusTooManyRequests:
		return &transient{cause: answer, header: resp.Header, limited: true}
	case http.StatusRequestTimeout, http.StatusInternalServerError, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		resp.Header.Del("RateLimit") // sent with every answer, but only a 429 is about it
		return &transient{cause: path.blame(answer), header: resp.Header}
	case http.StatusRequestedRangeNotSatisfiable:
		return fmt.Errorf("%w: %w", answer, errPastTheEnd)
	case http.StatusProxyAuthRequired:
		return fmt.Errorf("the proxy on the way to %s wants a user name and a password", path.last)
	}
	// A mirror may redirect to the hub itself, which describes its errors. A CDN does not.
	code := resp.Header.Get("X-Error-Code")
	if path.redirected() && code == "" {
		return path.blame(answer)
	}
	if resp.StatusCode == http.StatusUnauthorized && c.token.usable() {
		return errBadToken
	}
	switch {
	case code == "RepoNotFound":
		return fmt.Errorf("%w: there is no such model, or it is private; %s", answer, c.tokenAdvice())
	case code == "RevisionNotFound":
		return fmt.Errorf("%w: there is no such revision", answer)
	case code == "GatedRepo":
		return fmt.Errorf("%w: accept the model's terms on its page; %s", answer, c.tokenAdvice())
	case resp.StatusCode == http.StatusNotFound:
		return fmt.Errorf("%w: %w", answer, errNoFile)
	case resp.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%w: check the model's name; %s", answer, c.tokenAdvice())
	case resp.StatusCode == http.StatusForbidden:
		return fmt.Errorf("%w: a firewall or proxy blocks that host, or the model is not public; %s", answer, c.tokenAdvice())
	}
	return answer
}

func (c *client) tokenAdvice() string {
	switch {
	case c.token.refused:
		return fmt.Sprintf("the token in %s was refused, so renew it", c.token.source)
	case c.token.usable():
		return fmt.Sprintf("check that the token in %s may read it", c.token.source)
	}
	return "a model that is not public needs a token in HF_TOKEN"
}

// retry repeats attempt while it fails in a way that may pass. An attempt that makes
// progress starts the count of retries again.
func (c *client) retry(ctx context.Context, attempt func() error) error {
	schedule := &backoff.ExponentialBackOff{
		InitialInterval: 250 * time.Millisecond, Multiplier: 2, MaxInterval: 8 * time.Second, RandomizationFactor: 0.25,
	}
	retries := 0
	operation := func() (struct{}, error) {
		err := attempt()
		failure, ok := errors.AsType[*transient](err)
		if !ok {
			return struct{}{}, backoff.Permanent(err)
		}
		if failure.advanced {
			retries = 0
			schedule.Reset()
		}
		err = c.verdict(ctx, failure, retries)
		retries++
		return struct{}{}, err
	}
	announce := func(err error, wait time.Duration) {
		if wait >= noticeableWait {
			c.warn(fmt.Sprintf("%v; trying again in %v", err, wait.Round(time.Second)))
		}
	}
	_, err := backoff.Retry(ctx, operation, backoff.WithBackOff(schedule), backoff.WithMaxElapsedTime(0), backoff.WithNotify(announce))
	return err
}

// verdict tells backoff.Retry what to do about a failure, after so many retries.
func (c *client) verdict(ctx context.Context, failure *transient, retries int) error {
	cause := failure.cause
	wait, asked := retryafter.Parse(failure.header)
	if failure.limited {
		cause = fmt.Errorf("%w: too many requests", cause)
		if !c.token.usable() {
			cause = fmt.Errorf("%w (a token in HF_TOKEN raises the limit)", cause)
		}
		if !asked {
			wait = time.Second << (2 * retries) // five of these outlast the hub's window
		}
	}
	// Each silence is long already, and a network that swallows every packet is no network.
	neverAnswered := !c.answered && errors.Is(cause, errSilence)
	if retries == maxRetries || neverAnswered && retries > 0 {
		return backoff.Permanent(cause)
	}
	if !asked && !failure.limited {
		return cause
	}
	deadline, limited := ctx.Deadline()
	if wait > maxWait || limited && wait > time.Until(deadline) {
		return backoff.Permanent(fmt.Errorf("%w; try again in %v", cause, wait.Round(time.Second)))
	}
	return retryafter.Error(cause, wait)
}
