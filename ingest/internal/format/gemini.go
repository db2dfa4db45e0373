package format

import "strings"

// Gemini CLI logs a session as one object with a list of messages, or as JSON Lines: a
// header, messages that it appends again whenever they change, and changes to the header.

// geminiMessage returns the message in one of Gemini CLI's records, or nil.
func geminiMessage(o object) (message object, role string) {
	role = map[string]string{"user": "user", "gemini": "assistant"}[text(o, "type")]
	if role == "" || o["content"] == nil || o["role"] != nil || text(o, "id") == "" {
		return nil, ""
	}
	// What is displayed is the prompt as it was typed, without the files that it names.
	content := o["content"]
	if shown := o["displayContent"]; shown != nil {
		content = shown
	}
	parts, isList := content.([]any)
	if !isList {
		return object{"content": content, "uuid": o["id"]}, role
	}
	var said []any
	for _, v := range parts {
		if part, _ := v.(object); part["thought"] != true {
			said = append(said, v)
		}
	}
	return object{"content": said, "uuid": o["id"]}, role
}

func isGeminiBookkeeping(o object) bool {
	for name := range o {
		if name == "projectHash" || len(o) == 1 && strings.HasPrefix(name, "$") {
			return true
		}
	}
	return false
}
