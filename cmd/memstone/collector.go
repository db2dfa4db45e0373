package main

import (
	"os"
	"runtime/debug"
)

// collectSooner keeps the heap from doubling between collections, unless GOGC is set, and
// returns what undoes that. It is for a command whose heap is mostly indexes and cached
// blocks, which cost the collector little.
func collectSooner() (undo func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	const percent = 40
	before := debug.SetGCPercent(percent)
	return func() { debug.SetGCPercent(before) }
}
