package hook

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/natefinch/atomic"
)

// State is the hooks' own folder for one store and project. It is outside the store, so
// that a turn can be queued without opening that, and so that erasing a conversation does
// not make its transcript new again.
//
//	queue/*.json    turns that wait for the worker, redacted already
//	SESSION.place   how far a conversation has been captured
//	SESSION.known   the ids of the memories that its model has seen
type State struct{ dir string }

// NewState returns the state under the hooks' folder. identity is whatever decides where
// turns go, and only its digest is kept.
func NewState(folder string, identity ...string) State {
	return State{filepath.Join(folder, digest(identity...))}
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:10])
}

func (s State) file(session, extension string) string {
	return filepath.Join(s.dir, digest(session)+extension)
}

// maxKnown bounds the ids that a prompt asks to leave out. The oldest may be shown again.
const maxKnown = 4000

func (s State) known(session string) []string {
	data, _ := os.ReadFile(s.file(session, ".known")) // without it, nothing is known
	ids := strings.Fields(string(data))
	return ids[max(0, len(ids)-maxKnown):]
}

// addKnown only appends, since the worker and a prompt's hook may both be writing.
func (s State) addKnown(session string, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	return appendTo(s.file(session, ".known"), []byte("\n"+strings.Join(ids, "\n")))
}

func (s State) clearKnown(session string) error {
	err := os.Remove(s.file(session, ".known"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// place is how far a conversation has been captured.
type place struct {
	// Offset is the end of the last whole line of Transcript that was read.
	Transcript string `json:"transcript,omitempty"`
	Offset     int64  `json:"offset,omitempty"`
	// Last holds digests of the last turns.
	Last []string `json:"last,omitempty"`
}

func (s State) place(session string) place {
	var p place
	// Without it the transcript is read again, and the turns that are stored are recognised.
	_ = readJSON(s.file(session, ".place"), &p)
	return p
}

// keptFor is how long a conversation that has no transcript is remembered after its last turn.
const keptFor = 60 * 24 * time.Hour

// sweep removes what is kept of conversations that cannot be resumed.
func (s State) sweep() {
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || entry.IsDir() || entry.Name() == lockFile || time.Since(info.ModTime()) < keptFor {
			continue
		}
		path := filepath.Join(s.dir, entry.Name())
		var p place
		_ = readJSON(path, &p) // only a place has a transcript
		if _, err := os.Stat(p.Transcript); err != nil {
			_ = os.Remove(path) // it is tried again next time
		}
	}
}

func readJSON(path string, v any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}

func writeJSON(path string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(data))
}

func appendTo(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}
