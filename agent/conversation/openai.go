package conversation

import "github.com/sashabaranov/go-openai"

// FromOpenAI converts go-openai's messages. A call or result of the older function
// API becomes one of a tool.
func FromOpenAI(messages ...openai.ChatCompletionMessage) []Message {
	out := make([]Message, len(messages))
	for i, in := range messages {
		m := Message{Role: Role(in.Role), Name: in.Name, Content: in.Content, Refusal: in.Refusal, Reasoning: in.ReasoningContent, ToolCallID: in.ToolCallID}
		for _, p := range in.MultiContent {
			part := Part{Text: p.Text}
			if p.ImageURL != nil {
				part.ImageURL, part.Detail = p.ImageURL.URL, string(p.ImageURL.Detail)
			}
			m.Parts = append(m.Parts, part)
		}
		for _, call := range in.ToolCalls {
			m.ToolCalls = append(m.ToolCalls, ToolCall{call.ID, call.Function.Name, call.Function.Arguments})
		}
		if f := in.FunctionCall; f != nil {
			m.ToolCalls = append(m.ToolCalls, ToolCall{"call_" + f.Name, f.Name, f.Arguments})
		}
		if in.Role == openai.ChatMessageRoleFunction {
			m.Role, m.ToolCallID = Tool, "call_"+in.Name
		}
		out[i] = m
	}
	return out
}

// ToOpenAI converts messages to go-openai's.
func ToOpenAI(messages ...Message) []openai.ChatCompletionMessage {
	out := make([]openai.ChatCompletionMessage, len(messages))
	for i, in := range messages {
		m := openai.ChatCompletionMessage{Role: string(in.Role), Name: in.Name, Content: in.Content, Refusal: in.Refusal, ReasoningContent: in.Reasoning, ToolCallID: in.ToolCallID}
		for _, p := range in.Parts {
			part := openai.ChatMessagePart{Type: openai.ChatMessagePartTypeText, Text: p.Text}
			if p.ImageURL != "" {
				part.Type, part.ImageURL = openai.ChatMessagePartTypeImageURL, &openai.ChatMessageImageURL{URL: p.ImageURL, Detail: openai.ImageURLDetail(p.Detail)}
			}
			m.MultiContent = append(m.MultiContent, part)
		}
		for _, call := range in.ToolCalls {
			m.ToolCalls = append(m.ToolCalls, openai.ToolCall{ID: call.ID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: call.Name, Arguments: call.Arguments}})
		}
		out[i] = m
	}
	return out
}
