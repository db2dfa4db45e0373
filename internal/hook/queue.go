package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/memstone/memstone/internal/chatlog"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/redact"
)

// job is work for the worker: some turns, or a transcript whose new turns are to be read.
type job struct {
	Editor     string `json:"editor"`
	Session    string `json:"session"`
	Transcript string `json:"transcript,omitempty"`
	Turns      []turn `json:"turns,omitempty"`
}

// turn is something that the person or the model said. Its credentials are redacted.
type turn struct {
	Role string    `json:"role"`
	Text string    `json:"text"`
	At   time.Time `json:"at,omitzero"`
}

const (
	// maxTurn is in bytes. The middle of a longer turn was pasted, and is left out.
	maxTurn = 32 << 10
	// maxQueue bounds what waits while the store cannot be written.
	maxQueue = 5000
)

// Queue records what a payload brings that is to be stored. It opens no store.
func (s State) Queue(p Payload) error {
	j := job{Editor: p.Editor, Session: p.Session}
	if p.transcript != "" && p.Event == Turn {
		var err error
		j.Transcript, err = filepath.Abs(p.transcript)
		if err != nil {
			return err
		}
	} else if p.transcript == "" {
		j.add("user", chatlog.Typed(p.prompt))
		j.add("assistant", p.reply)
	}
	if j.Transcript == "" && len(j.Turns) == 0 {
		return nil
	}
	if waiting := len(s.jobs()); waiting >= maxQueue {
		return fmt.Errorf("%d turns wait to be stored, so this one is dropped", waiting)
	}
	// The names sort in the order of the turns.
	name := fmt.Sprintf("%020d-%s.json", time.Now().UnixNano(), record.NewID())
	return writeJSON(filepath.Join(s.dir, "queue", name), j)
}

func (j *job) add(role, text string) {
	text, _ = redact.Clean(text)
	if text = strings.TrimSpace(clip(text, maxTurn)); text != "" {
		j.Turns = append(j.Turns, turn{role, text, time.Now()})
	}
}

// jobs returns the paths of the waiting jobs, oldest first.
func (s State) jobs() []string {
	queue := filepath.Join(s.dir, "queue")
	entries, _ := os.ReadDir(queue) // there may be no queue yet
	var paths []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			paths = append(paths, filepath.Join(queue, entry.Name()))
		}
	}
	return paths
}

// Waiting counts the jobs of every store and project in the hooks' folder.
func Waiting(folder string) int {
	entries, _ := os.ReadDir(folder) // no hook may have run yet
	count := 0
	for _, entry := range entries {
		count += len(State{filepath.Join(folder, entry.Name())}.jobs())
	}
	return count
}

// HasWork reports whether a job is waiting.
func (s State) HasWork() bool { return len(s.jobs()) > 0 }
