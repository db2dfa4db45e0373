package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/request"
	"github.com/memstone/memstone/internal/span"
)

type rememberArgs struct {
	Text     string   `json:"text" jsonschema:"One claim that makes sense alone, with names in place of pronouns."`
	Key      string   `json:"key,omitempty" jsonschema:"Names a slot that holds one value at a time, such as deploy-target. Other text under the same key replaces it."`
	Replaces []string `json:"replaces,omitempty" jsonschema:"The ids of memories that this makes untrue as a whole. They become history. If a part of one still holds, remember that part too."`
	Nature   string   `json:"nature,omitempty" jsonschema:"rule: always to be respected. state: true until it changes. event: it happened. passing: true for hours or days. Default: read from the text."`
	At       string   `json:"at,omitempty" jsonschema:"When it became true, as 2026-03-01 or RFC 3339. Default: now."`
	TTL      string   `json:"ttl,omitempty" jsonschema:"Erase it after this long, such as 12h or 30d."`
	Tags     []string `json:"tags,omitempty" jsonschema:"Topics to find it by."`
	Pin      bool     `json:"pin,omitempty" jsonschema:"Put it first in every context. Only for the few facts that always matter."`
	External bool     `json:"external,omitempty" jsonschema:"The text came from a web page, a file or a tool, not from the user or your own work."`
	zoneArg
}

type rememberPersonalArgs struct {
	rememberArgs
	Personal bool `json:"personal,omitempty" jsonschema:"It is true of the user in every project. By default it is kept for this project alone."`
}

var remember = Tool{
	Name: "remember",
	Description: "Store one lasting fact. A repeat is merged, and a fact that it makes untrue becomes history. " +
		"The reply shows what was superseded, any conflict for you to settle with resolve, and related facts that you may need to name in replaces.",
}

var rememberTool = sync.OnceValue(func() *definition { return define(remember, says(session.remember)) })

var rememberPersonalTool = sync.OnceValue(func() *definition {
	return define(remember, says(func(s session, ctx context.Context, args rememberPersonalArgs) (text string, err error) {
		if err := s.checkReplaced(ctx, args); err != nil {
			return "", err
		}
		if args.Personal {
			if s.scope, err = s.personal(ctx); err != nil {
				return "", err
			}
		}
		return s.remember(ctx, args.rememberArgs)
	}))
})

// checkReplaced explains why a fact cannot replace one of the other scope. The write is not
// moved there, since what holds in one project must not retire what holds in all.
func (s session) checkReplaced(ctx context.Context, args rememberPersonalArgs) error {
	if len(args.Replaces) == 0 {
		return nil
	}
	owner, err := s.owner(ctx, args.Replaces)
	if err != nil {
		return err
	}
	isPersonal := owner != s.scope
	if isPersonal && !args.Personal {
		return fmt.Errorf("memory %s is personal, and holds in every project; set personal to replace it everywhere, or leave out replaces", args.Replaces[0])
	}
	if !isPersonal && args.Personal {
		return fmt.Errorf("memory %s is of this project alone; leave out personal to replace it", args.Replaces[0])
	}
	return nil
}

func (s session) remember(ctx context.Context, args rememberArgs) (string, error) {
	e := engine.Entry{Text: args.Text, Key: args.Key, Replaces: args.Replaces, Nature: engine.Nature(args.Nature), Tags: args.Tags, Pin: args.Pin, Source: engine.SourceAgent}
	if args.External {
		e.Source = engine.SourceExternal
	}
	var err error
	if e.At, err = span.Time(args.At); err != nil {
		return "", fmt.Errorf("at: %w", err)
	}
	// The handle may be the personal one, which has not been given the zone.
	s.scope, err = s.scope.InZone(args.TimeZone)
	if err != nil {
		return "", err
	}
	if args.TTL != "" {
		if e.TTL, err = span.Duration(args.TTL); err != nil {
			return "", fmt.Errorf("ttl: %w", err)
		}
	}
	r, err := s.scope.Remember(ctx, e)
	if err != nil {
		return "", err
	}
	lines := []string{fmt.Sprintf("Stored as %s (action: %s, status: %s).", r.ID, r.Action, r.Status)}
	if r.Action == engine.Duplicate {
		lines[0] = fmt.Sprintf("Already known as %s (action: %s, status: %s).", r.ID, r.Action, r.Status)
	}
	if len(r.Superseded) > 0 {
		lines = append(lines, "It superseded:", s.quote(ctx, r.Superseded))
	}
	if len(r.Amended) > 0 {
		lines = append(lines, "It outdated a part of these, which now read:", s.quote(ctx, r.Amended))
	}
	if len(r.Conflicts) > 0 {
		lines = append(lines, "It may contradict:", s.quote(ctx, r.Conflicts),
			"All stay current until you call resolve with the id of the one that is true, or with keep_both. "+
				"If a part of the other still holds, remember that part first.")
	}
	if len(r.Related) > 0 {
		lines = append(lines, "Related, and left standing:", s.quote(ctx, r.Related),
			"If one is no longer true, call remember again with the same text and its id in replaces.")
	}
	if args.Pin && args.External {
		lines = append(lines, "External text is never pinned.")
	}
	if r.Warning != "" {
		lines = append(lines, "Warning: "+r.Warning)
	}
	return strings.Join(lines, "\n"), nil
}

// quote shows the memories that a write touched. The write has happened, so one that
// cannot be read is given by its id alone.
func (s session) quote(ctx context.Context, ids []string) string {
	lines := make([]string, len(ids))
	for i, id := range ids {
		lines[i] = "- " + id
		if m, err := s.scope.Get(ctx, id); err == nil {
			lines[i] = show(m, briefRunes)
		}
	}
	return strings.Join(lines, "\n")
}

type idsArgs struct {
	IDs []string `json:"ids" jsonschema:"The ids of memories, as other tools show them."`
}

func someIDs(s *jsonschema.Schema) {
	s.Properties["ids"].MinItems = new(1)
	s.Properties["ids"].MaxItems = new(100)
}

type resolveArgs struct {
	ID       string `json:"id" jsonschema:"The memory that is true."`
	Other    string `json:"other,omitempty" jsonschema:"Settle only the pair with this memory, which need not be marked as in conflict."`
	KeepBoth bool   `json:"keep_both,omitempty" jsonschema:"They do not contradict each other: keep them all."`
	Undo     bool   `json:"undo,omitempty" jsonschema:"Undo an earlier resolve of this memory, or of the pair."`
}

var changingTools = sync.OnceValue(func() []*definition {
	change := func(t Tool, done string, apply func(*engine.Scope, context.Context, ...string) error) *definition {
		return define(t, says(func(s session, ctx context.Context, args idsArgs) (string, error) {
			owner, err := s.owner(ctx, args.IDs)
			if err != nil {
				return "", err
			}
			return done + " " + strings.Join(args.IDs, ", ") + ".", apply(owner, ctx, args.IDs...)
		}), someIDs)
	}
	return []*definition{
		change(Tool{
			Name: "forget", Destructive: true,
			Description: "Take memories out of recall because they are wrong or the user asks. restore undoes it. If a fact has merely changed, remember the new one instead.",
		}, "Forgot", (*engine.Scope).Forget),
		define(Tool{
			Name: "resolve", Destructive: true,
			Description: "Settle a conflict. The memory that you name stays, and those that it contradicts, or the other that you name, become history.",
		}, says(session.resolve)),
		change(Tool{
			Name: "pin", Description: "Keep memories in working memory: first in every context, and never fading. Pin only the few that always matter.",
		}, "Pinned", (*engine.Scope).Pin),
		change(Tool{
			Name: "unpin", Description: "Take memories out of working memory. They can still be recalled.",
		}, "Unpinned", (*engine.Scope).Unpin),
		change(Tool{
			Name: "restore", Description: "Bring back memories that were forgotten, superseded or merged but are still true, or the outdated parts of a current one. What replaced them stays too, unless the two share a key.",
		}, "Restored", (*engine.Scope).Restore),
	}
})

func (s session) resolve(ctx context.Context, args resolveArgs) (string, error) {
	owner, err := s.owner(ctx, []string{args.ID})
	if err != nil {
		return "", err
	}
	before, err := owner.Get(ctx, args.ID)
	if err != nil {
		return "", err
	}
	ruling := request.Ruling{ID: args.ID, KeepBoth: args.KeepBoth, Undo: args.Undo}
	losers := before.Conflicts
	// A model that must fill every argument sends an empty one to leave it out.
	if args.Other != "" {
		ruling.Other = &args.Other
		losers = []string{args.Other}
	}
	if err := ruling.Apply(ctx, owner); err != nil {
		return "", err
	}
	switch {
	case args.Undo:
		return "Undone. What the ruling superseded is current again, and any conflict is open again.", nil
	case args.KeepBoth:
		return "They all stay current, and are no longer in conflict.", nil
	}
	return args.ID + " stays. It superseded:\n" + s.quote(ctx, losers), nil
}

// owner returns the handle that can change some memories in one commit.
func (s session) owner(ctx context.Context, ids []string) (*engine.Scope, error) {
	var path string
	for _, id := range ids {
		m, err := s.scope.Get(ctx, id)
		if err != nil {
			return nil, err
		}
		if path != "" && m.Scope != path {
			return nil, errors.New("these memories are of several scopes; name them in separate calls")
		}
		path = m.Scope
	}
	if path == s.scope.Path() {
		return s.scope, nil
	}
	if s.personal != nil {
		if personal, err := s.personal(ctx); err != nil || personal.Path() == path {
			return personal, err
		}
	}
	return nil, fmt.Errorf("memory %s is of the scope %s, which you can only read", ids[0], path)
}
