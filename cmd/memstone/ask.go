package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(askCommand) }

func askCommand(a *app) *cobra.Command {
	var q engine.ContextQuery
	cmd := &cobra.Command{
		Use:   "ask QUESTION",
		Short: "Have an LLM answer from the memories, with citations",
		Example: `  memstone ask "where do I live?" --llm llama3.2 --llm-url http://localhost:11434/v1
  memstone ask "what did we decide about Redis?" --with shared/docs --rerank`,
		Args: oneArgument("give the question as one argument, in quotes"),
	}
	r := queryFlags(cmd, &q.Query)
	budgetFlag(cmd, &q.Budget, "the most tokens of memories to send (default 2000)")
	fillFlag(cmd, &q.Fill)
	choice := llmFlags(cmd, "the chat model that answers")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		q.Text = args[0]
		return a.withBoth(ctx, a.existing(), func(e *engine.Engine, s *engine.Scope) error {
			settings, err := e.Config(ctx)
			if err != nil {
				return err
			}
			client, err := choice.client(settings)
			if err != nil {
				return err
			}
			answer, err := client.Answer(ctx, s, q)
			if err != nil {
				return err
			}
			return emit(a, answer, func() string {
				text := answer.Text + "\n"
				for i, m := range answer.Citations {
					text += fmt.Sprintf("\n[%d] %s", i+1, a.describe(m))
				}
				return text
			})
		}, r.options()...)
	}
	return cmd
}

func oneArgument(advice string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return usagef("%s", advice)
		}
		return nil
	}
}
