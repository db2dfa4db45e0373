package setup

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// DefaultStore returns the folder of the user's own store. It fails if there is no home folder.
func DefaultStore() (string, error) {
	data, err := dataFolder()
	if err != nil {
		return "", err
	}
	return filepath.Join(data, "memstone", "store"), nil
}

// HookFolder returns the folder of the hooks' queues and log.
func HookFolder() (string, error) {
	data, err := dataFolder()
	if err != nil {
		return "", err
	}
	return filepath.Join(data, "memstone", "hooks"), nil
}

func dataFolder() (string, error) {
	if xdg := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(xdg) {
		return xdg, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(home, "Library", "Application Support"), nil
	case "windows":
		return cmp.Or(os.Getenv("LocalAppData"), filepath.Join(home, "AppData", "Local")), nil
	}
	return filepath.Join(home, ".local", "share"), nil
}

// ExpandHome expands a leading ~, which an editor's settings pass on as it is.
func ExpandHome(path string) string {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok || rest != "" && !os.IsPathSeparator(rest[0]) {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path
	}
	return home + rest
}

// ProjectRoot returns the top of the repository that a folder is in, or else the folder.
func ProjectRoot(dir string) (string, error) {
	if _, err := os.Stat(dir); err != nil {
		return "", err
	}
	if project, ok := FindProject(dir); ok {
		return project.Root, nil
	}
	return filepath.Abs(dir)
}

// OwnPath returns this program's absolute path, since a desktop editor does not have the
// shell's PATH. It prefers the name on the PATH, which may be a link that outlasts an upgrade.
func OwnPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if named, err := exec.LookPath("memstone"); err == nil && sameFile(self, named) {
		return named, nil
	}
	return self, nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
