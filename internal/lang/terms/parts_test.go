package terms

import (
	"slices"
	"testing"
)

func TestParts(t *testing.T) {
	for text, want := range map[string]string{
		"call refreshAccessToken()":   "refresh access token",
		"HTTPServer.parseURL":         "http server parse url",
		"ПолучитьОстатки":             "получить остатки",
		"An iPhone, two URLs and OK.": "",
		"plain Words in_snake CAPS":   "",
	} {
		if got := Parts(text); !slices.Equal(got, Analyze(want)) {
			t.Errorf("%q: got %q, want the terms of %q", text, got, want)
		}
	}
}
