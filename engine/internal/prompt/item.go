// Package prompt writes memories for a model to read: one at a time, or packed into a
// block within a budget of tokens.
package prompt

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"time"

	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/span"
)

// Item is what a prompt shows of a memory.
type Item struct {
	// Text has no outdated claim in it.
	Text     string
	Kind     string
	Key      string
	Speaker  string
	Source   string
	Status   string
	Date     string // empty if it is undated
	Ended    string // the date on which it was superseded, if it was
	Disputed bool
	Citation string
}

// ItemOf returns the item of a record.
func ItemOf(found wire.Found) Item {
	r := found.Record
	item := Item{
		Text:     judge.Without(r.Text, r.OutdatedAt(record.Never)),
		Kind:     r.Kind,
		Key:      r.Key,
		Speaker:  r.Speaker,
		Source:   r.Source.String(),
		Status:   string(found.Status),
		Disputed: len(r.Conflicts) > 0,
		Citation: Citation(r.Document, r.Place),
	}
	if !r.Is(record.Undated) {
		item.Date = date(r.At, found.Zone)
	}
	if found.Status == record.IsSuperseded && r.Until != record.Never {
		item.Ended = date(r.Until, found.Zone)
	}
	return item
}

func date(micros int64, zoneName string) string {
	zone, _ := span.Zone(zoneName) // the owner has checked it
	return time.UnixMicro(micros).In(zone).Format(time.DateOnly)
}

// fenceTag matches whatever a reader could take for the start of the fence's own tag.
var fenceTag = regexp.MustCompile(`(?i)[<＜]([\s\p{Cf}/\\]*external)`)

var lineBreaks = strings.NewReplacer("\r\n", "\n  ", "\n", "\n  ", "\r", "\n  ", "\u0085", "\n  ", "\u2028", "\n  ", "\u2029", "\n  ")

// OneLine collapses white space.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// String writes the item with its date and origin. Later lines are indented, so that
// no text can pass for another item. External text is fenced in an element that it
// cannot close.
func (it Item) String() string {
	var label []string
	if it.Date != "" {
		label = append(label, it.Date)
	}
	label = append(label, it.Source)
	if it.Status != string(record.IsCurrent) {
		label = append(label, it.Status)
	}
	if it.Ended != "" {
		label = append(label, "ended "+it.Ended)
	}
	if it.Disputed {
		label = append(label, "disputed")
	}

	text := it.Text
	if it.Speaker != "" {
		text = OneLine(it.Speaker) + ": " + text
	} else if it.Key != "" && (it.Kind == record.Fact || it.Kind == record.Note) {
		text = OneLine(it.Key) + ": " + text
	}
	text = fenceTag.ReplaceAllString(strings.TrimSpace(text), "&lt;$1")
	text = lineBreaks.Replace(text)

	citation := html.EscapeString(strings.ReplaceAll(it.Citation, " > ", " / "))
	external := it.Source == record.External.String()
	switch {
	case external && citation != "":
		text = fmt.Sprintf(`<external from="%s">%s</external>`, citation, text)
	case external:
		text = "<external>" + text + "</external>"
	case citation != "":
		text += " (" + citation + ")"
	}
	return "[" + strings.Join(label, ", ") + "] " + text
}

// Citation names a passage's document and place on one line, or is empty.
func Citation(document string, p record.Place) string {
	var parts []string
	if p.URL != "" {
		parts = append(parts, p.URL)
	} else if document != "" {
		parts = append(parts, document)
	}
	if len(p.Headings) > 0 {
		parts = append(parts, strings.Join(p.Headings, " > "))
	}
	if p.Sheet != "" {
		parts = append(parts, "sheet "+p.Sheet)
	}
	if p.Page > 0 {
		parts = append(parts, fmt.Sprintf("page %d", p.Page))
	}
	switch {
	case p.Row > 0:
		parts = append(parts, fmt.Sprintf("row %d", p.Row))
	case p.FirstLine > 0 && p.LastLine > p.FirstLine:
		parts = append(parts, fmt.Sprintf("lines %d-%d", p.FirstLine, p.LastLine))
	case p.FirstLine > 0:
		parts = append(parts, fmt.Sprintf("line %d", p.FirstLine))
	}
	return OneLine(strings.Join(parts, ", "))
}
