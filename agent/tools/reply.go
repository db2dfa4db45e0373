package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/window"
)

// Budgets are in tokens. The largest stays under what Claude Code accepts from a tool.
const (
	defaultBudget = 2000
	minBudget     = 50
	maxBudget     = 20_000

	briefRunes   = 400
	detailsRunes = 200
)

func clip(text string, runes int) string {
	for i := range text {
		if runes--; runes < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// details writes a memory's tags and metadata. A table row's repeat its text.
func details(m engine.Memory) string {
	var parts []string
	for _, tag := range m.Tags {
		parts = append(parts, "#"+tag)
	}
	if m.Place.Row == 0 && !isGraphKind(m.Kind) {
		for _, key := range slices.Sorted(maps.Keys(m.Meta)) {
			parts = append(parts, key+"="+m.Meta[key].String())
		}
	}
	return strings.Join(parts, " ")
}

// show writes a memory with its id and at most so many runes of its text. All that
// came with the memory goes through Render, which fences what is external.
func show(m engine.Memory, runes int) string {
	m, marks := standing(m)
	text := clip(m.Text, runes)
	if text != m.Text {
		marks = append(marks, "cut: get has the rest")
	}
	if more := details(m); more != "" {
		text += " {" + clip(more, min(detailsRunes, runes/8)) + "}"
	}
	m.Text = text
	return label(m, marks...)
}

// standing takes the outdated claims out of a memory's text, and returns a mark that says so.
// It must come before any cut, since Render cannot find a claim that was cut in two.
func standing(m engine.Memory) (_ engine.Memory, marks []string) {
	if len(m.Outdated) > 0 {
		m.Text = m.Standing()
		m.Outdated = nil
		marks = []string{"an outdated part is left out"}
	}
	return m, marks
}

func label(m engine.Memory, marks ...string) string {
	head := []string{"id " + m.ID}
	if m.Pinned {
		head = append(head, "pinned")
	}
	if m.Nature != "" && m.Nature != engine.NatureState {
		head = append(head, string(m.Nature))
	}
	if len(m.Conflicts) > 0 {
		head = append(head, "in conflict with "+strings.Join(m.Conflicts[:min(len(m.Conflicts), 5)], " "))
	}
	return m.Render() + " (" + strings.Join(append(head, marks...), "; ") + ")"
}

// cost counts a reply with the JSON that MCP puts around it. It takes the higher of the
// model's tokenizer and a general estimate, since the reader's tokenizer is neither.
func (s session) cost(ctx context.Context, reply string) (int, error) {
	quoted, _ := json.Marshal(reply) // any string encodes
	text := `{"content":[{"type":"text","text":` + string(quoted) + `}]}`
	counts, err := s.scope.CountTokens(ctx, text)
	if err != nil {
		return 0, err
	}
	return max(counts[0], window.Estimate(text)), nil
}

// largest returns the highest n up to most whose text fits a budget, or 0
// if none does. The text must grow with n.
func (s session) largest(ctx context.Context, budget, most int, text func(n int) string) (int, error) {
	least := 0
	for try := most; least < most; try = (least + most + 1) / 2 {
		candidate := text(try)
		// No token is this long, so there is no need to count.
		fits := len(candidate) <= 16*budget
		if fits {
			tokens, err := s.cost(ctx, candidate)
			if err != nil {
				return 0, err
			}
			fits = tokens <= budget
		}
		if fits {
			least = try
		} else {
			most = try - 1
		}
	}
	return least, nil
}

// page is a reply of items, the most useful first.
type page struct {
	head  string
	count int
	// item writes one, with at most so many runes of each text.
	item func(i, runes int) string
	// foot, which may be nil, ends a reply that shows so many items.
	foot func(shown int) string
}

func memoryPage(memories []engine.Memory) page {
	return page{count: len(memories), item: func(i, runes int) string { return show(memories[i], runes) }}
}

// fit writes as much of a page as the budget holds, and says what it left out.
func (s session) fit(ctx context.Context, p page, budget int) (string, error) {
	budget = cmp.Or(budget, defaultBudget)
	write := func(shown, runes int) string {
		lines := []string{p.head}
		for i := range shown {
			lines = append(lines, p.item(i, runes))
		}
		if shown < p.count {
			lines = append(lines, fmt.Sprintf("(Cut to fit the budget: %d more left out.)", p.count-shown))
		}
		if p.foot != nil && shown > 0 {
			lines = append(lines, p.foot(shown))
		}
		return strings.TrimSpace(strings.Join(lines, "\n"))
	}
	// One long text may not crowd out the others: it gets about half of the budget.
	runes := 2 * budget
	shown, err := s.largest(ctx, budget, p.count, func(n int) string { return write(n, runes) })
	if err == nil && shown == 0 && p.count > 0 {
		runes, err = s.largest(ctx, budget, runes, func(n int) string { return write(1, n) })
		shown = min(runes, 1)
	}
	return write(shown, runes), err
}
