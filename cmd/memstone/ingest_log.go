package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest"
)

type ingestLine struct {
	Path     string        `json:"path"`
	Status   ingest.Status `json:"status"`
	Chunks   int           `json:"chunks"`
	Embedded int           `json:"embedded"`
	Error    string        `json:"error,omitempty"`
	Reason   string        `json:"reason,omitempty"`
	Warnings []string      `json:"warnings,omitempty"`
	Notes    []string      `json:"notes,omitempty"`
	Preview  []previewLine `json:"preview,omitempty"`
}

type previewLine struct {
	Kind    engine.Kind             `json:"kind"`
	Text    string                  `json:"text"`
	At      time.Time               `json:"at,omitzero"`
	Speaker string                  `json:"speaker,omitempty"`
	Session string                  `json:"session,omitempty"`
	Tags    []string                `json:"tags,omitempty"`
	Meta    map[string]engine.Value `json:"meta,omitempty"`
	Place   engine.Place            `json:"place"`
}

// asFlags respells the Go names in package ingest's messages as the flags that set them.
var asFlags = strings.NewReplacer(
	"Options.Encoding", "--encoding",
	"Options.DateOrder", "--date-order",
	"Options.Decimal", "--decimal",
	"Options.NoHeader", "--no-header",
	"Options.FollowLinks", "--follow-links",
	"Options.MaxFileSize", "--max-size",
	"Options.MaxUnpacked", "--max-unpacked",
	"Options.MaxIndexed", "--max-indexed",
	"Options.Passwords", "--password-file",
	"Options.OCR", "--ocr",
	"Scope.Erase", "`memstone documents remove`",
).Replace

func allAsFlags(messages []string) []string {
	var respelt []string
	for _, message := range messages {
		respelt = append(respelt, asFlags(message))
	}
	return respelt
}

// ingestLog prints a run as it goes.
type ingestLog struct {
	*app
	flags   ingestFlags
	named   []string
	stop    func(error) // when stdout is gone
	meter   *progressbar.ProgressBar
	preview map[string][]previewLine

	counts           map[ingest.Status]int
	skipped          map[string]int // by reason
	chunks, embedded int
	printErr         error
}

func (l *ingestLog) printed(err error) {
	if err != nil {
		l.printErr = err
		l.stop(err)
	}
}

func (l *ingestLog) progress(p ingest.Progress) {
	if l.meter == nil {
		l.meter = l.bar("", max(p.TotalBytes, 1), true)
	}
	l.meter.Describe(fmt.Sprintf("%d/%d files, %d chunks", p.Files, p.TotalFiles, p.Chunks))
	_ = l.meter.Set64(p.Bytes) // a bar that cannot be drawn is no reason to stop
	if p.Files == p.TotalFiles {
		l.clearBar()
		l.meter = nil
	}
}

func (l *ingestLog) clearBar() {
	if l.meter != nil && isTerminal(l.stderr) {
		_ = l.meter.Clear()
	}
}

func (l *ingestLog) chunk(id string, e engine.Entry) {
	if l.json {
		if l.preview == nil {
			l.preview = map[string][]previewLine{}
		}
		l.preview[id] = append(l.preview[id], previewLine{e.Kind, e.Text, e.At.UTC(), e.Speaker, e.Session, e.Tags, e.Meta, e.Place})
		return
	}
	l.printed(emit(l.app, e, func() string {
		head := engine.Memory{Document: id, Place: e.Place}.Citation()
		if !e.At.IsZero() {
			head += "  " + formatTime(e.At.UTC())
		}
		return head + "\n" + indent(strings.TrimPrefix(e.Speaker+": ", ": ")+e.Text)
	}))
}

func (l *ingestLog) result(r ingest.Result) {
	l.clearBar()
	l.counts[r.Status]++
	r.Reason = asFlags(r.Reason)
	r.Warnings = allAsFlags(r.Warnings)
	r.Notes = allAsFlags(r.Notes)
	line := ingestLine{cmp.Or(r.ID, "-"), r.Status, r.Chunks, r.Embedded, "", r.Reason, r.Warnings, r.Notes, l.preview[r.ID]}
	delete(l.preview, r.ID)
	switch r.Status {
	case ingest.Failed:
		line.Error = asFlags(r.Err.Error())
		l.errorf("%s: %s", line.Path, line.Error)
	case ingest.Skipped:
		l.skipped[r.Reason]++
	case ingest.Added, ingest.Updated:
		l.chunks, l.embedded = l.chunks+r.Chunks, l.embedded+r.Embedded
	}
	l.printed(emit(l.app, line, func() string { return l.describeResult(r) }))
	for _, warning := range r.Warnings {
		l.warnf("%s: %s", line.Path, warning)
	}
	for _, note := range r.Notes {
		l.notef("note: %s: %s", line.Path, note)
	}
}

func (l *ingestLog) describeResult(r ingest.Result) string {
	// Hidden and ignored files are expected, and can be thousands: the summary counts them.
	routine := slices.Contains([]string{"hidden", "in .gitignore", "excluded", "not included", "binary file"}, r.Reason) &&
		!slices.ContainsFunc(l.named, func(path string) bool { return len(l.named) < 100 && documentID(path) == r.ID })
	switch {
	case r.Status == ingest.Failed, !l.flags.verbose && (routine || r.Status == ingest.Unchanged):
		return ""
	case r.Status == ingest.Skipped:
		return fmt.Sprintf("%-9s %s (%s)", r.Status, r.ID, r.Reason)
	case l.flags.dryRun && r.Status != ingest.Unchanged:
		return fmt.Sprintf("would be %s %s (%s)", r.Status, r.ID, plural(r.Chunks, "chunk", "chunks"))
	}
	return fmt.Sprintf("%-9s %s (%s)", r.Status, r.ID, plural(r.Chunks, "chunk", "chunks"))
}

// finish prints the summary, and gives the run's exit.
func (l *ingestLog) finish(err error) error {
	l.clearBar()
	var parts, reasons []string
	for _, reason := range slices.Sorted(maps.Keys(l.skipped)) {
		reasons = append(reasons, fmt.Sprintf("%s: %d", reason, l.skipped[reason]))
	}
	for _, status := range []ingest.Status{ingest.Added, ingest.Updated, ingest.Unchanged, ingest.Removed, ingest.Failed, ingest.Skipped} {
		if n := l.counts[status]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, status))
		}
	}
	summary := cmp.Or(strings.Join(parts, ", "), "no files")
	if len(reasons) > 0 {
		summary += " (" + strings.Join(reasons, ", ") + ")"
	}
	if l.flags.dryRun {
		summary += "; a dry run, so nothing was stored"
	} else if l.chunks > 0 {
		summary += fmt.Sprintf("; %s, %d embedded", plural(l.chunks, "chunk", "chunks"), l.embedded)
	}
	if errors.Is(err, context.Canceled) {
		summary += "; run it again to go on"
	}
	l.notef("%s", summary)
	if err == nil && l.counts[ingest.Failed] > 0 {
		err = errReported
	}
	return cmp.Or(l.printErr, err)
}
