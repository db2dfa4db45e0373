// Package machine names the computer that a benchmark ran on.
//
// Deprecated: It serves memstone itself, and is kept only for programs that already
// import it. Run `memstone bench` instead.
package machine

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
)

// String returns the processor, where the system tells it, with the cores, system and Go version.
func String() string {
	text := fmt.Sprintf("%d cores, %s/%s, %s", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	info, _ := os.ReadFile("/proc/cpuinfo")
	if m := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); m != nil {
		return string(m[1]) + ", " + text
	}
	return text
}
