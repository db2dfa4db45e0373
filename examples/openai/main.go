// Command openai is a chat agent on OpenAI's official SDK that remembers across restarts.
// The same client also extracts the facts of each turn.
//
//	OPENAI_API_KEY=... go run . -llm MODEL
//
// OPENAI_BASE_URL names another server.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/openai/openai-go/v3"

	"github.com/memstone/memstone/agent/conversation"
	"github.com/memstone/memstone/agent/extract"
	"github.com/memstone/memstone/agent/llm"
	"github.com/memstone/memstone/engine"
)

func main() {
	store := flag.String("store", "agent-memory", "the folder of its memory")
	chat := flag.String("chat", "main", "the conversation to begin or resume")
	name := flag.String("llm", "", "the chat model")
	flag.Parse()
	if *name == "" {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(context.Background(), *store, *chat, model{openai.NewClient(), *name}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, store, id string, m model) error {
	mem, err := engine.Open(ctx, store, engine.Options{})
	if err != nil {
		return err
	}
	defer mem.Close()
	scope, err := mem.Scope("me")
	if err != nil {
		return err
	}
	return converse(ctx, scope, id, m, os.Stdin, os.Stdout)
}

// converse answers each line of its input.
func converse(ctx context.Context, scope *engine.Scope, id string, m model, in io.Reader, out io.Writer) error {
	// Without Learn, the local model extracts the facts, at no cost.
	learn := extract.Options{LLM: llm.From(m.name, m)}
	chat, err := conversation.Open(ctx, scope, id, conversation.Options{Learn: learn})
	if err != nil {
		return err
	}
	policy := conversation.Policy{Budget: 1500, System: "You are a helpful assistant."}
	lines := bufio.NewScanner(in)
	for lines.Scan() {
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		said := conversation.Message{Role: conversation.User, Content: lines.Text()}
		window, err := chat.Prepare(ctx, policy, said)
		if err != nil {
			return err
		}
		reply, err := m.send(ctx, openai.ChatCompletionNewParams{Messages: toOpenAI(window.Messages)})
		if err != nil {
			return err
		}
		if err := chat.Record(ctx, said, conversation.Message{Role: conversation.Assistant, Content: reply}); err != nil {
			return err
		}
		fmt.Fprintln(out, reply)
	}
	return errors.Join(lines.Err(), chat.Wait(ctx))
}

func toOpenAI(messages []conversation.Message) []openai.ChatCompletionMessageParamUnion {
	converted := make([]openai.ChatCompletionMessageParamUnion, len(messages))
	for i, m := range messages {
		switch m.Role {
		case conversation.System, conversation.Developer:
			converted[i] = openai.SystemMessage(m.Content)
		case conversation.Assistant:
			converted[i] = openai.AssistantMessage(m.Content)
		default:
			converted[i] = openai.UserMessage(m.Content)
		}
	}
	return converted
}

type model struct {
	client openai.Client
	name   string
}

const maxReplyTokens = 1024

func (m model) send(ctx context.Context, request openai.ChatCompletionNewParams) (string, error) {
	request.Model = m.name
	request.MaxCompletionTokens = openai.Int(maxReplyTokens)
	reply, err := m.client.Chat.Completions.New(ctx, request)
	if err != nil {
		return "", err
	}
	if len(reply.Choices) == 0 || reply.Choices[0].Message.Content == "" {
		return "", errors.New("the model sent no text")
	}
	return reply.Choices[0].Message.Content, nil
}

// Complete makes it an llm.Model, which can extract, judge, answer and compact.
func (m model) Complete(ctx context.Context, p llm.Prompt) (string, error) {
	schema := openai.ResponseFormatJSONSchemaJSONSchemaParam{Name: p.Name, Schema: json.RawMessage(p.Schema), Strict: openai.Bool(true)}
	return m.send(ctx, openai.ChatCompletionNewParams{
		Messages:       []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(p.Instructions), openai.UserMessage(p.Input)},
		ResponseFormat: openai.ChatCompletionNewParamsResponseFormatUnion{OfJSONSchema: &openai.ResponseFormatJSONSchemaParam{JSONSchema: schema}},
	})
}
