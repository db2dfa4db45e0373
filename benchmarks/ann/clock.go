package ann

import (
	"runtime"
	"time"
)

// stopwatch starts timing work on the given number of threads, and returns what
// reads the seconds so far. One thread is timed by the processor time of the whole
// process, which is the same on an idle machine and far steadier on a busy one.
func stopwatch(threads int) func() float64 {
	if start, ok := processorTime(); ok && threads == 1 {
		return func() float64 {
			now, _ := processorTime()
			return (now - start).Seconds()
		}
	}
	start := time.Now()
	return func() float64 { return time.Since(start).Seconds() }
}

// buildStopwatch is for writes, which use every thread that Run allows.
func buildStopwatch() func() float64 { return stopwatch(runtime.GOMAXPROCS(0)) }
