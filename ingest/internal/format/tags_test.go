package format

import (
	"strings"
	"testing"
)

func TestInlineTags(t *testing.T) {
	for text, want := range map[string]string{
		"Pay by the first. #rent\n\n## Later\n#дом/ремонт, #rent and #2025-plans": "rent дом/ремонт 2025-plans",
		"# Heading\nIssue #42, C#, a.html#top, #1a2b3c and [see #x](#y)":          "",
		"`a #b`\n```c\n#include <x>\n```\n\n    #define N\n\t- item #nested":      "nested",
		"---\ntitle: x #comment\n---\n#cafe":                                      "cafe",
	} {
		tags, err := inlineTags(strings.NewReader(text))
		if got := strings.Join(tags, " "); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}
