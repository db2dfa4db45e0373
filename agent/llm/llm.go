// Package llm puts a chat model behind any OpenAI-compatible API to work on a store:
// as a second judge of facts, and to answer questions with citations. Packages
// extract and conversation use the same Client.
//
// Every reply is checked against a JSON schema. A server that fails, a refusal and
// nonsense are all errors that match engine.ErrUnavailable.
package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/sashabaranov/go-openai"

	"github.com/memstone/memstone/agent/internal/talk"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/oai"
)

// Config names a chat model. No part of it is read from the environment.
type Config struct {
	Model string
	// BaseURL is such as https://api.openai.com/v1 or http://localhost:11434/v1. It has
	// no default, and text goes to no other host, not even by a redirect.
	BaseURL string
	// APIKey may be empty for a local server.
	APIKey string
	// Timeout bounds each attempt at a request; two minutes if 0.
	Timeout time.Duration
	// MaxTokens bounds a reply, its reasoning included; 4,096 if 0.
	MaxTokens int
}

// Client asks one model. It is safe for concurrent use.
type Client struct {
	api       *openai.Client
	model     string
	maxTokens int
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
	api := oai.NewClient(c.BaseURL, c.APIKey, cmp.Or(c.Timeout, 2*time.Minute))
	return &Client{api, c.Model, cmp.Or(c.MaxTokens, 4096)}, nil
}

// Prompt is one request for a structured reply.
type Prompt struct {
	// Name names the schema, in letters, digits, _ and -.
	Name string
	// Instructions are the system message, and Input is the user's.
	Instructions, Input string
	// Schema is the reply's JSON schema. OpenAI wants every property required and
	// additionalProperties false. maxItems is sent but not enforced.
	Schema string
}

// Fill sends a prompt and decodes the reply into the value that reply points to, as
// json.Unmarshal does, once it has proved to fit the schema.
func (c *Client) Fill(ctx context.Context, p Prompt, reply any) error {
	if c == nil || c.api == nil {
		return fault.Invalid("there is no LLM; make one with llm.New")
	}
	schema, err := resolve(p.Schema)
	if err != nil {
		return fault.Invalid("the schema %s: %w", p.Name, err)
	}
	text, err := c.complete(ctx, p)
	if err == nil {
		err = decode(text, schema, reply)
	}
	if err != nil {
		return cmp.Or(ctx.Err(), c.failure(err))
	}
	return nil
}

func (c *Client) failure(err error) error {
	return fault.New(engine.ErrUnavailable, "the LLM %s: %v", c.model, err)
}

func resolve(text string) (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(text), &schema); err != nil {
		return nil, err
	}
	unbound(&schema)
	return schema.Resolve(nil)
}

// unbound lifts the limits on the lengths of arrays. They stop a small model from
// repeating itself without end, and are no reason to refuse a whole reply.
func unbound(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	s.MaxItems = nil
	unbound(s.Items)
	for _, property := range s.Properties {
		unbound(property)
	}
}

func (c *Client) complete(ctx context.Context, p Prompt) (string, error) {
	// Some servers hold a model to the schema without showing it.
	instructions := p.Instructions + "\n" + talk.FenceNotice + "\nReply with JSON alone."
	plain := openai.ChatCompletionRequest{
		Model: c.model, MaxCompletionTokens: c.maxTokens,
		Messages: []openai.ChatCompletionMessage{
			{Role: openai.ChatMessageRoleSystem, Content: instructions}, {Role: openai.ChatMessageRoleUser, Content: p.Input},
		},
		ResponseFormat: &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: p.Name, Schema: json.RawMessage(p.Schema), Strict: true},
		},
	}
	// Reasoning models refuse a temperature and max_tokens, while Ollama reads only
	// max_tokens and is too random by default. A temperature of 0 would not be sent.
	steady := plain
	steady.MaxCompletionTokens, steady.MaxTokens, steady.Temperature = 0, c.maxTokens, 0.01 //nolint:staticcheck // see above
	if openai.NewReasoningValidator().Validate(steady) != nil {
		steady = plain
	}
	resp, err := c.api.CreateChatCompletion(ctx, steady)
	if steady.Temperature != 0 && refusesSampling(err) {
		resp, err = c.api.CreateChatCompletion(ctx, plain)
	}
	switch {
	case err != nil:
		return "", err
	case len(resp.Choices) == 0:
		return "", errors.New("it sent no reply; check that the base URL is that of a chat API")
	case resp.Choices[0].Message.Refusal != "" || resp.Choices[0].FinishReason == openai.FinishReasonContentFilter:
		return "", errors.New("it refused to answer")
	case resp.Choices[0].FinishReason == openai.FinishReasonLength:
		return "", fmt.Errorf("its reply was cut short by its context or the limit of %d tokens", c.maxTokens)
	}
	return resp.Choices[0].Message.Content, nil
}

func refusesSampling(err error) bool {
	api, ok := errors.AsType[*openai.APIError](err)
	return ok && api.HTTPStatusCode == http.StatusBadRequest &&
		(strings.Contains(api.Message, "max_completion_tokens") || strings.Contains(api.Message, "temperature"))
}

// errNonsense never quotes the reply, which may quote a memory and ends up in logs.
var errNonsense = errors.New("its reply is not the JSON that was asked for; use a model and server with structured output")

const maxReply = 1 << 20

// decode allows for the thoughts and code fence that a server which ignores the
// schema lets through.
func decode(text string, schema *jsonschema.Resolved, reply any) error {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	data := []byte(strings.TrimPrefix(strings.Trim(strings.TrimSpace(text), "`"), "json"))
	var value any
	if len(data) > maxReply || json.Unmarshal(data, &value) != nil || schema.Validate(value) != nil || json.Unmarshal(data, reply) != nil {
		return errNonsense
	}
	return nil
}
