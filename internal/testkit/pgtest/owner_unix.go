//go:build unix

package pgtest

import (
	"os"
	"os/exec"
	"path/filepath"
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

// watch removes the server if this process dies first, as by a panic or a timeout:
// a shell waits for its input to close.
func (s *Server) watch() (stop func(), err error) {
	cmd := exec.Command("sh", "-c", `trap '' INT TERM HUP; read -r _; "$0" stop -D "$1/data" -m immediate; rm -rf "$1"`, filepath.Join(s.bin, "pg_ctl"), s.dir)
	cmd.Dir = "/"
	s.owner.runs(cmd)
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	return func() { _, _ = input.Close(), cmd.Wait() }, nil
}
