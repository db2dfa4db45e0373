package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/request"
)

// emit prints one result: as a line of JSON under --json, and otherwise as the text that
// human returns, if any.
func emit[T any](a *app, result T, human func() string) error {
	if a.json {
		out := json.NewEncoder(a.stdout)
		out.SetEscapeHTML(false)
		return out.Encode(result)
	}
	text := human()
	if text == "" {
		return nil
	}
	_, err := fmt.Fprintln(a.stdout, printable(strings.TrimRight(text, "\n")))
	return err
}

// emitAnswers prints the outcome of each line of a batch.
func emitAnswers[T any](b *batcher, answers []request.Answer[T], emitValue func(T) error) error {
	for _, answer := range answers {
		var err error
		if answer.Err != nil {
			err = b.fail(answer.Err)
		} else {
			err = emitValue(answer.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// printable keeps stored text from sending commands to a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069') {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// notef tells the person at the terminal something that is not a result.
func (a *app) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, printable(fmt.Sprintf(format, args...)))
}

func (a *app) errorf(format string, args ...any) { a.notef("memstone: "+format, args...) }
func (a *app) warnf(format string, args ...any)  { a.errorf("warning: "+format, args...) }

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// bar returns a progress bar with rate and time left, which shows only on a terminal. A
// total of -1 is unknown.
func (a *app) bar(label string, total int64, bytes bool) *progressbar.ProgressBar {
	options := []progressbar.Option{
		progressbar.OptionSetWriter(a.stderr), progressbar.OptionSetVisibility(isTerminal(a.stderr)),
		progressbar.OptionSetDescription(printable(label)), progressbar.OptionThrottle(100 * time.Millisecond),
		progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionShowBytes(bytes),
	}
	if !bytes {
		options = append(options, progressbar.OptionShowIts())
	}
	return progressbar.NewOptions64(total, options...)
}

func (a *app) downloadProgress() func(file string, done, total int64) {
	var mu sync.Mutex
	bars := map[string]*progressbar.ProgressBar{}
	return func(file string, done, total int64) {
		if total < 1<<20 {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if bars[file] == nil {
			bars[file] = a.bar("downloading "+file, total, true)
			if !isTerminal(a.stderr) {
				a.notef("downloading %s (%d MB)", file, total/1e6)
			}
		}
		_ = bars[file].Set64(done) // a bar that cannot be drawn is no reason to stop
	}
}

func indent(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }

func formatTime(t time.Time) string {
	if t.Hour()+t.Minute()+t.Second()+t.Nanosecond() == 0 {
		return t.Format(time.DateOnly)
	}
	return t.Format("2006-01-02 15:04")
}

// describe shows a memory to a person: a line of particulars, then its text without the
// outdated claims.
func (a *app) describe(m engine.Memory) string { return a.describeWith(m, m.Standing()) }

// describeInFull strikes the outdated claims instead, and says what replaced each.
func (a *app) describeInFull(m engine.Memory) string {
	text := a.describeWith(m, struck(m))
	for _, claim := range m.Outdated {
		successor := cmp.Or(claim.By, "a fact that was erased")
		text += "\n" + indent(fmt.Sprintf("outdated on %s by %s: ~~%s~~", formatTime(m.Local(claim.At)), successor, claim.Text))
	}
	return text
}

// struck returns a memory's text with its outdated claims struck out, as in Markdown.
func struck(m engine.Memory) string {
	text := m.Text
	for _, claim := range m.Outdated {
		text = strings.Replace(text, claim.Text, "~~"+claim.Text+"~~", 1)
	}
	return text
}

// particulars lists what there is to say of a memory besides its text. scope goes unsaid.
func particulars(m engine.Memory, scope string) []string {
	parts := []string{m.ID, string(m.Kind)}
	add := func(when bool, format string, args ...any) {
		if when {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(!m.Undated, "%s", formatTime(m.Local(m.At)))
	add(!m.Until.IsZero() && !m.Merged, "until %s", formatTime(m.Local(m.Until)))
	add(m.Status != engine.StatusCurrent && !m.Merged, "%s", m.Status)
	add(m.Merged, "merged into %s", m.SupersededBy)
	add(m.Source != engine.SourceUser, "%s", m.Source)
	add(m.Scope != scope, "in %s", m.Scope)
	add(m.Key != "", "key %s", m.Key)
	add(m.Pinned, "pinned")
	add(len(m.Tags) > 0, "#%s", strings.Join(m.Tags, " #"))
	add(len(m.Conflicts) > 0, "in conflict with %s", strings.Join(m.Conflicts, ", "))
	add(m.Nature != "", "%s", m.Nature)
	add(len(m.Outdated) > 0, "partly outdated")
	return parts
}

func (a *app) describeWith(m engine.Memory, text string) string {
	text = strings.TrimSpace(text)
	if m.Speaker != "" {
		text = m.Speaker + ": " + text
	}
	if citation := m.Citation(); citation != "" {
		text += "\n— " + citation
	}
	return strings.Join(particulars(m, a.scope), "  ") + "\n" + indent(text)
}

func describeDecision(d engine.Decision) string {
	if d.Judge == "" {
		return ""
	}
	return "\n" + indent(fmt.Sprintf("why: %s (%s, confidence %.2f)", d.Reason, d.Judge, d.Confidence))
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
