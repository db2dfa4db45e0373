package ann

import (
	"runtime"

	"github.com/memstone/memstone/benchmarks/internal/clock"
)

// stopwatch is for work on the given number of threads.
func stopwatch(threads int) func() float64 { return clock.Stopwatch(threads) }

// buildStopwatch is for writes, which use every thread that Run allows.
func buildStopwatch() func() float64 { return stopwatch(runtime.GOMAXPROCS(0)) }
