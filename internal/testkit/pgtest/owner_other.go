//go:build !unix

package pgtest

import "os/exec"

// owner is the current user; pg_ctl drops an administrator's rights by itself.
type owner struct{}

func claim(string) (owner, error) { return owner{}, nil }

func (owner) runs(*exec.Cmd) {}

func (*Server) watch() (stop func(), err error) { return nil, nil }
