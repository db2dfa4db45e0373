package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const connectTimeout = 5 * time.Second

var errSilence = errors.New("the server stopped answering")

// client speaks to the hub, configured by the standard variables. It makes one request
// at a time.
type client struct {
	endpoint string
	offline  bool
	token    credential
	// The longest silences while asking after a file and while reading it.
	statTimeout, readTimeout time.Duration
	progress                 func(file string, done, total int64)
	warn                     func(message string)
	transport                http.RoundTripper

	// answered is set once the hub has replied, which shows that there is a network.
	answered bool
}

func newClient(opts Options) *client {
	c := &client{
		endpoint:    strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		offline:     isTrue(cmp.Or(os.Getenv("HF_HUB_OFFLINE"), os.Getenv("TRANSFORMERS_OFFLINE"))),
		token:       findToken(),
		statTimeout: timeout("HF_HUB_ETAG_TIMEOUT"),
		readTimeout: timeout("HF_HUB_DOWNLOAD_TIMEOUT"),
		progress:    opts.Progress,
		warn:        opts.Warn,
		transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			OnProxyConnectResponse: checkTunnel,
			DialContext:            (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSHandshakeTimeout:    2 * connectTimeout,
			DisableKeepAlives:      true, // a handful of requests; leave no goroutine behind
		},
	}
	if c.progress == nil {
		c.progress = func(string, int64, int64) {}
	}
	if c.warn == nil {
		c.warn = func(string) {}
	}
	return c
}

// credential is the user's token for the hub.
type credential struct {
	secret string
	source string // the variable or file that it came from
	// refused is set once the token has proved to be bad. It is then sent no more.
	refused bool
}

func (t credential) usable() bool { return t.secret != "" && !t.refused }

func findToken() credential {
	if isTrue(os.Getenv("HF_HUB_DISABLE_IMPLICIT_TOKEN")) {
		return credential{}
	}
	for _, variable := range []string{"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"} {
		if secret := os.Getenv(variable); secret != "" {
			return newCredential(secret, variable)
		}
	}
	dir, err := home()
	if err != nil {
		return credential{}
	}
	path := expand(cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(dir, "token")))
	saved, _ := os.ReadFile(path) // most users have none
	return newCredential(string(saved), path)
}

func newCredential(secret, source string) credential {
	secret = strings.TrimSpace(secret)
	return credential{secret: secret, source: source, refused: strings.ContainsFunc(secret, unicode.IsControl)}
}

func timeout(variable string) time.Duration {
	if seconds, err := strconv.ParseFloat(os.Getenv(variable), 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 3600) * float64(time.Second))
	}
	return 10 * time.Second
}

// request is one call on the hub.
type request struct {
	method, url string
	from        int64         // the first byte that is wanted
	patience    time.Duration // the longest silence
	// read is given a good answer. It must call alive at least once in every period
	// of patience.
	read func(resp *http.Response, alive func()) error
}

// send makes a request. The hub answers 401 to an expired token even for a public
// model, so a token that is refused is dropped and the request is made without it.
func (c *client) send(ctx context.Context, r request) error {
	err := c.sendOnce(ctx, r)
	if !errors.Is(err, errBadToken) {
		return err
	}
	c.token.refused = true
	c.warn(fmt.Sprintf("the hub refused the token in %s, which may have expired; going on without it", c.token.source))
	return c.sendOnce(ctx, r)
}

func (c *client) sendOnce(ctx context.Context, r request) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(r.patience, func() { cancel(errSilence) })
	defer watchdog.Stop()

	req, err := http.NewRequestWithContext(ctx, r.method, r.url, nil)
	if err != nil {
		return fmt.Errorf("check HF_ENDPOINT: %w", err)
	}
	if req.URL.Host == "" || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return errors.New("HF_ENDPOINT must look like https://host")
	}
	req.Header.Set("Accept-Encoding", "identity")
	req.Header.Set("User-Agent", "memstone")
	if c.token.usable() {
		req.Header.Set("Authorization", "Bearer "+c.token.secret)
	}
	if r.from > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", r.from))
	}

	path := route{hub: req.URL.Host, last: req.URL.Host}
	follow := func(next *http.Request, via []*http.Request) error {
		c.answered = true
		if err := checkRedirect(next, via); err != nil {
			return err
		}
		path.last = next.URL.Host
		return nil
	}
	resp, err := (&http.Client{Transport: c.transport, CheckRedirect: follow}).Do(req)
	if err != nil {
		return c.unreachable(path, errors.Unwrap(err)) // without the URL, which may be signed
	}
	defer resp.Body.Close()
	c.answered = true
	if resp.StatusCode >= http.StatusBadRequest {
		return c.refusal(path, resp)
	}
	return r.read(resp, func() { watchdog.Reset(r.patience) })
}

var errRedirectLoop = errors.New("too many redirects")

func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errRedirectLoop
	}
	first := via[0].URL
	elsewhere := next.URL.Host != first.Host || next.URL.Scheme != first.Scheme
	if elsewhere {
		next.Header.Del("Authorization") // Go would keep it for a subdomain
	}
	// The hub describes a large file as it redirects; the CDN's own ETag is no hash.
	h := next.Response.Header
	described := h.Get("X-Linked-Size") != "" || elsewhere && h.Get("X-Linked-Etag") != ""
	if next.Method == http.MethodHead && h.Get("X-Repo-Commit") != "" && described {
		return http.ErrUseLastResponse
	}
	return nil
}

// checkTunnel makes a proxy's refusal name the proxy. Go reports only the status text.
func checkTunnel(_ context.Context, proxy *url.URL, _ *http.Request, resp *http.Response) error {
	if resp.StatusCode == http.StatusOK {
		return nil
	}
	return &proxyRefusal{host: proxy.Host, status: resp.StatusCode}
}
