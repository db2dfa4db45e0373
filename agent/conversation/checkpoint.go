package conversation

import (
	"context"
	"slices"
	"strings"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
)

// A checkpoint is a record among the turns, so it keeps its place whichever of them
// is erased.

// Checkpoint names the present end of the conversation, for Rewind. Of several with
// one name the latest counts.
func (c *Conversation) Checkpoint(ctx context.Context, name string) error {
	if strings.TrimSpace(name) == "" {
		return fault.Invalid("a checkpoint needs a name")
	}
	_, err := c.put(ctx, engine.Transaction{Put: []engine.Entry{{Kind: kindCheckpoint, Text: name, Unindexed: true}}})
	return err
}

// Checkpoints returns the names of the checkpoints, oldest first.
func (c *Conversation) Checkpoints(ctx context.Context) (names []string, err error) {
	if _, err := c.alive(ctx); err != nil {
		return nil, err
	}
	marks, err := c.own.List(ctx, c.listing(kindCheckpoint))
	for _, m := range marks {
		names = append(names, m.Text)
	}
	return names, err
}

// Rewind abandons the messages and checkpoints after a checkpoint, in one commit, and
// returns how many messages that was. They are forgotten, not erased: no longer sent or
// recalled, nor are the summaries and extracted facts that rest on them.
func (c *Conversation) Rewind(ctx context.Context, name string) (abandoned int, err error) {
	l := c.listing(slices.Concat(turnKinds, []engine.Kind{kindSystem, kindCheckpoint})...)
	l.Reverse = true
	var later []string
	for m, err := range c.own.Each(ctx, l) {
		switch {
		case err != nil:
			return 0, err
		case m.Kind != kindCheckpoint:
			abandoned++
		case m.Text == name:
			if _, err := c.put(ctx, engine.Transaction{If: []engine.Precondition{{ID: m.ID, Version: m.Version}}, Forget: later}); err != nil {
				return 0, err
			}
			return abandoned, nil
		}
		later = append(later, m.ID)
	}
	return 0, fault.New(engine.ErrNotFound, "checkpoint %.80q not found", name)
}
