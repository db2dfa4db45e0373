package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/memstone/memstone/agent/internal/talk"
	"github.com/memstone/memstone/agent/llm"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
)

// Summaries form a chain: each is drawn from the one before and from the turns since.
// Erasing a turn therefore erases its summary and all later ones, and the next window
// goes on from the last that is left. The task is never summarised, so no number of
// rounds can wear it down.

// Compaction has an LLM summarise old turns. The summary is stored, so other processes
// use it too. It takes at most a quarter of the budget.
type Compaction struct {
	LLM *llm.Client
	// Trigger is the size of the window that sets it off; the budget if 0. Exceeding
	// Policy.Last does too.
	Trigger int
	// Keep is how many tokens of the newest turns stay as they are. It is at most half
	// of what the trigger leaves for them, and that much if 0.
	Keep int
}

// throughKey is the id of the last turn that a summary covers.
const throughKey = "through"

const summaryInstructions = `You keep the running summary of a long conversation, so that an assistant can carry on without the old turns.
Merge the summary so far with the new turns. Drop what no longer matters. Keep names, numbers, paths and identifiers exactly. Add nothing.
Write short items in the conversation's language, %d words at most in all:
- "facts": what was learnt, and the user's wishes and constraints
- "decisions": what was decided, and why
- "done": what has been done or tried, and how it went
- "next": open questions and the next steps`

const summarySchema = `{"type":"object","additionalProperties":false,"required":["facts","decisions","done","next"],"properties":{
"facts":{"type":"array","maxItems":%[1]d,"items":{"type":"string"}},"decisions":{"type":"array","maxItems":%[1]d,"items":{"type":"string"}},
"done":{"type":"array","maxItems":%[1]d,"items":{"type":"string"}},"next":{"type":"array","maxItems":%[1]d,"items":{"type":"string"}}}}`

const summaryTitle = "Summary of the conversation so far."

// readSummary finds the latest summary that still holds.
func (b *builder) readSummary(ctx context.Context) error {
	l := b.listing(kindSummary)
	counts, err := b.own.Count(ctx, l.Filter)
	if err == nil && counts.ByStatus[engine.StatusSuperseded] > 0 {
		err = b.dropStale(ctx)
	}
	if err != nil || counts.Total == 0 {
		return err
	}
	l.Reverse, l.Limit = true, 1
	latest, err := b.own.List(ctx, l)
	if len(latest) == 0 {
		return err
	}
	return b.useSummary(ctx, latest[0])
}

// dropStale forgets the first summary that ended because a turn of its was forgotten or
// edited, and all that were built on it.
func (b *builder) dropStale(ctx context.Context) error {
	l := b.listing(kindSummary)
	l.All = true
	var stale []string
	for m, err := range b.own.Each(ctx, l) {
		if err != nil {
			return err
		}
		if m.Status == engine.StatusSuperseded || m.Status == engine.StatusCurrent && len(stale) > 0 {
			stale = append(stale, m.ID)
		}
	}
	if len(stale) == 0 {
		return nil
	}
	return b.own.Forget(ctx, stale...)
}

func (b *builder) useSummary(ctx context.Context, m engine.Memory) error {
	// Unfenced does not apply: this would put a tool's words in the assistant's mouth.
	b.summary = &turn{Message: Message{ID: m.ID, Role: Assistant, Content: m.Text, Source: m.Source}, memory: &m, fenced: m.Source == engine.SourceExternal}
	if err := b.meter.price(ctx, b.summary); err != nil {
		return err
	}
	return b.squeeze(ctx, []*turn{b.summary}, b.Budget/4)
}

// compact summarises the oldest steps if it is time to. It returns the steps that no
// summary covers, also with an error.
func (b *builder) compact(ctx context.Context, steps []step) ([]step, error) {
	trigger := min(cmp.Or(b.Compact.Trigger, b.Budget), b.Budget)
	if len(newest(steps, b.room()-(b.Budget-trigger), b.Last)) == len(steps) {
		return steps, nil
	}
	half := (trigger - costOf(b.fixed) - b.Budget/4) / 2
	keep := len(newest(steps, min(cmp.Or(b.Compact.Keep, half), half), (b.Last+1)/2))
	for len(steps) > keep {
		text, n, err := b.summarize(ctx, b.Compact.LLM, steps[:len(steps)-keep])
		if err == nil {
			err = b.storeSummary(ctx, text, steps[:n], steps[n].after)
		}
		if err != nil {
			return steps, err
		}
		steps = steps[n:]
	}
	return steps, nil
}

// maxSteps bounds the steps of one request, and so what one summary is drawn from.
const maxSteps = 1000

// summarize merges the summary with as many steps as make about a budget of input, and
// returns how many that was. It reads tool results as they were, not as cleared.
func (b *builder) summarize(ctx context.Context, model *llm.Client, steps []step) (text string, n int, err error) {
	const bytesPerToken = 3
	limit := bytesPerToken * max(min(b.Budget, 1<<20), 1000)
	var input strings.Builder
	if b.taskID != "" {
		input.WriteString("The task, which is kept apart:\n" + excerpt(*b.fixed[len(b.fixed)-1].memory, limit/4))
	}
	if b.summary != nil {
		input.WriteString("The summary so far:\n" + excerpt(*b.summary.memory, limit))
	}
	input.WriteString("New turns:\n")
	for size := 0; n < min(len(steps), maxSteps); n++ {
		var lines string
		for _, t := range steps[n].turns {
			if t.memory != nil {
				lines += excerpt(*t.memory, limit/len(steps[n].turns))
			}
		}
		if size += len(lines); size > limit && n > 0 {
			break
		}
		input.WriteString(lines)
	}
	var reply struct{ Facts, Decisions, Done, Next []string }
	words := min(max(b.Budget/10, 15), 1000)
	prompt := llm.Prompt{Name: "summary", Instructions: fmt.Sprintf(summaryInstructions, words), Input: input.String(), Schema: fmt.Sprintf(summarySchema, words/8)}
	if err := model.Fill(ctx, prompt, &reply); err != nil {
		return "", 0, err
	}
	// What is done matters least, so it is what a cut takes first.
	text = section("Facts", reply.Facts) + section("Decisions", reply.Decisions) + section("Next", reply.Next) + section("Done", reply.Done)
	if text == "" {
		return "", 0, fault.New(engine.ErrUnavailable, "the LLM's summary is empty")
	}
	return talk.Storable(summaryTitle + text), n, nil
}

// excerpt renders a turn for the summariser, in about limit bytes at most.
func excerpt(m engine.Memory, limit int) string {
	if m.Kind == engine.KindMessage {
		m.Text += messageOf(m).calls()
	}
	if len(m.Text) > limit {
		m.Text = talk.Head(m.Text, limit) + " [cut]"
	}
	return m.Render() + "\n"
}

func section(title string, items []string) (text string) {
	for _, item := range items {
		if item = strings.Join(strings.Fields(item), " "); item != "" {
			text += "\n- " + item
		}
	}
	if text == "" {
		return ""
	}
	return "\n" + title + ":" + text
}

// storeSummary fails with engine.ErrChanged if anything that the LLM read has changed.
func (b *builder) storeSummary(ctx context.Context, text string, steps []step, through *engine.Memory) error {
	e := engine.Entry{
		Kind: kindSummary, Text: text, Source: engine.SourceAgent, Unindexed: true, Dependent: true,
		Meta: map[string]engine.Value{throughKey: engine.String(through.ID)},
	}
	read := append(flatten(steps), &turn{memory: through}, b.summary)
	if b.taskID != "" {
		read = append(read, b.fixed[len(b.fixed)-1])
	}
	var unchanged []engine.Precondition
	for _, t := range slices.DeleteFunc(read, func(t *turn) bool { return t == nil || t.memory == nil }) {
		e.From, unchanged = append(e.From, t.memory.ID), append(unchanged, engine.Precondition{ID: t.memory.ID, Version: t.memory.Version})
	}
	var stored engine.Memory
	ids, err := b.put(ctx, engine.Transaction{If: unchanged, Put: []engine.Entry{e}})
	if err == nil {
		stored, err = b.own.Get(ctx, ids[0])
	}
	if errors.Is(err, engine.ErrNotFound) {
		return fault.New(engine.ErrChanged, "turns were erased while they were summarised")
	} else if err != nil {
		return err
	}
	return b.useSummary(ctx, stored)
}

// Summarize returns a structured summary of the whole conversation, written for a budget
// of about this many tokens, as for HandBack. It stores no summary.
func (c *Conversation) Summarize(ctx context.Context, model *llm.Client, tokens int) (text string, err error) {
	b := &builder{Conversation: c, Policy: Policy{Budget: 4 * min(tokens, 1<<20), Compact: &Compaction{LLM: model}}}
	if err := b.check(); err != nil {
		return "", err
	}
	if err := cmp.Or(b.readFixed(ctx), b.readSummary(ctx)); err != nil {
		return "", err
	}
	steps, err := b.readRecent(ctx)
	for n := 0; err == nil && len(steps) > 0; steps = steps[n:] {
		source := engine.SourceAgent
		if text, n, err = b.summarize(ctx, model, steps); err != nil {
			return "", err
		}
		for _, t := range slices.Concat(flatten(steps[:n]), b.fixed, []*turn{b.summary}) {
			if t != nil && t.memory != nil {
				source = lower(source, t.memory.Source)
			}
		}
		b.summary = &turn{memory: &engine.Memory{Text: text, Source: source, Status: engine.StatusCurrent, Undated: true}}
	}
	if err == nil && text == "" {
		err = fault.Invalid("the conversation has no turns to summarise")
	}
	return text, err
}
