// Package oai makes clients for OpenAI-compatible APIs. It adds what go-openai
// lacks: a timeout, retries, a limit on a reply's size, and care for the key.
package oai

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sashabaranov/go-openai"

	"github.com/memstone/memstone/internal/retryafter"
)

// DefaultBaseURL is OpenAI's own API.
const DefaultBaseURL = "https://api.openai.com/v1"

const (
	defaultTimeout = time.Minute
	maxRetries     = 4
	maxReply       = 128 << 20
	maxErrorReply  = 4 << 10
	// maxWait is the longest wait that a server may ask for. Past it, reporting the
	// refusal serves the caller better than appearing to hang.
	maxWait = time.Minute
)

var (
	errBusy     = errors.New("the server is busy")
	errRedirect = errors.New("the server redirects to another host or without end; set the base URL to the API's real address")
	errTooLarge = fmt.Errorf("the reply is larger than %d MiB", maxReply>>20)
)

// NewClient returns a client for the API at baseURL ("" is OpenAI's). The
// timeout (0 is a minute) bounds each attempt, reading the reply included, so
// the client does not suit streams. It follows no redirect to another host, and
// removes the key from any error that the server sends.
//
// base may be nil. It is not changed, and gives its transport, and its timeout if there is no other.
func NewClient(baseURL, key string, timeout time.Duration, base *http.Client) *openai.Client {
	client := *cmp.Or(base, &http.Client{})
	client.Timeout = cmp.Or(timeout, client.Timeout, defaultTimeout)
	client.CheckRedirect = sameOrigin
	config := openai.DefaultConfig(key)
	config.BaseURL = strings.TrimRight(cmp.Or(baseURL, DefaultBaseURL), "/")
	config.HTTPClient = &retrier{key: key, client: &client}
	return openai.NewClientWithConfig(config)
}

// CheckBaseURL refuses an address that cannot be an API's base. Its errors never
// quote the address, which may hold a secret.
func CheckBaseURL(baseURL string) error {
	u, err := url.Parse(cmp.Or(baseURL, DefaultBaseURL))
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return errors.New("the base URL must look like https://host/v1 or http://localhost:11434/v1")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return errors.New("the base URL must have no user, password, query or fragment; give the API key separately")
	}
	return nil
}

func sameOrigin(req *http.Request, via []*http.Request) error {
	if first := via[0].URL; len(via) >= 5 || req.URL.Host != first.Host || req.URL.Scheme != first.Scheme {
		return errRedirect
	}
	return nil
}

// retrier repeats requests beneath go-openai, whose errors carry no headers.
type retrier struct {
	client *http.Client
	key    string
}

func (r *retrier) Do(req *http.Request) (*http.Response, error) {
	schedule := &backoff.ExponentialBackOff{
		InitialInterval: 250 * time.Millisecond, Multiplier: 2, MaxInterval: 8 * time.Second, RandomizationFactor: 0.25,
	}
	tries := 0
	operation := func() (*http.Response, error) {
		tries++
		resp, body, err := r.attempt(req)
		if err != nil {
			return nil, judgeFailure(err, tries)
		}
		return resp, judgeReply(resp, body)
	}
	resp, err := backoff.Retry(req.Context(), operation,
		backoff.WithBackOff(schedule), backoff.WithMaxTries(1+maxRetries), backoff.WithMaxElapsedTime(0))
	if errors.Is(err, errBusy) {
		return resp, nil // go-openai makes the error from the last reply
	}
	if err != nil {
		return nil, err
	}
	return resp, nil
}

// judgeFailure gives a dead or silent server fewer tries than a busy one.
func judgeFailure(err error, tries int) error {
	hopeless := errors.Is(err, errRedirect) || errors.Is(err, errTooLarge)
	silent := errors.Is(err, context.DeadlineExceeded)
	if hopeless || tries > 2 || silent && tries > 1 {
		return backoff.Permanent(err)
	}
	return err
}

// judgeReply returns errBusy for a reply that is worth asking for again.
func judgeReply(resp *http.Response, body []byte) error {
	if !transient(resp, body) {
		return nil
	}
	wait, asked := retryafter.Parse(resp.Header)
	switch {
	case !asked:
		return errBusy
	case wait > maxWait:
		return nil
	}
	return retryafter.Error(errBusy, wait)
}

// attempt sends req once and reads the whole reply, so that a connection lost
// midway is retried like any other.
func (r *retrier) attempt(req *http.Request) (*http.Response, []byte, error) {
	req = req.Clone(req.Context())
	if req.GetBody != nil {
		var err error
		if req.Body, err = req.GetBody(); err != nil {
			return nil, nil, err
		}
	}
	resp, err := r.client.Do(req)
	if errors.Is(err, errRedirect) {
		return nil, nil, errRedirect // without the new address, which the server chose
	} else if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReply+1))
	if err != nil {
		return nil, nil, fmt.Errorf("reading the reply: %w", err)
	}
	if len(body) > maxReply {
		return nil, nil, errTooLarge
	}
	if resp.StatusCode >= http.StatusBadRequest {
		if len(r.key) >= minSecret {
			body = bytes.ReplaceAll(body, []byte(r.key), []byte("[key]"))
		}
		body = body[:min(len(body), maxErrorReply)]
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, body, nil
}

// minSecret spares placeholders such as "x", which local servers are given, and
// whose removal would garble the message.
const minSecret = 4

func transient(resp *http.Response, body []byte) bool {
	status := resp.StatusCode
	switch advice := resp.Header.Get("X-Should-Retry"); {
	case status < http.StatusBadRequest:
		return false
	case advice == "true" || advice == "false":
		return advice == "true"
	case status == http.StatusTooManyRequests:
		return !bytes.Contains(body, []byte("insufficient_quota"))
	case status >= http.StatusInternalServerError:
		// llama.cpp answers 500 to an input that will never fit.
		return !bytes.Contains(body, []byte("too large to process"))
	}
	return status == http.StatusRequestTimeout || status == http.StatusConflict
}
