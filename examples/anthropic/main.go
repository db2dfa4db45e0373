// Command anthropic is a chat agent on Anthropic's official SDK that remembers across
// restarts. The store also serves Claude's own memory tool.
//
//	ANTHROPIC_API_KEY=... go run . -llm MODEL
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/memstone/memstone/agent/conversation"
	"github.com/memstone/memstone/agent/tools"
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
	if err := run(context.Background(), *store, *chat, model{anthropic.NewClient(), *name}); err != nil {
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
	a, err := newAgent(ctx, mem, id, m)
	if err != nil {
		return err
	}
	return a.converse(ctx, os.Stdin, os.Stdout)
}

type agent struct {
	model model
	chat  *conversation.Conversation
	tools *tools.Set
}

func newAgent(ctx context.Context, mem *engine.Engine, id string, m model) (agent, error) {
	scope, err := mem.Scope("me")
	if err != nil {
		return agent{}, err
	}
	// Through this handle the model cannot overrule what the user said.
	limited, err := mem.Scope("me", engine.AsAgent())
	if err != nil {
		return agent{}, err
	}
	chat, err := conversation.Open(ctx, scope, id, conversation.Options{})
	return agent{m, chat, tools.New(limited, tools.Options{Groups: []tools.Group{tools.Notes}})}, err
}

// converse answers each line of its input.
func (a agent) converse(ctx context.Context, in io.Reader, out io.Writer) error {
	lines := bufio.NewScanner(in)
	for lines.Scan() {
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		reply, err := a.answer(ctx, lines.Text())
		if err != nil {
			return err
		}
		fmt.Fprintln(out, reply)
	}
	return errors.Join(lines.Err(), a.chat.Wait(ctx))
}

const maxRounds = 10

// answer asks the model until it calls no more tools.
func (a agent) answer(ctx context.Context, text string) (string, error) {
	policy := conversation.Policy{Budget: 8000, System: "You are a helpful assistant."}
	said := []conversation.Message{{Role: conversation.User, Content: text}}
	for range maxRounds {
		window, err := a.chat.Prepare(ctx, policy, said...)
		if err != nil {
			return "", err
		}
		reply, err := a.model.send(ctx, window.Messages)
		if err != nil {
			return "", err
		}
		turn := append(said, reply)
		for _, call := range reply.ToolCalls {
			result := a.tools.Call(ctx, call.Name, []byte(call.Arguments))
			turn = append(turn, conversation.Message{Role: conversation.Tool, ToolCallID: call.ID, Content: result.Text})
		}
		if err := a.chat.Record(ctx, turn...); err != nil {
			return "", err
		}
		if len(reply.ToolCalls) == 0 {
			return reply.Content, nil
		}
		said = nil // It is stored, so the next window has it.
	}
	return "", fmt.Errorf("the model was still calling tools after %d rounds", maxRounds)
}
