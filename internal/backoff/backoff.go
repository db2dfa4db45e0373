// Package backoff decides how long to wait before repeating an HTTP request.
package backoff

import (
	"context"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

// MaxWait is the longest wait that a server may ask for. Past it, reporting the
// refusal serves the caller better than appearing to hang.
const MaxWait = time.Minute

var rateLimitReset = regexp.MustCompile(`\bt=(\d+)`)

// Delay returns the wait after the given number of earlier retries: what the
// server asked for in header, if anything, and otherwise first, doubling up to
// eight seconds, less up to a quarter of jitter.
func Delay(first time.Duration, retries int, header http.Header) time.Duration {
	if d, ok := parse(header.Get("Retry-After-Ms"), time.Millisecond); ok {
		return d
	}
	if d, ok := parse(header.Get("Retry-After"), time.Second); ok {
		return d
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(at))
	}
	if limit := rateLimitReset.FindStringSubmatch(header.Get("RateLimit")); limit != nil {
		if d, ok := parse(limit[1], time.Second); ok {
			return d
		}
	}
	d := min(first<<min(retries, 16), 8*time.Second)
	return d - rand.N(d/4+1)
}

func parse(text string, unit time.Duration) (time.Duration, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return time.Duration(min(n*float64(unit), float64(24*time.Hour))), err == nil && n >= 0
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
