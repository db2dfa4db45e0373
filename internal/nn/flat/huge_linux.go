package flat

import "golang.org/x/sys/unix"

// preferHugePages is only advice, which a system without them refuses.
func preferHugePages(block []byte) { _ = unix.Madvise(block, unix.MADV_HUGEPAGE) }
