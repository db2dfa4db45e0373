package conversation

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
)

// Policy says how to fit a conversation into a prompt. Old tool results are cleared
// first, then old turns are compacted, and then the oldest are left out.
type Policy struct {
	// Budget is the most tokens that the messages may take. It is needed.
	Budget int
	// System is sent first and not stored: instructions, or a block from Scope.Context.
	System string
	// Last, if not 0, is the most recent messages to send. System messages, the task and
	// the summary do not count, and the newest call is sent with all its results.
	Last int
	// KeepTask always sends the first user message, word for word. Compact implies it.
	KeepTask bool
	Clear    *Clearing
	Compact  *Compaction
	// Unfenced sends tool results and other external turns without <external> around them.
	Unfenced bool
	// Memories is the most tokens of Budget that Prepare gives to memories: a quarter of it
	// if 0, and none if negative. Window does not use it.
	Memories int
}

// Window is the messages to send next.
type Window struct {
	Messages []Message
	// Tokens is their size, which is never over the budget.
	Tokens int
	// Cleared counts the tool results in it that gave way to placeholders.
	Cleared int
	// Summarized says that a summary stands for earlier turns, and Trimmed that some
	// turns are neither sent nor summarised.
	Summarized, Trimmed bool
	// Pending lists the last message's calls that have no result yet, as after a crash.
	// Messages has a placeholder for each.
	Pending []ToolCall
	// Warning says why compaction failed. The window was trimmed instead.
	Warning string
	// Recalled lists the memories that Prepare put in it.
	Recalled []string
}

func (p Policy) check() error {
	switch clear, compact := cmp.Or(p.Clear, &Clearing{}), cmp.Or(p.Compact, &Compaction{}); {
	case p.Budget <= 0:
		return fault.Invalid("give a budget of at least one token")
	case min(p.Last, clear.TriggerTokens, clear.TriggerUses, clear.AtLeast, compact.Trigger, compact.Keep) < 0:
		return fault.Invalid("a window's counts and triggers cannot be negative")
	case p.Compact != nil && compact.LLM == nil:
		return fault.Invalid("compaction needs an LLM")
	}
	return nil
}

// Window returns the messages to send next: system messages, the task, a summary, and
// the newest turns. A tool call is never parted from its result. If the newest turn
// alone is too large, it is cut and names the memory that has it all. A budget that
// cannot hold even that is engine.ErrInvalid.
//
// It writes to the store only to compact.
func (c *Conversation) Window(ctx context.Context, p Policy) (w Window, err error) {
	if err := p.check(); err != nil {
		return w, err
	}
	for range 4 {
		// Turns may be rewound or erased while they are read or summarised.
		if w, err = (&builder{Conversation: c, Policy: p}).build(ctx); !errors.Is(err, engine.ErrChanged) {
			break
		}
	}
	return w, err
}

// builder makes one window.
type builder struct {
	*Conversation
	Policy
	fixed   []*turn // system messages and the task
	taskID  string  // if it is among them
	summary *turn
	more    bool // there are turns before those that were read
}

// room returns the tokens left for recent turns.
func (b *builder) room() int {
	room := b.Budget - costOf(b.fixed)
	if b.summary != nil {
		room -= b.summary.cost
	}
	return room
}

func (b *builder) turnOf(m engine.Memory) *turn {
	return &turn{Message: messageOf(m), memory: &m, fenced: m.Source == engine.SourceExternal && !b.Unfenced}
}

func (b *builder) build(ctx context.Context) (w Window, err error) {
	if _, err := b.alive(ctx); err != nil {
		return w, err
	}
	if err := b.readFixed(ctx); err != nil {
		return w, err
	}
	if b.Compact != nil {
		if err := b.readSummary(ctx); err != nil {
			return w, err
		}
	}
	steps, err := b.readRecent(ctx)
	if err == nil && b.Compact != nil {
		if steps, err = b.compact(ctx, steps); errors.Is(err, engine.ErrUnavailable) {
			w.Warning, err = "the conversation could not be compacted, so it was trimmed: "+err.Error(), nil
		}
	}
	if err != nil {
		return w, err
	}
	kept := newest(steps, b.room(), b.Last)
	turns := flatten(kept)
	if w.Summarized = b.summary != nil; w.Summarized {
		turns = slices.Insert(turns, 0, b.summary)
	}
	if err := b.squeeze(ctx, turns, b.Budget-costOf(b.fixed)); err != nil {
		return w, err
	}
	for _, t := range slices.Concat(b.fixed, turns) {
		if w.Messages, w.Tokens = append(w.Messages, t.render()), w.Tokens+t.cost; t.cleared {
			w.Cleared++
		}
	}
	if w.Tokens > b.Budget {
		return Window{}, fault.Invalid("the system messages, the task and the least of the last turn take %d tokens, and the budget is %d; raise it", w.Tokens, b.Budget)
	}
	w.Trimmed, w.Pending = b.more || len(kept) < len(steps), pending(kept)
	return w, nil
}

func pending(steps []step) (calls []ToolCall) {
	if len(steps) == 0 {
		return nil
	}
	last := steps[len(steps)-1].turns
	for i, call := range messageOf(*last[0].memory).ToolCalls {
		if last[i+1].memory == nil {
			calls = append(calls, call)
		}
	}
	return calls
}

// squeeze cuts the largest of some turns until they fit, or none can be cut further.
func (b *builder) squeeze(ctx context.Context, turns []*turn, tokens int) error {
	for left := slices.Clone(turns); len(left) > 0 && costOf(turns) > tokens; {
		largest := slices.MaxFunc(left, func(a, b *turn) int { return cmp.Compare(a.cost, b.cost) })
		if !largest.shorten() {
			left = slices.DeleteFunc(left, func(t *turn) bool { return t == largest })
		} else if err := cmp.Or(ctx.Err(), b.meter.price(ctx, largest)); err != nil {
			return err
		}
	}
	return nil
}

// task returns the first user message, or nil.
func (c *Conversation) task(ctx context.Context) (*turn, error) {
	l := c.listing(engine.KindMessage)
	for _, l.Limit = range []int{1, 16, 0} { // it is nearly always the first
		memories, err := c.own.List(ctx, l)
		for _, m := range memories {
			if message := messageOf(m); message.Role == User {
				return &turn{Message: message, memory: &m}, nil
			}
		}
		if err != nil || len(memories) < l.Limit {
			return nil, err
		}
	}
	return nil, nil
}

func (b *builder) readFixed(ctx context.Context) error {
	if b.System != "" {
		b.fixed = append(b.fixed, &turn{Message: Message{Role: System, Content: b.System}})
	}
	stored, err := b.own.List(ctx, b.listing(kindSystem))
	if err != nil {
		return err
	}
	for _, m := range stored {
		// An agent may append its instructions at every start.
		t := b.turnOf(m)
		if !slices.ContainsFunc(b.fixed, func(known *turn) bool { return known.said() == t.said() }) {
			b.fixed = append(b.fixed, t)
		}
	}
	if b.KeepTask || b.Compact != nil {
		task, err := b.task(ctx)
		if err != nil {
			return err
		}
		if task != nil {
			b.fixed, b.taskID = append(b.fixed, b.turnOf(*task.memory)), task.ID
		}
	}
	return b.meter.price(ctx, b.fixed...)
}

// readRecent reads back from the newest turn, in ever larger pages, to the summary or
// until more has been read than can be sent. It returns the steps, with results cleared.
func (b *builder) readRecent(ctx context.Context) ([]step, error) {
	l := b.listing(turnKinds...)
	l.Reverse, l.Limit = true, 32
	var turns []*turn
	for ; ; l.Limit *= 2 {
		page, err := b.own.List(ctx, l)
		if errors.Is(err, engine.ErrNotFound) {
			err = fault.New(engine.ErrChanged, "turns are being erased while the window is read")
		}
		if err != nil {
			return nil, err
		}
		b.more = len(page) == l.Limit
		for _, m := range page {
			if l.After = m.ID; b.summary != nil && m.ID == b.summary.memory.Meta[throughKey].String() {
				b.more = false
				break
			}
			if m.ID != b.taskID {
				turns = append(turns, b.turnOf(m))
			}
		}
		if b.more && b.Compact != nil {
			continue
		}
		ordered := slices.Clone(turns)
		slices.Reverse(ordered)
		steps := group(ordered)
		if err = b.meter.price(ctx, flatten(steps)...); err == nil {
			steps, err = b.clear(ctx, steps)
		}
		if err != nil || !b.more || len(newest(steps, b.room(), b.Last)) < len(steps) {
			return steps, err
		}
	}
}
