package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/memstone/memstone/internal/backoff"
)

const (
	connectTimeout = 5 * time.Second
	maxRetries     = 5
	maxFileSize    = 16 << 30
)

var (
	errNoFile  = errors.New("not found")
	errSilence = errors.New("the server stopped answering")
)

// client speaks to the hub, configured by the standard variables.
type client struct {
	endpoint, token string
	offline         bool
	// The longest silences while asking after a file and while reading it.
	statTimeout, readTimeout time.Duration
	progress                 func(file string, done, total int64)
	transport                http.RoundTripper
}

func newClient(progress func(file string, done, total int64)) *client {
	if progress == nil {
		progress = func(string, int64, int64) {}
	}
	return &client{
		endpoint:    strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		token:       token(),
		offline:     isTrue(cmp.Or(os.Getenv("HF_HUB_OFFLINE"), os.Getenv("TRANSFORMERS_OFFLINE"))),
		statTimeout: timeout("HF_HUB_ETAG_TIMEOUT"),
		readTimeout: timeout("HF_HUB_DOWNLOAD_TIMEOUT"),
		progress:    progress,
		transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSHandshakeTimeout: 2 * connectTimeout,
			DisableKeepAlives:   true, // a handful of requests; leave no goroutine behind
		},
	}
}

func token() string {
	if isTrue(os.Getenv("HF_HUB_DISABLE_IMPLICIT_TOKEN")) {
		return ""
	}
	token := cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN"))
	if dir, err := home(); token == "" && err == nil {
		saved, _ := os.ReadFile(expand(cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(dir, "token"))))
		token = string(saved)
	}
	return strings.TrimSpace(token)
}

func timeout(variable string) time.Duration {
	if seconds, err := strconv.ParseFloat(os.Getenv(variable), 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 3600) * float64(time.Second))
	}
	return 10 * time.Second
}

// remoteFile is what the hub says of a file.
type remoteFile struct {
	name, url    string
	commit, hash string
	size         int64
}

func (c *client) stat(ctx context.Context, model, revision, file string) (remoteFile, error) {
	if c.offline {
		return remoteFile{}, errors.New("it is not in the cache, and HF_HUB_OFFLINE forbids the network")
	}
	f := remoteFile{name: file, url: c.endpoint + "/" + model + "/resolve/" + url.PathEscape(revision) + "/" + file}
	err := retry(ctx, func() error {
		return c.send(ctx, http.MethodHead, f.url, 0, c.statTimeout, func(resp *http.Response, _ func()) error {
			h := resp.Header
			f.commit = h.Get("X-Repo-Commit")
			f.hash = strings.Trim(strings.TrimPrefix(cmp.Or(h.Get("X-Linked-Etag"), h.Get("ETag")), "W/"), `"`)
			size := h.Get("X-Linked-Size")
			if size == "" && resp.StatusCode == http.StatusOK {
				size = h.Get("Content-Length")
			}
			var err error
			// The commit and hash become parts of paths.
			if f.size, err = strconv.ParseInt(size, 10, 64); err != nil || !commitHash.MatchString(f.commit) || !contentHash.MatchString(f.hash) {
				return fmt.Errorf("%s gave no commit, hash or size, so it is not a Hugging Face hub; check HF_ENDPOINT", resp.Request.URL.Host)
			}
			if f.size < 0 || f.size > maxFileSize {
				return fmt.Errorf("it has %d bytes, and the limit is %d GiB", f.size, maxFileSize>>30)
			}
			return nil
		})
	})
	return f, err
}

// download appends to dst whatever it lacks of f.
func (c *client) download(ctx context.Context, f remoteFile, dst *os.File) error {
	best := int64(0)
	return retry(ctx, func() error {
		done, err := dst.Seek(0, io.SeekEnd)
		if err != nil || done >= f.size {
			return err
		}
		best = max(best, done)
		return c.send(ctx, http.MethodGet, f.url, done, c.readTimeout, func(resp *http.Response, alive func()) error {
			if resp.StatusCode != http.StatusPartialContent {
				if err := restart(dst); err != nil {
					return err
				}
				done = 0
			}
			c.progress(f.name, done, f.size)
			for buf := make([]byte, 256<<10); done < f.size; {
				n, readErr := resp.Body.Read(buf[:min(int64(len(buf)), f.size-done)])
				if _, err := dst.Write(buf[:n]); err != nil {
					return err
				}
				alive()
				done += int64(n)
				c.progress(f.name, done, f.size)
				if readErr != nil && done < f.size {
					return &transient{cause: fmt.Errorf("the download broke off: %w", readErr), advanced: done > best}
				}
			}
			return nil
		})
	})
}

// send makes one request and hands a good answer to read, which must call alive
// at least once in every period of patience.
func (c *client) send(ctx context.Context, method, address string, from int64, patience time.Duration,
	read func(resp *http.Response, alive func()) error,
) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(patience, func() { cancel(errSilence) })
	defer watchdog.Stop()

	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return fmt.Errorf("check HF_ENDPOINT: %w", err)
	}
	req.Header.Set("Accept-Encoding", "identity")
	req.Header.Set("User-Agent", "memstone")
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	if from > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	resp, err := (&http.Client{Transport: c.transport, CheckRedirect: redirect}).Do(req)
	if err != nil {
		err = fmt.Errorf("cannot reach %s: %w", req.URL.Host, errors.Unwrap(err))
		if method == http.MethodHead {
			return err // with no network, the user should hear at once
		}
		return &transient{cause: err}
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusBadRequest {
		return refusal(resp)
	}
	return read(resp, func() { watchdog.Reset(patience) })
}

func redirect(req *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("too many redirects")
	}
	if req.URL.Host != via[0].URL.Host || req.URL.Scheme != via[0].URL.Scheme {
		req.Header.Del("Authorization") // Go would keep it for a subdomain
	}
	// The hub describes a large file as it redirects; the CDN's own ETag is no hash.
	if h := req.Response.Header; req.Method == http.MethodHead && h.Get("X-Repo-Commit") != "" && h.Get("X-Linked-Size") != "" {
		return http.ErrUseLastResponse
	}
	return nil
}

func refusal(resp *http.Response) error {
	answer := fmt.Sprintf("%s answered %d", resp.Request.URL.Host, resp.StatusCode)
	switch resp.Header.Get("X-Error-Code") {
	case "RepoNotFound":
		return fmt.Errorf("%s: there is no such model, or it is private and needs HF_TOKEN", answer)
	case "RevisionNotFound":
		return fmt.Errorf("%s: there is no such revision", answer)
	case "GatedRepo":
		return fmt.Errorf("%s: accept the model's terms on its page, and set HF_TOKEN", answer)
	}
	switch resp.StatusCode {
	case http.StatusNotFound:
		return fmt.Errorf("%s: %w", answer, errNoFile)
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%s: check the model's name and HF_TOKEN", answer)
	case http.StatusTooManyRequests:
	case http.StatusRequestTimeout, http.StatusInternalServerError, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		resp.Header.Del("RateLimit") // sent with every answer, but only a 429 is about it
	default:
		return errors.New(answer)
	}
	return &transient{cause: errors.New(answer), header: resp.Header}
}

// transient is a failure that may pass.
type transient struct {
	cause    error
	header   http.Header
	advanced bool // the attempt got further than any before it
}

func (t *transient) Error() string { return t.cause.Error() }

func retry(ctx context.Context, attempt func() error) error {
	for retries := 0; ; retries++ {
		err := attempt()
		var failure *transient
		if !errors.As(err, &failure) {
			return err
		}
		if failure.advanced {
			retries = 0
		}
		delay := backoff.Delay(250*time.Millisecond, retries, failure.header)
		if retries == maxRetries || delay > backoff.MaxWait {
			return failure.cause
		}
		if err := backoff.Sleep(ctx, delay); err != nil {
			return err
		}
	}
}
