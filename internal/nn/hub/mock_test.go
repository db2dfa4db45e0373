package hub

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	model  = "acme/small"
	commit = "0123456789abcdef0123456789abcdef01234567"
)

// mock is a hub that, like the real one, sends weights from another host.
type mock struct {
	hub, cdn *httptest.Server
	cache    string
	files    map[string]string
	public   bool // the model needs no token

	mu       sync.Mutex
	requests []string
	// intercept may answer a request in the mock's place.
	intercept func(w http.ResponseWriter, r *http.Request) bool
}

func sha(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func newMock(t *testing.T) *mock {
	m := &mock{cache: t.TempDir(), files: map[string]string{
		ConfigFile: "config", TokenizerFile: "tokenizer", WeightsFile: strings.Repeat("weights ", 1000),
		ModulesFile: "modules", PoolingFile: "pooling",
	}}
	m.cdn = httptest.NewServer(m.logged(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token went to another host")
		}
		w.Header().Set("ETag", `"`+sha("not the content")+`"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(m.files[WeightsFile]))
	}))
	m.hub = httptest.NewServer(m.logged(m.serve))
	t.Cleanup(m.cdn.Close)
	t.Cleanup(m.hub.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HF_") || name == "TRANSFORMERS_OFFLINE" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HF_ENDPOINT", m.hub.URL+"/")
	t.Setenv("HF_HUB_CACHE", m.cache)
	t.Setenv("HF_TOKEN", "made-up")
	return m
}

func (m *mock) logged(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		m.requests = append(m.requests, strings.TrimSpace(r.Method+" "+r.URL.Path+" "+r.Header.Get("Range")))
		intercept := m.intercept
		m.mu.Unlock()
		if intercept == nil || !intercept(w, r) {
			serve(w, r)
		}
	}
}

// on lets handler answer the next few requests that begin as given, such as "GET /cdn".
func (m *mock) on(request string, times int, handler http.HandlerFunc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if times == 0 || !strings.HasPrefix(r.Method+" "+r.URL.Path, request) {
			return false
		}
		times--
		handler(w, r)
		return true
	}
}

// seen returns and forgets the requests so far, if they begin as given.
func (m *mock) seen(beginning string) (requests []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, request := range m.requests {
		if strings.HasPrefix(request, beginning) {
			requests = append(requests, request)
		}
	}
	m.requests = nil
	return requests
}

func (m *mock) serve(w http.ResponseWriter, r *http.Request) {
	name, rest, _ := strings.Cut(r.URL.Path[1:], "/resolve/")
	revision, file, _ := strings.Cut(rest, "/")
	content, found := m.files[file]
	token := r.Header.Get("Authorization")
	refuse := func(code string) {
		w.Header().Set("X-Error-Code", code)
		w.WriteHeader(http.StatusNotFound)
	}
	switch {
	case name == "acme/renamed":
		http.Redirect(w, r, "/"+model+"/resolve/"+rest, http.StatusTemporaryRedirect)
	case token != "" && token != "Bearer made-up":
		w.WriteHeader(http.StatusUnauthorized)
	case name != model || token == "" && !m.public:
		refuse("RepoNotFound")
	case revision != "main" && revision != commit:
		refuse("RevisionNotFound")
	case !found:
		refuse("EntryNotFound")
	case file == WeightsFile:
		w.Header().Set("X-Repo-Commit", commit)
		w.Header().Set("X-Linked-Etag", `"`+sha(content)+`"`)
		w.Header().Set("X-Linked-Size", fmt.Sprint(len(content)))
		http.Redirect(w, r, m.cdn.URL+"/cdn", http.StatusFound)
	default:
		w.Header().Set("X-Repo-Commit", commit)
		w.Header().Set("ETag", fmt.Sprintf(`W/"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))))
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	}
}

// half sends the first half of the weights, and promises the rest.
func (m *mock) half(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", fmt.Sprint(len(m.files[WeightsFile])))
	fmt.Fprint(w, m.files[WeightsFile][:4000])
	w.(http.Flusher).Flush()
}

// whole checks that a snapshot holds the mock's files.
func (m *mock) whole(t *testing.T) func(Snapshot, error) Snapshot {
	return func(s Snapshot, err error) Snapshot {
		t.Helper()
		for file, want := range m.files {
			if got, _ := os.ReadFile(s.Path(file)); err != nil || s.Commit != commit || string(got) != want {
				t.Errorf("%+v has %.20q for %s; error %v", s, got, file, err)
				break
			}
		}
		return s
	}
}
