//go:build unix

package fileowner

import (
	"os"
	"syscall"
)

// Copy gives path to the owner of model. It does not follow a link at path.
func Copy(model, path string) {
	if os.Geteuid() != 0 {
		return
	}
	info, err := os.Stat(model)
	if err != nil {
		return
	}
	owner, ok := info.Sys().(*syscall.Stat_t)
	if !ok || owner.Uid == 0 {
		return
	}
	_ = os.Lchown(path, int(owner.Uid), int(owner.Gid)) // some file systems have no owners
}
