// Package llmtest gives tests a chat server on the loopback address: a scripted one,
// or llama.cpp's with a real model.
package llmtest

import (
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/internal/testkit/testenv"
	"github.com/memstone/memstone/storage"
)

// Request is what a scripted server was sent.
type Request struct {
	Authorization       string
	Model               string
	Messages            []struct{ Role, Content string }
	Temperature         float64
	MaxTokens           int             `json:"max_tokens"`
	MaxCompletionTokens int             `json:"max_completion_tokens"`
	ResponseFormat      json.RawMessage `json:"response_format"`
}

// Input returns the last message.
func (r Request) Input() string { return r.Messages[len(r.Messages)-1].Content }

// Reply is what a scripted server answers.
type Reply struct {
	Content, Refusal, Finish string
	Status                   int  // an error, with Content as its message
	Hang                     bool // until the client gives up
}

// Failures are the ways in which a server can let a client down.
var Failures = map[string]Reply{
	"failure":     {Status: http.StatusInternalServerError, Content: "out of memory"},
	"time-out":    {Hang: true},
	"prose":       {Content: "Sure! Here you go."},
	"wrong shape": {Content: `{"weather":"fine"}`},
	"null":        {Content: "null"},
	"refusal":     {Refusal: "I can't help with that."},
	"cut short":   {Content: `{"facts":[`, Finish: "length"},
}

// Server is a scripted chat server.
type Server struct {
	URL      string
	mu       sync.Mutex
	requests []Request
}

// Requests returns what it has been sent.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Always starts a server with one reply.
func Always(t testing.TB, reply Reply) *Server {
	return Script(t, func(Request) Reply { return reply })
}

// Script starts a server that lasts as long as the test.
func Script(t testing.TB, answer func(Request) Reply) *Server {
	type object = map[string]any
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := Request{Authorization: r.Header.Get("Authorization")}
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil || r.URL.Path != "/v1/chat/completions" {
			t.Errorf("a bad request to %s: %v", r.URL.Path, err)
			return
		}
		s.mu.Lock()
		s.requests = append(s.requests, req)
		s.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		switch reply := answer(req); {
		case reply.Hang:
			<-r.Context().Done()
		case reply.Status != 0:
			w.Header().Set("X-Should-Retry", "false")
			w.WriteHeader(reply.Status)
			_ = json.NewEncoder(w).Encode(object{"error": object{"message": reply.Content}})
		default:
			message := object{"role": "assistant", "content": reply.Content, "refusal": reply.Refusal}
			_ = json.NewEncoder(w).Encode(object{"choices": []object{{"message": message, "finish_reason": reply.Finish}}})
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Llama starts llama-server from PATH with the model in MEMSTONE_TEST_GGUF, and returns
// its base URL.
func Llama(t testing.TB) string {
	if testing.Short() {
		t.Skip("runs a real model")
	}
	program, model := testenv.Program(t, "llama-server"), os.Getenv("MEMSTONE_TEST_GGUF")
	if model == "" {
		testenv.Need(t, "a chat model", errors.New("set MEMSTONE_TEST_GGUF to the file that .ci/make-gguf.py writes"))
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	_ = free.Close()
	cmd := exec.Command(program, "-m", model, "--host", "127.0.0.1", "--port", port, "-t", "1", "-np", "1", "-c", "2048", "--seed", "1", "--no-warmup")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	t.Cleanup(func() { _ = cmd.Process.Kill(); <-exited })
	for {
		if resp, err := http.Get("http://" + address + "/health"); err == nil {
			if _ = resp.Body.Close(); resp.StatusCode == http.StatusOK {
				return "http://" + address + "/v1"
			}
		}
		select {
		case <-exited:
			t.Fatalf("%v: %v", cmd, cmd.ProcessState)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// Scope opens a store in memory and returns it with its scope "test". Unless o says
// otherwise it has the stand-in embedder and no judge.
func Scope(t testing.TB, o engine.Options) (*engine.Engine, *engine.Scope) {
	o.Embedder, o.DisableJudge = &testenv.Embedder{}, o.Judge == nil
	e, err := engine.OpenStore(t.Context(), store.On(vfs.NewMem(), storage.Folder("test", storage.Options{})), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	s, err := e.Scope("test")
	if err != nil {
		t.Fatal(err)
	}
	return e, s
}

// Must returns a value, and panics on an error, which fails the test.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
