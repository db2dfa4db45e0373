// Package llm puts a chat model to work on a store: one behind an OpenAI-compatible API
// with [New], or any other with [From]. It serves as a second judge of facts, and to answer questions with citations. Packages
// extract and conversation use the same Client.
//
// Credentials are redacted from what is sent. Every reply is checked against a JSON schema. A server that fails, a refusal and
// nonsense are all errors that match engine.ErrUnavailable.
package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/memstone/memstone/agent/internal/talk"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/redact"
)

// Model is a chat model. Implement it to use any SDK, or a double in a test.
type Model interface {
	// Complete returns the text of the reply to a prompt. The instructions already show
	// the schema and ask for JSON alone, and the reply is checked, so a model that has no
	// structured output may ignore Prompt.Schema. It must be safe for concurrent use.
	Complete(ctx context.Context, p Prompt) (string, error)
}

// ModelFunc is a function that is a Model.
type ModelFunc func(ctx context.Context, p Prompt) (string, error)

// Complete calls f.
func (f ModelFunc) Complete(ctx context.Context, p Prompt) (string, error) { return f(ctx, p) }

// Client asks one model. It is safe for concurrent use.
type Client struct {
	chat  *boxed
	model string
}

// boxed keeps Client comparable whatever the type of its Model.
type boxed struct{ Model }

// From returns a client for any model. Its name appears in errors and in a fact's history.
func From(name string, m Model) *Client { return &Client{&boxed{m}, name} }

// Prompt is one request for a structured reply.
type Prompt struct {
	// Name names the schema, in letters, digits, _ and -.
	Name string
	// Instructions are the system message, and Input is the user's.
	Instructions, Input string
	// Schema is the reply's JSON schema. OpenAI wants every property required and
	// additionalProperties false. The model is shown all of it, but maxItems,
	// minimum and the like are not in the schema that a server is sent, since some refuse
	// them. Limits on the length of an array are not enforced.
	Schema string
}

// Fill sends a prompt and decodes the reply into the value that reply points to, as
// json.Unmarshal does, once it has proved to fit the schema.
func (c *Client) Fill(ctx context.Context, p Prompt, reply any) error {
	if c == nil || c.chat == nil || c.chat.Model == nil {
		return fault.Invalid("there is no LLM; make one with llm.New or llm.From")
	}
	schema, portable, err := resolve(p.Schema)
	if err != nil {
		return fault.Invalid("the schema %s: %w", p.Name, err)
	}
	// Some servers hold a model to the schema without showing it, and some ignore it.
	p.Instructions += "\n" + talk.FenceNotice + "\nReply with JSON alone, which fits this schema:\n" + shown(p.Schema)
	p.Schema = portable
	p.Input, _ = redact.Secrets(p.Input)
	text, err := c.chat.Complete(ctx, p)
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
