package llm

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// The server refuses bounds in a schema as Anthropic's does, and a large limit as vLLM does.
func TestAStrictServerWithASmallContext(t *testing.T) {
	var last string
	server := transport(func(r *http.Request) (*http.Response, error) {
		data, _ := io.ReadAll(r.Body)
		last = string(data)
		status, body := http.StatusOK, `{"choices":[{"message":{"content":"{\"z\":[1],\"a\":\"x\"}"}}]}`
		switch {
		case strings.Contains(last, `"maxItems"`), strings.Contains(last, `"minimum"`):
			status, body = http.StatusBadRequest, `{"error":{"message":"keyword is not supported"}}`
		case strings.Contains(last, `_tokens":`):
			status, body = http.StatusBadRequest, `{"object":"error","message":"This model's maximum context length is 4096 tokens."}`
		}
		return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
	})
	c, err := New(Config{Model: "m", BaseURL: "http://localhost/v1", HTTPClient: &http.Client{Transport: server}})
	if err != nil {
		t.Fatal(err)
	}
	var reply struct{ Z []int }
	p := Prompt{Name: "n", Input: "The password is hunter22.", Schema: `{"type":"object","properties":{
		"z":{"maxItems":2,"type":"array","items":{"type":"integer","minimum":1,"maximum":3}},"a":{"type":"string"}}}`}
	if err := c.Fill(t.Context(), p, &reply); err != nil || len(reply.Z) != 1 {
		t.Fatalf("%+v, %v", reply, err)
	}
	if !strings.Contains(last, `\"maxItems\":2`) || !strings.Contains(last, `"z":{"type":"array","items":{"type":"integer"}},"a"`) || strings.Contains(last, "hunter22") {
		t.Errorf("it was sent %s", last)
	}
}
