// Package genkit gives Genkit's models a memory, and its flows a retriever.
//
// Genkit has a package of the same name, so import this one as memgenkit or the like.
package genkit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/firebase/genkit/go/ai"

	"github.com/memstone/memstone/agent/conversation"
	"github.com/memstone/memstone/engine"
)

// Memory returns middleware for ai.WithMiddleware. It adds the profile, the memories that
// bear on the prompt and the conversation's newest turns to a request, so give Generate no
// history of your own. Once the model has answered, it records the text of the prompt and of
// the answer. Tool calls, media and documents pass through, and are neither stored nor counted
// in the budget. Call chat.Wait before closing the store.
func Memory(chat *conversation.Conversation, policy conversation.Policy) ai.ModelMiddleware {
	return func(next ai.ModelFunc) ai.ModelFunc {
		return func(ctx context.Context, request *ai.ModelRequest, stream ai.ModelStreamCallback) (*ai.ModelResponse, error) {
			if chat == nil {
				return nil, fmt.Errorf("%w: the conversation is nil", engine.ErrInvalid)
			}
			prompt := lastOfUser(request.Messages)
			if prompt < 0 {
				return nil, fmt.Errorf("%w: the request has no message of the user's", engine.ErrInvalid)
			}
			said := conversation.Message{Role: conversation.User, Content: ownText(request.Messages[prompt])}
			window, err := chat.Prepare(ctx, policy, said)
			if err != nil {
				return nil, err
			}
			remembering := *request
			remembering.Messages = withHistory(request.Messages, prompt, window.Messages[:len(window.Messages)-1])
			response, err := next(ctx, &remembering, stream)
			if err != nil {
				return nil, err
			}
			// A caller that resumes from the response's History must not send the window twice.
			response.Request = request
			if response.Message == nil || len(response.ToolRequests()) > 0 {
				return response, nil
			}
			reply := conversation.Message{Role: conversation.Assistant, Content: ownText(response.Message)}
			return response, chat.Record(ctx, said, reply)
		}
	}
}

func lastOfUser(messages []*ai.Message) int {
	for i, m := range slices.Backward(messages) {
		if m.Role == ai.RoleUser {
			return i
		}
	}
	return -1
}

// ownText leaves out the parts that Genkit adds for a purpose: documents, and the output's format.
func ownText(m *ai.Message) string {
	var text strings.Builder
	for _, part := range m.Content {
		if part.IsText() && part.Metadata["purpose"] == nil {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}

// withHistory puts a window's turns before the prompt. All that is the system's becomes one
// first message, since some providers take no more.
func withHistory(messages []*ai.Message, prompt int, window []conversation.Message) []*ai.Message {
	system := ai.NewSystemMessage()
	var turns []*ai.Message
	for _, m := range messages[:prompt] {
		if m.Role == ai.RoleSystem {
			system.Content = append(system.Content, m.Content...)
		} else {
			turns = append(turns, m)
		}
	}
	for _, m := range window {
		switch {
		case m.Content == "":
		case m.Role == conversation.System || m.Role == conversation.Developer:
			system.Content = append(system.Content, ai.NewTextPart("\n\n"+m.Content))
		case m.Role == conversation.Assistant:
			turns = append(turns, ai.NewModelTextMessage(m.Content))
		default:
			turns = append(turns, ai.NewUserTextMessage(m.Content))
		}
	}
	if len(system.Content) > 0 {
		turns = slices.Insert(turns, 0, system)
	}
	return append(turns, messages[prompt:]...)
}
