//go:build unix

package pgtest

import (
	"os"
	"os/exec"
	"syscall"
)

const nobody = 65534

// owner is who runs a server; PostgreSQL refuses to run as root.
type owner struct{ credential *syscall.Credential }

// claim chooses a server's owner and gives it dir.
func claim(dir string) (owner, error) {
	if os.Geteuid() != 0 {
		return owner{}, nil
	}
	return owner{&syscall.Credential{Uid: nobody, Gid: nobody}}, os.Chown(dir, nobody, nobody)
}

func (o owner) runs(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Credential: o.credential} }
