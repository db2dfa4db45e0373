package hook

import (
	"os"
	"os/exec"
)

// Detach starts this program again with other arguments, and does not wait for it. The new
// process holds none of this one's streams, for whose end an editor waits, and it outlives
// the editor.
func Detach(args ...string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(program, args...)
	cmd.SysProcAttr = detached()
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
