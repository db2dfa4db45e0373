//go:build !linux

package flat

func preferHugePages([]byte) {}
