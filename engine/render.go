package engine

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"time"
)

// fenceTag matches whatever a reader could take for the start of the fence's own tag.
var fenceTag = regexp.MustCompile(`(?i)[<＜]([\s\p{Cf}/\\]*external)`)

var lineBreaks = strings.NewReplacer("\r\n", "\n  ", "\n", "\n  ", "\r", "\n  ", "\u0085", "\n  ", "\u2028", "\n  ", "\u2029", "\n  ")

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Render writes the memory as an item of a prompt, with its date and origin. Later
// lines are indented, so that no text can pass for another item. External text is
// fenced in an <external> element that it cannot close.
func (m Memory) Render() string { return "- " + m.render() }

func (m Memory) render() string {
	var label []string
	if !m.Undated {
		label = append(label, m.At.Format(time.DateOnly))
	}
	label = append(label, string(m.Source))
	if m.Status != StatusCurrent {
		label = append(label, string(m.Status))
	}
	if len(m.Conflicts) > 0 {
		label = append(label, "disputed")
	}
	text := m.Text
	if name := m.Speaker; name != "" {
		text = oneLine(name) + ": " + text
	} else if m.Key != "" && (m.Kind == KindFact || m.Kind == KindNote) {
		text = oneLine(m.Key) + ": " + text
	}
	text = lineBreaks.Replace(fenceTag.ReplaceAllString(strings.TrimSpace(text), "&lt;$1"))
	citation := html.EscapeString(strings.ReplaceAll(m.Citation(), " > ", " / "))
	switch {
	case m.Source == SourceExternal && citation != "":
		text = fmt.Sprintf(`<external from="%s">%s</external>`, citation, text)
	case m.Source == SourceExternal:
		text = "<external>" + text + "</external>"
	case citation != "":
		text += " (" + citation + ")"
	}
	return "[" + strings.Join(label, ", ") + "] " + text
}

// Reference stands for a memory at a fraction of its cost; Get fetches the rest.
type Reference struct {
	ID     string  `json:"id"`
	Kind   Kind    `json:"kind"`
	Source Source  `json:"source"`
	Line   string  `json:"line"`   // its start, on one line
	Tokens int     `json:"tokens"` // of its whole text
	Score  float64 `json:"score"`
}
