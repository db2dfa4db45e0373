//go:build unix

package mapping

import "golang.org/x/sys/unix"

// Private maps the first size bytes of an open file, which may then be closed.
func Private(file uintptr, size int) ([]byte, error) {
	return unix.Mmap(int(file), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE)
}

// Release unmaps what Private returned.
func Release(m []byte) error { return unix.Munmap(m) }
