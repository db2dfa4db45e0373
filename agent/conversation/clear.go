package conversation

import (
	"cmp"
	"context"
	"slices"
)

// Clearing replaces old tool results by a placeholder, which names the id that
// Conversation.Message and Scope.Get bring the result back by. It acts when the window
// would exceed either trigger or the budget.
type Clearing struct {
	// TriggerTokens is a size of the window and TriggerUses a number of tool results in
	// it; 0 is no trigger.
	TriggerTokens, TriggerUses int
	// Keep is how many of the newest results are left alone: 3 if 0, none if negative.
	Keep int
	// Exclude names tools whose results are never cleared and do not count towards Keep.
	Exclude []string
	// AtLeast clears nothing unless that frees this many tokens, since any change costs
	// a provider's cached prefix.
	AtLeast int
	// Inputs also empties the arguments of the calls whose results are cleared.
	Inputs bool
}

// clear returns the steps with old results cleared, and leaves its argument as it was.
func (b *builder) clear(ctx context.Context, steps []step) ([]step, error) {
	c := b.Clear
	if c == nil {
		return steps, nil
	}
	before := flatten(steps)
	tokens, uses := b.Budget-b.room()+costOf(before), len(before)-len(steps)
	if tokens <= min(b.Budget, cmp.Or(c.TriggerTokens, b.Budget)) && (c.TriggerUses == 0 || uses <= c.TriggerUses) {
		return steps, nil
	}
	cleared, keep := slices.Clone(steps), cmp.Or(c.Keep, 3)
	var changed []*turn
	for i, s := range slices.Backward(steps) {
		turns := slices.Clone(s.turns)
		for j, t := range slices.Backward(s.turns) {
			if j == 0 || t.memory == nil || slices.Contains(c.Exclude, t.tool) {
				continue
			}
			if keep--; keep >= 0 {
				continue
			}
			blank := *t
			blank.Content, blank.Parts, blank.cleared, blank.note = "", nil, true, "[result cleared; memory "+t.ID+" has it]"
			turns[j], changed = &blank, append(changed, &blank)
			if c.Inputs {
				turns[0] = new(*turns[0])
				turns[0].dropInputs(t.ToolCallID)
				changed = append(changed, turns[0])
			}
		}
		cleared[i].turns = turns
	}
	if err := b.meter.price(ctx, changed...); err != nil {
		return nil, err
	}
	for i, s := range steps {
		for j, t := range s.turns {
			if cleared[i].turns[j].cost >= t.cost { // shorter than its placeholder
				cleared[i].turns[j] = t
			}
		}
	}
	if costOf(before)-costOf(flatten(cleared)) < c.AtLeast {
		return steps, nil
	}
	return cleared, nil
}
