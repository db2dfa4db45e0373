package openai_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/openai"
)

const (
	key       = "sk-very-secret"
	oneVector = `{"data":[{"embedding":[3,4]}]}`
)

// serve returns an embedder whose server runs handler, and a count of requests.
func serve(t *testing.T, opts openai.Options, handler http.HandlerFunc) (*openai.Embedder, *atomic.Int32) {
	t.Helper()
	calls := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	opts.Model, opts.BaseURL, opts.APIKey = "m", server.URL+"/v1/", key
	e, err := openai.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	return e, calls
}

func TestBatchesKeepTheirOrder(t *testing.T) {
	e, calls := serve(t, openai.Options{BatchSize: 3, QueryPrefix: "q "}, func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			Input      []string
			Dimensions *int
		}
		err := json.NewDecoder(r.Body).Decode(&req)
		if err != nil || req.Dimensions != nil || r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer "+key {
			t.Errorf("request to %s: dimensions %v, error %v", r.URL, req.Dimensions, err)
		}
		var items []string
		for i, input := range slices.Backward(req.Input) {
			items = append(items, fmt.Sprintf(`{"index":%d,"embedding":[%d,1]}`, i, len(input)))
		}
		fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(items, ","))
	})
	var texts []string
	for _, n := range []int{1, 2, 3, 200_000, 200_001, 6} {
		texts = append(texts, strings.Repeat("x", n))
	}
	vectors, err := e.Embed(t.Context(), embed.Query, texts)
	if err != nil || calls.Load() != 3 || e.Model() != (embed.Model{Name: "openai:m", Width: 2}) {
		t.Fatalf("%d requests, model %+v, error %v", calls.Load(), e.Model(), err)
	}
	for i, v := range vectors {
		if math.Round(float64(v[0]/v[1])) != float64(len(texts[i])+2) || math.Abs(math.Hypot(float64(v[0]), float64(v[1]))-1) > 1e-6 {
			t.Errorf("text %d got %v", i, v)
		}
	}
}

func TestAnswersAreChecked(t *testing.T) {
	for data, want := range map[string]string{
		`{"embedding":[1,0]},{"embedding":[0,1]}`:                     "",
		`{"embedding":[1,0]}`:                                         "1 vectors for 2",
		`{"index":1,"embedding":[1,0]},{"index":1,"embedding":[0,1]}`: "not numbered",
		`{"embedding":[1,0]},{"index":-1,"embedding":[0,1]}`:          "not numbered",
		`{"embedding":[1,0]},{"embedding":[0,0]}`:                     "all zero",
		`{"embedding":[1,0,0]},{"embedding":[0,1,0]}`:                 "ignores the setting",
		`{"embedding":[1,0]},{"embedding":[0,1e99]}`:                  "cannot unmarshal",
		`<html>`: "base URL",
	} {
		e, _ := serve(t, openai.Options{Dimensions: 2}, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"data":[%s]}`, data)
		})
		vectors, err := e.Embed(t.Context(), embed.Passage, []string{"a", "b"})
		if want == "" && (err != nil || vectors[1][1] != 1) || want != "" && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, %v; want %q", data, vectors, err, want)
		}
	}
}

func TestWhatIsRetried(t *testing.T) {
	for _, c := range []struct {
		status              int
		body, header, value string
		calls               int32
	}{
		{429, "slow down", "Retry-After", "0", 5},
		{408, "", "Retry-After-Ms", "1", 5},
		{503, "", "Retry-After", "Mon, 02 Jan 2006 15:04:05 GMT", 5},
		{429, "", "Retry-After", "3600", 1},
		{429, `{"error":{"message":"pay","code":"insufficient_quota"}}`, "Retry-After", "0", 1},
		{500, "input is too large to process", "Retry-After", "0", 1},
		{500, "", "X-Should-Retry", "false", 1},
		{401, `{"error":{"message":"bad key ` + key + `"}}`, "Retry-After", "0", 1},
	} {
		e, calls := serve(t, openai.Options{}, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), "hello") {
				t.Errorf("a retry sent %q", body)
			}
			w.Header().Set(c.header, c.value)
			http.Error(w, c.body, c.status)
		})
		_, err := e.Embed(t.Context(), embed.Passage, []string{"hello"})
		if err == nil || calls.Load() != c.calls || strings.Contains(fmt.Sprintf("%v %+v", err, e), key) {
			t.Errorf("%+v: %d requests, error %v", c, calls.Load(), err)
		}
	}
}

func TestASilentServerIsTriedAgain(t *testing.T) {
	var answered atomic.Bool
	e, _ := serve(t, openai.Options{Timeout: 500 * time.Millisecond}, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if !answered.Swap(true) {
			<-r.Context().Done()
		}
		fmt.Fprint(w, oneVector)
	})
	if v, err := e.Embed(t.Context(), embed.Passage, []string{"a"}); err != nil || v[0][0] != 0.6 {
		t.Fatalf("got %v, %v", v, err)
	}
}

func TestCancellingEndsAWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	e, _ := serve(t, openai.Options{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "50")
		w.WriteHeader(http.StatusTooManyRequests)
		time.AfterFunc(20*time.Millisecond, cancel)
	})
	if _, err := e.Embed(ctx, embed.Passage, []string{"a"}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestTextGoesToNoOtherHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("followed the redirect") }))
	defer other.Close()
	e, calls := serve(t, openai.Options{}, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
	})
	if _, err := e.Embed(t.Context(), embed.Passage, []string{"a"}); !strings.Contains(fmt.Sprint(err), "redirects") || calls.Load() != 1 {
		t.Fatalf("%d requests, error %v", calls.Load(), err)
	}
}

func TestBadInputIsRefusedBeforeAnyRequest(t *testing.T) {
	for _, opts := range []openai.Options{
		{},
		{Model: "m", Dimensions: -1},
		{Model: "m", BatchSize: 5000},
		{Model: "m", APIKey: key + "\nx"},
		{Model: "m", BaseURL: "localhost:11434"},
		{Model: "m", BaseURL: "https://me:" + key + "@api.invalid/v1"},
	} {
		if _, err := openai.New(opts); err == nil || strings.Contains(err.Error(), key) {
			t.Errorf("%+v: %v", opts, err)
		}
	}
	e, calls := serve(t, openai.Options{}, func(http.ResponseWriter, *http.Request) {})
	if _, err := e.Embed(t.Context(), embed.Passage, []string{"a", ""}); err == nil || calls.Load() != 0 {
		t.Errorf("an empty text: %d requests, error %v", calls.Load(), err)
	}
}
