// Command agent is a chat agent that remembers across restarts. Its memory code is the
// calls of Prepare and Record.
//
//	go run ./examples/agent -url http://localhost:11434/v1 -llm llama3.2
//
// Tell it where you live, stop it, start it with another -chat, and ask.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/memstone/memstone/agent/conversation"
	"github.com/memstone/memstone/engine"
)

type settings struct {
	store, chat, url, llm string
	engine                engine.Options
}

func main() {
	var s settings
	flag.StringVar(&s.store, "store", "agent-memory", "the folder of its memory")
	flag.StringVar(&s.chat, "chat", "main", "the conversation to begin or resume")
	flag.StringVar(&s.url, "url", "", "an OpenAI-compatible API; its key, if any, is OPENAI_API_KEY")
	flag.StringVar(&s.llm, "llm", "", "the chat model")
	flag.Parse()
	if s.url == "" || s.llm == "" {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(context.Background(), s, os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, s settings, in io.Reader, out io.Writer) error {
	mem, err := engine.Open(ctx, s.store, s.engine)
	if err != nil {
		return err
	}
	defer mem.Close()
	scope, err := mem.Scope("me")
	if err != nil {
		return err
	}
	chat, err := conversation.Open(ctx, scope, s.chat, conversation.Options{})
	if err != nil {
		return err
	}
	policy := conversation.Policy{Budget: 3000, System: "You are a helpful assistant."}
	lines := bufio.NewScanner(in)
	complete := s.completer()
	for fmt.Fprint(out, "> "); lines.Scan(); fmt.Fprint(out, "> ") {
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		said := conversation.Message{Role: conversation.User, Content: lines.Text()}
		// The profile, the memories that bear on the message, and as many turns as fit.
		window, err := chat.Prepare(ctx, policy, said)
		if err != nil {
			return err
		}
		reply, err := complete(ctx, window.Messages)
		if err != nil {
			return err
		}
		// The turn is stored now, and its facts in the background.
		if err := chat.Record(ctx, said, reply); err != nil {
			return err
		}
		fmt.Fprintln(out, reply.Content)
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return chat.Wait(ctx)
}

func (s settings) completer() func(context.Context, []conversation.Message) (conversation.Message, error) {
	config := openai.DefaultConfig(os.Getenv("OPENAI_API_KEY"))
	config.BaseURL, config.HTTPClient = s.url, &http.Client{Timeout: 2 * time.Minute}
	client := openai.NewClientWithConfig(config)
	return func(ctx context.Context, messages []conversation.Message) (none conversation.Message, err error) {
		resp, err := client.CreateChatCompletion(ctx, openai.ChatCompletionRequest{Model: s.llm, Messages: conversation.ToOpenAI(messages...)})
		if err != nil {
			return none, err
		}
		if len(resp.Choices) == 0 {
			return none, errors.New("the model sent no reply")
		}
		return conversation.FromOpenAI(resp.Choices[0].Message)[0], nil
	}
}
