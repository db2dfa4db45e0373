package guard

import (
	"errors"
	"os"
	"runtime"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// ErrMoved trips the latch when a pinned path no longer leads to its file.
var ErrMoved = errors.New("the folder was moved, replaced or removed")

// pin is a path with the file that it has to lead to.
type pin struct {
	path string
	file os.FileInfo
}

// newPin returns a pin that always holds where there is nothing to watch: on a
// simulated disk, and on Windows, which moves and removes no file that is open.
func (g *FS) newPin(path string) pin {
	if !Real(g.FS) || runtime.GOOS == "windows" {
		return pin{}
	}
	info, err := os.Stat(path)
	if err != nil {
		return pin{}
	}
	return pin{path, info}
}

func (p pin) holds() bool {
	if p.file == nil {
		return true
	}
	now, err := os.Stat(p.path)
	return err == nil && os.SameFile(p.file, now)
}

// Pin makes Verify watch a path. The caller should keep its file open, since the
// system may give a closed file's identity to a new one.
func (g *FS) Pin(path string) {
	p := g.newPin(path)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pins = append(g.pins, p)
}

// pinLog watches a new log in place of the last, which Pebble may now remove.
func (g *FS) pinLog(path string) {
	p := g.newPin(path)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.log = p
}

// Verify trips the latch unless the pinned paths and the current log's still lead to their files.
func (g *FS) Verify() {
	if g.Err() == nil && !g.pinsHold() {
		g.Trip(ErrMoved)
	}
}

func (g *FS) pinsHold() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, p := range g.pins {
		if !p.holds() {
			return false
		}
	}
	return g.log.holds()
}

// Real reports whether disk is the system's own, and not a simulation.
func Real(disk vfs.FS) bool { return vfs.Root(disk) == vfs.Default }
