package hub

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func hostOf(s *httptest.Server) string { return s.Listener.Addr().String() }

func TestAnExpiredSavedTokenIsLeftOut(t *testing.T) {
	for _, token := range []string{"hf_expired\n", "two\nlines"} {
		m := newMock(t)
		home := t.TempDir()
		saved := filepath.Join(home, "token")
		check(t, os.WriteFile(saved, []byte(token), 0o600))
		t.Setenv("HF_TOKEN", "")
		t.Setenv("HUGGING_FACE_HUB_TOKEN", "")
		t.Setenv("HF_HOME", home)
		failsWith(t, "the token in "+saved+" was refused")(Get(t.Context(), model, Options{}))

		m.public = true
		var warnings []string
		m.whole(t)(Get(t.Context(), model, Options{Warn: func(message string) { warnings = append(warnings, message) }}))
		if strings.HasPrefix(token, "hf_") && (len(warnings) != 1 || !strings.Contains(warnings[0], saved)) {
			t.Errorf("the warnings are %q", warnings)
		}
	}
}

func TestADroppedRequestIsSentAgain(t *testing.T) {
	drop := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for _, request := range []string{"HEAD", "GET /acme", "GET /cdn"} {
		m := newMock(t)
		m.on(request, 2, drop)
		m.whole(t)(Get(t.Context(), model, Options{}))
	}
	m := newMock(t)
	t.Setenv("HF_HUB_ETAG_TIMEOUT", "1")
	m.on("HEAD", 1, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	m.whole(t)(Get(t.Context(), model, Options{}))
}

// A proxy of HTTP/1.0 sends no length, and ends a body by closing the connection, so
// that a cut looks like the end of the file.
func TestAProxyMayStripEveryLength(t *testing.T) {
	m := newMock(t)
	var cut atomic.Bool
	m.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		answer := httptest.NewRecorder()
		if r.URL.Path == "/cdn" {
			http.ServeContent(answer, r, "", time.Time{}, strings.NewReader(m.files[WeightsFile]))
		} else {
			m.serve(answer, r)
		}
		if r.URL.Path == "/cdn" && !cut.Swap(true) {
			answer.Body.Truncate(4000)
		}
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return true
		}
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.0 %d Status\r\n", answer.Code)
		_ = answer.Header().WriteSubset(conn, map[string]bool{"Content-Length": true, "X-Linked-Size": true})
		fmt.Fprint(conn, "\r\n", answer.Body)
		return true
	}
	m.whole(t)(Get(t.Context(), model, Options{}))
	if got := m.seen("GET /cdn"); fmt.Sprint(got) != "[GET /cdn GET /cdn bytes=4000-]" {
		t.Error(got)
	}
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	m := newMock(t)
	limit := func(seconds int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("RateLimit", fmt.Sprintf(`"resolvers";r=0;t=%d`, seconds))
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}
	m.on("HEAD", 1, limit(300))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var warning string
	_, err := Get(ctx, model, Options{Warn: func(message string) {
		warning = message
		cancel()
	}})
	if !errors.Is(err, context.Canceled) || !strings.Contains(warning, "trying again in 5m0s") {
		t.Errorf("a whole window: warning %q, error %v", warning, err)
	}

	// A wait that cannot end in time is not begun.
	m.on("HEAD", 1, limit(300))
	hurried, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	failsWith(t, "try again in 5m0s")(Get(hurried, model, Options{}))
	m.on("HEAD", 1, limit(3600))
	failsWith(t, "try again in 1h0m0s")(Get(t.Context(), model, Options{}))

	m.on("GET /cdn", 1, limit(1))
	m.whole(t)(Get(t.Context(), model, Options{}))
}

func TestABlockedCDNIsNamed(t *testing.T) {
	m := newMock(t)
	for status, want := range map[int]string{
		http.StatusForbidden: " answered 403; " + hostOf(m.hub) + " keeps its large files there",
		http.StatusNotFound:  " answered 404; " + hostOf(m.hub) + " keeps its large files there",
		http.StatusOK:        " sent 20 bytes in place of 8000",
	} {
		m.on("GET /cdn", 1, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, "<html>Blocked</html>")
		})
		failsWith(t, hostOf(m.cdn)+want)(Get(t.Context(), model, Options{}))
	}
}

// Go uses no proxy for a loopback address, so the test hands the client its own.
func TestAProxyThatRefusesTheCDNIsNamed(t *testing.T) {
	m := newMock(t)
	m.cdn.URL = "https://" + hostOf(m.cdn)
	hub, err := url.Parse(m.hub.URL)
	check(t, err)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		httputil.NewSingleHostReverseProxy(hub).ServeHTTP(w, r)
	}))
	defer proxy.Close()
	c := newClient(Options{})
	c.transport.(*http.Transport).Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }
	r, err := newRepo(model, Options{})
	check(t, err)
	_, err = r.pull(t.Context(), c, nil)
	want := fmt.Sprintf("cannot reach %s: the proxy %s answered 403", hostOf(m.cdn), hostOf(proxy))
	if !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
