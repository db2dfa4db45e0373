package engine

import (
	"time"

	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/engine/internal/prompt"
	"github.com/memstone/memstone/internal/record"
)

// Standing returns the memory's text without its outdated claims.
func (m Memory) Standing() string {
	var claims []string
	for _, claim := range m.Outdated {
		claims = append(claims, claim.Text)
	}
	return judge.Without(m.Text, claims)
}

// Render writes the memory as an item of a prompt, with its date and origin, and without
// its outdated claims. Later lines are indented, so that no text can pass for another
// item. External text is fenced in an <external> element that it cannot close.
func (m Memory) Render() string {
	item := prompt.Item{
		Text:     m.Standing(),
		Kind:     string(m.Kind),
		Key:      m.Key,
		Speaker:  m.Speaker,
		Source:   string(m.Source),
		Status:   string(m.Status),
		Disputed: len(m.Conflicts) > 0,
		Citation: m.Citation(),
	}
	if !m.Undated {
		item.Date = m.Local(m.At).Format(time.DateOnly)
	}
	if m.Status == StatusSuperseded && !m.Until.IsZero() {
		item.Ended = m.Local(m.Until).Format(time.DateOnly)
	}
	return "- " + item.String()
}

// Citation names a passage's document and place on one line, or is empty.
func (m Memory) Citation() string { return prompt.Citation(m.Document, record.Place(m.Place)) }
