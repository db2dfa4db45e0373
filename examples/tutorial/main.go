// Command tutorial is the program that docs/tutorial.md builds step by step.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/memstone/memstone/agent/conversation"
	"github.com/memstone/memstone/agent/tools"
	"github.com/memstone/memstone/engine"
)

func main() {
	dir, err := os.MkdirTemp("", "tutorial")
	check(err)
	defer os.RemoveAll(dir)

	ctx := context.Background()
	mem, err := engine.Open(ctx, dir, engine.Options{})
	check(err)
	defer mem.Close()

	ana, err := mem.Scope("acme/ana")
	check(err)

	remember(ctx, ana)
	update(ctx, ana)
	prompt(ctx, ana)
	offerTools(ctx, mem)
	erase(ctx, ana)
}

func remember(ctx context.Context, ana *engine.Scope) {
	spring := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	for _, text := range []string{"I live in Moscow", "I'm allergic to sesame", "The gate code is 7713"} {
		_, err := ana.Remember(ctx, engine.Entry{Text: text, At: spring})
		check(err)
	}

	hits, err := ana.Recall(ctx, engine.Query{Text: "на что у меня аллергия?", K: 1})
	check(err)
	fmt.Println(hits[0].Text) // I'm allergic to sesame
}

func update(ctx context.Context, ana *engine.Scope) {
	moved, err := ana.Remember(ctx, engine.Entry{Text: "I moved to Tbilisi"})
	check(err)
	fmt.Println(moved.Action) // superseded

	summer := time.Date(2024, 7, 1, 0, 0, 0, 0, time.UTC)
	then, err := ana.Recall(ctx, engine.Query{Text: "where do I live?", Filter: engine.Filter{AsOf: summer}})
	check(err)
	fmt.Println(then[0].Text) // I live in Moscow

	gate, err := ana.Recall(ctx, engine.Query{Text: "gate code", K: 1})
	check(err)
	fob, err := ana.Remember(ctx, engine.Entry{Text: "The gate opens with a fob now", Replaces: []string{gate[0].ID}})
	check(err)
	fmt.Println(len(fob.Superseded)) // 1
}

func prompt(ctx context.Context, ana *engine.Scope) {
	const question = "Is tahini safe for me, with my allergy?"
	block, err := ana.Context(ctx, engine.ContextQuery{Query: engine.Query{Text: question, Budget: 300}})
	check(err)

	chat, err := conversation.Open(ctx, ana, "dinner", conversation.Options{})
	check(err)
	_, err = chat.Append(ctx, conversation.Message{Role: conversation.User, Content: question})
	check(err)
	window, err := chat.Window(ctx, conversation.Policy{Budget: 2000, System: "You remember:\n" + block.Text})
	check(err)
	fmt.Println(len(window.Messages)) // 2
}

func offerTools(ctx context.Context, mem *engine.Engine) {
	agent, err := mem.Scope("acme/ana", engine.AsAgent())
	check(err)
	set := tools.New(agent, tools.Options{})

	result := set.Call(ctx, "remember", json.RawMessage(`{"text": "Ana wants recipes in metric units"}`))
	fmt.Println(result.IsError) // false
}

func erase(ctx context.Context, ana *engine.Scope) {
	_, err := ana.Erase(ctx, engine.Erasure{All: true})
	check(err)
	left, err := ana.Count(ctx, engine.Filter{})
	check(err)
	fmt.Println(left.Total) // 0
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
