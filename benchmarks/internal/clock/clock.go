// Package clock times the work of a benchmark.
package clock

import "time"

// Stopwatch starts timing work on the given number of threads, and returns what
// reads the seconds so far. One thread is timed by the processor time of the whole
// process, which is the same on an idle machine and far steadier on a busy one.
func Stopwatch(threads int) func() float64 {
	if start, ok := processorTime(); ok && threads == 1 {
		return func() float64 {
			now, _ := processorTime()
			return (now - start).Seconds()
		}
	}
	start := time.Now()
	return func() float64 { return time.Since(start).Seconds() }
}
