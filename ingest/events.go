package ingest

import (
	"os"
	"runtime"
	"slices"

	"github.com/fsnotify/fsnotify"
)

// maxDescriptors is how many open files a watch may cost. The store needs the rest of what
// a process may have, which on macOS can be as few as 10,240.
const maxDescriptors = 2000

// folderEvents asks the system for the events of folders, as far as it can afford them.
type folderEvents struct {
	*fsnotify.Watcher
	// perFile says that a folder costs a descriptor for each file in it, as under kqueue.
	perFile bool
	room    int  // descriptors that are left in this pass
	partial bool // some folder of this pass sends no events
}

func newFolderEvents() (*folderEvents, error) {
	w, err := fsnotify.NewWatcher()
	kqueue := slices.Contains([]string{"darwin", "ios", "freebsd", "openbsd", "netbsd", "dragonfly"}, runtime.GOOS)
	return &folderEvents{Watcher: w, perFile: kqueue}, err
}

// startPass makes every folder earn its place again, since folders grow.
func (e *folderEvents) startPass() {
	e.room = maxDescriptors
	e.partial = false
}

func (e *folderEvents) follow(folder string) {
	if e.perFile {
		files, _ := os.ReadDir(folder) // the walk reports a folder that cannot be read
		if len(files) >= e.room {
			_ = e.Remove(folder) // it fails if the folder was not followed before either
			e.partial = true
			return
		}
		e.room -= 1 + len(files)
	}
	if err := e.Add(folder); err != nil { // as past the system's limit of watches
		e.partial = true
	}
}
