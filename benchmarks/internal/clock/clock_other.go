//go:build !unix

package clock

import "time"

// processorTime is not offered, as Windows counts it in steps of 16 ms.
func processorTime() (time.Duration, bool) { return 0, false }
