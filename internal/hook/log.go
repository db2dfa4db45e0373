package hook

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/memstone/memstone/internal/redact"
)

// Entry is a line of the log: a fault, or a capture. It holds nothing that was said.
type Entry struct {
	Time   time.Time `json:"time"`
	Editor string    `json:"editor,omitempty"`
	Fault  string    `json:"fault,omitempty"`

	Scope    string   `json:"scope,omitempty"`
	Turns    int      `json:"turns,omitempty"`
	Facts    int      `json:"facts,omitempty"`
	Redacted int      `json:"redacted,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Log is the hooks' log, in JSON Lines.
type Log struct{ Path string }

// LogIn returns the log in the hooks' folder.
func LogIn(folder string) Log { return Log{filepath.Join(folder, "log.jsonl")} }

// maxLog is the size at which the log replaces the one before it.
const maxLog = 256 << 10

// Write adds an entry. If that fails, there is nobody left to tell.
func (l Log) Write(e Entry) {
	e.Time = time.Now().UTC().Truncate(time.Second)
	e.Fault, _ = redact.Secrets(e.Fault)
	if info, err := os.Stat(l.Path); err == nil && info.Size() > maxLog {
		_ = os.Rename(l.Path, l.Path+".old")
	}
	line, _ := json.Marshal(e)
	_ = appendTo(l.Path, append(line, '\n'))
}

// Last returns the last fault and the last capture. Either is nil if there was none.
func (l Log) Last() (fault, capture *Entry) {
	for _, path := range []string{l.Path + ".old", l.Path} {
		data, _ := os.ReadFile(path) // there may be no log yet
		for line := range bytes.Lines(data) {
			var e Entry
			switch {
			case json.Unmarshal(line, &e) != nil:
			case e.Fault != "":
				fault = &e
			default:
				capture = &e
			}
		}
	}
	return fault, capture
}
