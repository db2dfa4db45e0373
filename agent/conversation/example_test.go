package conversation_test

import (
	"context"
	"fmt"

	"github.com/memstone/memstone/agent/conversation"
	"github.com/memstone/memstone/internal/testkit/example"
)

// A window holds the newest turns that the policy allows. The others stay in the store.
func Example() {
	ctx := context.Background()
	scope, remove := example.Scope() // from Engine.Scope in a real program
	defer remove()

	chat, err := conversation.Open(ctx, scope, "ticket-41", conversation.Options{})
	example.Check(err)
	_, err = chat.Append(ctx,
		conversation.Message{Role: conversation.User, Content: "Why does the build fail?"},
		conversation.Message{Role: conversation.Assistant, Content: "The linter is too old."},
		conversation.Message{Role: conversation.User, Content: "Upgrade it."},
	)
	example.Check(err)

	window, err := chat.Window(ctx, conversation.Policy{Budget: 1000, Last: 1, System: "You fix builds."})
	example.Check(err)
	for _, m := range window.Messages {
		fmt.Printf("%s: %s\n", m.Role, m.Content)
	}
	// Output:
	// system: You fix builds.
	// user: Upgrade it.
}

func ExampleConversation_Rewind() {
	ctx := context.Background()
	scope, remove := example.Scope()
	defer remove()

	chat, err := conversation.Open(ctx, scope, "ticket-41", conversation.Options{})
	example.Check(err)
	example.Check(chat.Checkpoint(ctx, "start"))
	_, err = chat.Append(ctx, conversation.Message{Role: conversation.User, Content: "Rewrite it all."})
	example.Check(err)

	abandoned, err := chat.Rewind(ctx, "start")
	example.Check(err)
	fmt.Println(abandoned)
	// Output: 1
}
