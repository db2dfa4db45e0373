// Package redact takes credentials and <private> spans out of text that nobody chose to
// store: captured turns, extracted facts, and what a model writes.
//
// Providers' keys are found by the rules of gitleaks. Those are made for source code, so
// rules of our own add the ways in which people give a password in talk.
package redact

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Mark stands where a credential was.
const Mark = "[redacted]"

// Secret is a credential's place in a text.
type Secret struct {
	Start, End int
	// Rule names what it seems to be, such as github-pat or password.
	Rule string
}

// Find returns the credentials in a text, in order. None overlaps another.
func Find(text string) []Secret {
	lower := lowerASCII(text)
	found := slices.Concat(findByGitleaks(text, lower), findInTalk(text))
	slices.SortStableFunc(found, func(a, b Secret) int { return cmp.Compare(a.Start, b.Start) })
	var merged []Secret
	for _, s := range found {
		if last := len(merged) - 1; last >= 0 && s.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, s.End)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// Secrets replaces each credential with Mark, and counts them.
func Secrets(text string) (string, int) {
	secrets := Find(text)
	if len(secrets) == 0 {
		return text, 0
	}
	var b strings.Builder
	done := 0
	for _, s := range secrets {
		b.WriteString(text[done:s.Start])
		b.WriteString(Mark)
		done = s.End
	}
	b.WriteString(text[done:])
	return b.String(), len(secrets)
}

// Clean is Secrets for a text without its private spans.
func Clean(text string) (string, int) { return Secrets(WithoutPrivate(text)) }

var privateTag = regexp.MustCompile(`(?i)</?private\s*>`)

// WithoutPrivate leaves out each <private> element. They may nest, and one that is never
// closed runs to the end.
func WithoutPrivate(text string) string {
	tags := privateTag.FindAllStringIndex(text, -1)
	if tags == nil {
		return text
	}
	var b strings.Builder
	depth, done := 0, 0
	for _, tag := range tags {
		if depth == 0 {
			b.WriteString(text[done:tag[0]])
		}
		if text[tag[0]+1] == '/' {
			depth = max(depth-1, 0)
		} else {
			depth++
		}
		done = tag[1]
	}
	if depth == 0 {
		b.WriteString(text[done:])
	}
	return b.String()
}

// Notice says that n credentials were redacted.
func Notice(n int) string {
	if n == 1 {
		return "1 credential was replaced by " + Mark
	}
	return fmt.Sprintf("%d credentials were replaced by %s", n, Mark)
}

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}
