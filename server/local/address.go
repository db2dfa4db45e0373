package local

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/memstone/memstone/internal/fileowner"
	"github.com/memstone/memstone/internal/rpc"
)

const (
	addressFile = "owner"
	tempPrefix  = "memstone-owner-"
	// The shortest limit on a socket's path among the systems is 104 bytes.
	maxSocketPath = 100
)

// address is how an owner is reached. It is kept in the store's folder, where only
// the user can read it, and is stale unless its socket answers. Its fields keep their
// meaning in every version, so that a mismatch can be explained.
type address struct {
	Protocol int    `json:"protocol"`
	PID      int    `json:"pid"`
	Socket   string `json:"socket"` // a name in the folder, or an absolute path elsewhere
	Dir      string `json:"dir"`
	// Token is asked of every request, for systems where a socket has no owner.
	Token string `json:"token"`
}

func readAddress(dir string) (a address, err error) {
	data, err := os.ReadFile(filepath.Join(dir, addressFile))
	if err != nil {
		return a, err
	}
	if err := json.Unmarshal(data, &a); err != nil {
		return a, err
	}
	if !filepath.IsAbs(a.Socket) {
		resolved, err := filepath.EvalSymlinks(dir)
		a.Socket = filepath.Join(resolved, filepath.Base(a.Socket))
		return a, err
	}
	// A copied store must not lead to the owner of the original.
	here, _ := os.Stat(dir)
	if there, err := os.Stat(a.Dir); err != nil || here == nil || !os.SameFile(here, there) {
		return a, errors.New("the address is another folder's")
	}
	return a, nil
}

// listen opens a socket and publishes it. The caller holds the store's lock.
func listen(dir string) (l net.Listener, a address, err error) {
	if stale, err := readAddress(dir); err == nil {
		removeSocket(stale.Socket)
	}
	a = address{Protocol: rpc.Protocol, PID: os.Getpid(), Socket: "owner-" + rand.Text()[:6] + ".sock", Dir: dir, Token: rand.Text()}
	if l, err = listenAt(filepath.Join(dir, a.Socket)); err != nil {
		// The path is too long, or the file system has no sockets.
		for _, parent := range []string{os.TempDir(), "/tmp"} {
			if l, a.Socket, err = listenUnder(parent); err == nil {
				break
			}
		}
	}
	if err != nil {
		return nil, a, err
	}
	if err := publish(dir, a); err != nil {
		_ = l.Close()
		removeSocket(l.Addr().String())
		return nil, a, err
	}
	fileowner.Inherit(filepath.Join(dir, addressFile))
	return l, a, nil
}

// publish writes the address in place. Others poll the file, and Windows lets nobody
// rename over or remove a file that is open. A reader that finds half an address takes
// it for none, and looks again.
func publish(dir string, a address) error {
	data, _ := json.Marshal(a) // strings and integers always encode
	path := filepath.Join(dir, addressFile)
	_ = os.Remove(path) // the last one may be another user's, or have a looser mode
	// A virus scanner may keep the file to itself for a moment.
	write := func() (struct{}, error) {
		err := os.WriteFile(path, data, 0o600)
		if runtime.GOOS != "windows" {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	_, err := backoff.Retry(context.Background(), write,
		backoff.WithBackOff(backoff.NewConstantBackOff(pollEvery)), backoff.WithMaxElapsedTime(2*time.Second))
	return err
}

func listenUnder(parent string) (l net.Listener, path string, err error) {
	private, err := os.MkdirTemp(parent, tempPrefix)
	if err != nil {
		return nil, "", err
	}
	if path, err = filepath.Abs(filepath.Join(private, "owner.sock")); err == nil {
		l, err = listenAt(path)
	}
	if err != nil {
		_ = os.Remove(private)
	}
	return l, path, err
}

func listenAt(path string) (net.Listener, error) {
	if len(path) > maxSocketPath {
		return nil, fmt.Errorf("%s is too long for a socket", path)
	}
	l, err := net.Listen("unix", path)
	if err == nil {
		_ = os.Chmod(path, 0o600) // the folder above is private already
		fileowner.Inherit(path)
	}
	return l, err
}

// removeSocket tidies up, and removes nothing that listen did not make.
func removeSocket(path string) {
	if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSocket != 0 {
		_ = os.Remove(path)
	}
	if dir := filepath.Dir(path); strings.HasPrefix(filepath.Base(dir), tempPrefix) {
		_ = os.Remove(dir) // only if it is empty
	}
}
