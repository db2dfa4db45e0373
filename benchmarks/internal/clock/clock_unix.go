//go:build unix

package clock

import (
	"syscall"
	"time"
)

// processorTime returns how much of it the process has used.
func processorTime() (time.Duration, bool) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err == nil
}
