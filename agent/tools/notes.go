package tools

import (
	"context"
	"sync"

	"github.com/memstone/memstone/agent/notes"
)

var notesTool = sync.OnceValue(func() *definition {
	return define(Tool{
		Name: notes.ToolName, Destructive: true,
		Description: "Keep your own notes as text files under /memories. They outlast the conversation, every edit is versioned, and recall finds them.",
	}, says(func(s session, ctx context.Context, c notes.Command) (string, error) {
		return notes.New(s.scope).Run(ctx, c)
	}))
})
