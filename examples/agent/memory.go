package main

import (
	"context"

	"github.com/sashabaranov/go-openai"

	"github.com/memstone/memstone/agent/conversation"
	"github.com/memstone/memstone/agent/extract"
	"github.com/memstone/memstone/engine"
)

const instructions = "You are a helpful assistant. This is what you remember:\n\n"

// turn is all of the agent's memory code. complete sends messages to the chat model.
func turn(ctx context.Context, chat *conversation.Conversation, text string, complete completer) (string, error) {
	// Recall what bears on the message, from this conversation and every earlier one.
	memories, err := chat.Scope().Context(ctx, engine.ContextQuery{Query: engine.Query{Text: text, Budget: 500}})
	if err != nil {
		return "", err
	}
	// Store the message, and the standing facts in it: "I moved to Oslo" retires the old address.
	if _, err := chat.Append(ctx, conversation.Message{Role: conversation.User, Content: text}); err != nil {
		return "", err
	}
	if _, err := extract.Run(ctx, chat.Scope(), engine.Filter{Session: chat.ID()}, extract.Options{}); err != nil {
		return "", err
	}
	// Send as many recent turns as fit beside the memories.
	window, err := chat.Window(ctx, conversation.Policy{Budget: 3000, System: instructions + memories.Text})
	if err != nil {
		return "", err
	}
	reply, err := complete(ctx, conversation.ToOpenAI(window.Messages...))
	if err != nil {
		return "", err
	}
	_, err = chat.Append(ctx, conversation.FromOpenAI(reply)...)
	return reply.Content, err
}

type completer func(context.Context, []openai.ChatCompletionMessage) (openai.ChatCompletionMessage, error)
