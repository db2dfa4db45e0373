package main

import (
	"context"
	"encoding/json"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/memstone/memstone/agent/conversation"
)

// model converts between a conversation's messages and the SDK's.
type model struct {
	client anthropic.Client
	name   string
}

func (m model) send(ctx context.Context, messages []conversation.Message) (conversation.Message, error) {
	request := anthropic.MessageNewParams{
		Model:     m.name,
		MaxTokens: 1024,
		Tools:     []anthropic.ToolUnionParam{{OfMemoryTool20250818: &anthropic.MemoryTool20250818Param{}}},
	}
	for _, message := range messages {
		add(&request, message)
	}
	response, err := m.client.Messages.New(ctx, request)
	if err != nil {
		return conversation.Message{}, err
	}
	reply := conversation.Message{Role: conversation.Assistant}
	for _, block := range response.Content {
		switch block.Type {
		case "text":
			reply.Content += block.Text
		case "tool_use":
			reply.ToolCalls = append(reply.ToolCalls, conversation.ToolCall{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		}
	}
	return reply, nil
}

// add appends a message to a request. The API joins consecutive messages of one role, and
// refuses an empty one.
func add(request *anthropic.MessageNewParams, m conversation.Message) {
	switch m.Role {
	case conversation.System, conversation.Developer:
		request.System = append(request.System, anthropic.TextBlockParam{Text: m.Content})
	case conversation.User:
		request.Messages = append(request.Messages, anthropic.NewUserMessage(anthropic.NewTextBlock(m.Content)))
	case conversation.Tool:
		request.Messages = append(request.Messages, anthropic.NewUserMessage(anthropic.NewToolResultBlock(m.ToolCallID, m.Content, false)))
	case conversation.Assistant:
		var blocks []anthropic.ContentBlockParamUnion
		if m.Content != "" {
			blocks = append(blocks, anthropic.NewTextBlock(m.Content))
		}
		for _, call := range m.ToolCalls {
			blocks = append(blocks, anthropic.NewToolUseBlock(call.ID, json.RawMessage(call.Arguments), call.Name))
		}
		if len(blocks) > 0 {
			request.Messages = append(request.Messages, anthropic.NewAssistantMessage(blocks...))
		}
	}
}
