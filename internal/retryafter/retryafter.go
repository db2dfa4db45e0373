// Package retryafter reads how long an HTTP server asks its caller to wait, and
// passes that on to backoff.Retry.
package retryafter

import (
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

var rateLimitReset = regexp.MustCompile(`\bt=(\d+)`)

// Parse returns the wait that a reply asks for, in OpenAI's Retry-After-Ms, the
// standard Retry-After or Hugging Face's RateLimit.
func Parse(header http.Header) (wait time.Duration, asked bool) {
	if wait, ok := number(header.Get("Retry-After-Ms"), time.Millisecond); ok {
		return wait, true
	}
	if wait, ok := number(header.Get("Retry-After"), time.Second); ok {
		return wait, true
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(at)), true
	}
	if limit := rateLimitReset.FindStringSubmatch(header.Get("RateLimit")); limit != nil {
		return number(limit[1], time.Second)
	}
	return 0, false
}

func number(text string, unit time.Duration) (time.Duration, bool) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || !(n >= 0) {
		return 0, false
	}
	return time.Duration(min(n*float64(unit), float64(24*time.Hour))), true
}

// Error returns an error that reads as cause, and that backoff.Retry tries again
// after exactly the given wait.
func Error(cause error, wait time.Duration) error { return delayed{cause, wait} }

type delayed struct {
	cause error
	wait  time.Duration
}

func (d delayed) Error() string { return d.cause.Error() }

func (d delayed) Unwrap() []error {
	return []error{d.cause, &backoff.RetryAfterError{Duration: d.wait}}
}
