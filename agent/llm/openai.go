package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/oai"
)

// Config names a chat model behind an OpenAI-compatible API. No part of it is read from
// the environment.
type Config struct {
	Model string
	// BaseURL is such as https://api.openai.com/v1 or http://localhost:11434/v1. It has
	// no default, and text goes to no other host, not even by a redirect.
	BaseURL string
	// APIKey may be empty for a local server.
	APIKey string
	// Timeout bounds each attempt at a request; two minutes if 0.
	Timeout time.Duration
	// MaxTokens bounds a reply, its reasoning included. If it is 0 the bound is 4,096, or
	// the server's own where that is more than its context leaves.
	MaxTokens int
	// HTTPClient carries the requests, as through a proxy. Retries and the refusal of
	// redirects to another host are added to it.
	HTTPClient *http.Client
}

// New checks the configuration. It sends nothing.
func New(c Config) (*Client, error) {
	switch {
	case strings.TrimSpace(c.Model) == "":
		return nil, fault.Invalid("the LLM needs the name of a model")
	case c.BaseURL == "":
		return nil, fault.Invalid("the LLM needs a base URL, such as %s or http://localhost:11434/v1", oai.DefaultBaseURL)
	case c.Timeout < 0 || c.MaxTokens < 0:
		return nil, fault.Invalid("the LLM's timeout and token limit cannot be negative")
	}
	if err := oai.CheckBaseURL(c.BaseURL); err != nil {
		return nil, fault.Invalid("%w", err)
	}
	timeout := cmp.Or(c.Timeout, cmp.Or(c.HTTPClient, &http.Client{}).Timeout, 2*time.Minute)
	api := oai.NewClient(c.BaseURL, c.APIKey, timeout, c.HTTPClient)
	return From(c.Model, compatible{api, c.Model, c.MaxTokens}), nil
}

// compatible is a Model behind an OpenAI-compatible API.
type compatible struct {
	api       *openai.Client
	model     string
	maxTokens int // or 0 for the default
}

const defaultMaxTokens = 4096

func (c compatible) Complete(ctx context.Context, p Prompt) (string, error) {
	limit := cmp.Or(c.maxTokens, defaultMaxTokens)
	resp, err := c.send(ctx, p, limit)
	if c.maxTokens == 0 && refuses(err, tooManyTokens) { // vLLM refuses a limit that others lower
		resp, err = c.send(ctx, p, 0)
	}
	switch {
	case err != nil:
		return "", err
	case len(resp.Choices) == 0:
		return "", errors.New("it sent no reply; check that the base URL is that of a chat API")
	case resp.Choices[0].Message.Refusal != "" || resp.Choices[0].FinishReason == openai.FinishReasonContentFilter:
		return "", errors.New("it refused to answer")
	case resp.Choices[0].FinishReason == openai.FinishReasonLength:
		return "", fmt.Errorf("its reply was cut short by its context or the limit of %d tokens", limit)
	}
	return resp.Choices[0].Message.Content, nil
}

// send sets no limit on the reply if it is given 0.
func (c compatible) send(ctx context.Context, p Prompt, limit int) (openai.ChatCompletionResponse, error) {
	plain := openai.ChatCompletionRequest{
		Model: c.model, MaxCompletionTokens: limit,
		Messages: []openai.ChatCompletionMessage{
			{Role: openai.ChatMessageRoleSystem, Content: p.Instructions}, {Role: openai.ChatMessageRoleUser, Content: p.Input},
		},
		ResponseFormat: &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: p.Name, Schema: json.RawMessage(p.Schema), Strict: true},
		},
	}
	// Reasoning models refuse a temperature and max_tokens, while Ollama reads only
	// max_tokens and is too random by default. A temperature of 0 would not be sent.
	steady := plain
	steady.MaxCompletionTokens = 0
	steady.MaxTokens = limit //nolint:staticcheck // see above
	steady.Temperature = 0.01
	if openai.NewReasoningValidator().Validate(steady) != nil {
		return c.api.CreateChatCompletion(ctx, plain)
	}
	resp, err := c.api.CreateChatCompletion(ctx, steady)
	if refuses(err, noSampling) && !refuses(err, tooManyTokens) {
		return c.api.CreateChatCompletion(ctx, plain)
	}
	return resp, err
}

var (
	noSampling    = regexp.MustCompile(`max_completion_tokens|temperature`)
	tooManyTokens = regexp.MustCompile(`maximum context length|max_model_len|tokens.{0,80} too large`)
)

// refuses reports whether a server called a request bad, for a reason that matches. vLLM's
// error is not in OpenAI's shape, and arrives as a bare body.
func refuses(err error, reason *regexp.Regexp) bool {
	if api, ok := errors.AsType[*openai.APIError](err); ok {
		return api.HTTPStatusCode == http.StatusBadRequest && reason.MatchString(api.Message)
	}
	bare, ok := errors.AsType[*openai.RequestError](err)
	return ok && bare.HTTPStatusCode == http.StatusBadRequest && reason.Match(bare.Body)
}
