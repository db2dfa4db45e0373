package main

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/agent/llm"
	"github.com/memstone/memstone/engine"
)

func init() {
	rememberOptions = append(rememberOptions, func(a *app, cmd *cobra.Command) func(context.Context, *engine.Options) error {
		choice := llmFlags(cmd, "ask this chat model where the local judge is unsure")
		cmd.MarkFlagsMutuallyExclusive("llm", "no-judge")
		return func(ctx context.Context, o *engine.Options) error {
			_, err := choice.asSecondJudge(ctx, a, o)
			return err
		}
	})
}

// llmChoice is the flags that name a chat model.
type llmChoice struct {
	given      bool
	model, url string
	timeout    time.Duration
	maxTokens  int
	// next is the place among the arguments of the word after a bare --llm, or -1.
	next int
}

// llmFlags adds --llm [MODEL] and its companions. The command's Args must be set.
func llmFlags(cmd *cobra.Command, usage string) *llmChoice {
	const bare = "the llm.model setting"
	c := &llmChoice{next: -1}
	f := cmd.Flags()
	f.VarPF(parsed{"MODEL", func(s string) error {
		if c.given = true; s == bare {
			c.next = f.NArg()
		} else {
			c.model = s
		}
		return nil
	}}, "llm", "", usage).NoOptDefVal = bare
	f.StringVar(&c.url, "llm-url", "", "its OpenAI-compatible API (default: the llm.base_url setting, then OPENAI_BASE_URL); the key is MEMSTONE_LLM_API_KEY or OPENAI_API_KEY")
	durationFlag(cmd, &c.timeout, "llm-timeout", "how long to wait for each of its replies (default 2m)")
	f.IntVar(&c.maxTokens, "llm-max-tokens", 0, "the most tokens that each of its replies may take (default 4096, or what its context leaves)")

	// A flag's optional value is read only after "=". In "--llm MODEL" the model is left
	// among the arguments, where it is one too many.
	check := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		err := check(cmd, args)
		if err == nil || c.next < 0 || c.next >= len(args) {
			return err
		}
		rest, body := slices.Delete(slices.Clone(args), c.next, c.next+1), cmd.RunE
		c.model, cmd.RunE = args[c.next], func(cmd *cobra.Command, _ []string) error { return body(cmd, rest) }
		return check(cmd, rest)
	}
	return c
}

// client returns the model that the flags and the store's settings name.
func (c *llmChoice) client(settings map[string]string) (*llm.Client, error) {
	config := llm.Config{
		Model: cmp.Or(c.model, settings["llm.model"]), BaseURL: cmp.Or(c.url, settings["llm.base_url"], os.Getenv("OPENAI_BASE_URL")),
		APIKey: cmp.Or(os.Getenv("MEMSTONE_LLM_API_KEY"), os.Getenv("OPENAI_API_KEY")), Timeout: c.timeout, MaxTokens: c.maxTokens,
	}
	switch {
	case config.Model == "":
		return nil, usagef("name a chat model with --llm MODEL, or once with `memstone config set llm.model MODEL`")
	case config.BaseURL == "":
		return nil, usagef("say where the LLM is with --llm-url, or once with `memstone config set llm.base_url URL`: such as https://api.openai.com/v1 or http://localhost:11434/v1")
	}
	client, err := llm.New(config)
	if err != nil {
		return nil, usageError{err}
	}
	return client, nil
}

// asSecondJudge puts the model in o and returns it, if --llm was given. Options are fixed
// when a store is opened, so it opens the store once beforehand for its settings.
func (c *llmChoice) asSecondJudge(ctx context.Context, a *app, o *engine.Options) (*llm.Client, error) {
	if !c.given {
		if c.url != "" || c.timeout != 0 || c.maxTokens != 0 {
			return nil, usagef("--llm-max-tokens, --llm-url and --llm-timeout need --llm")
		}
		return nil, nil
	}
	var settings map[string]string
	if c.model == "" || c.url == "" {
		err := a.withEngine(ctx, a.existing(), func(e *engine.Engine) (err error) { settings, err = e.Config(ctx); return err })
		if err != nil && !isNoStore(err) {
			return nil, err
		}
	}
	client, err := c.client(settings)
	if err == nil {
		o.SecondJudge = client
	}
	return client, err
}
