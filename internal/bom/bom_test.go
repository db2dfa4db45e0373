package bom

import (
	"io"
	"strings"
	"testing"
)

func TestOnlyTextWithAMarkChanges(t *testing.T) {
	for text, want := range map[string]string{
		"":                   "",
		"a":                  "a",
		"\ufeffa":            "a",
		"\xff\xfea\x00b\x00": "ab",
		"caf\xe9":            "caf\xe9",
		"\ufeffcaf\xe9":      "caf\xe9",
	} {
		streamed, err := io.ReadAll(Reader(strings.NewReader(text)))
		if got := Strip(text); got != want || string(streamed) != want || err != nil {
			t.Errorf("%q gives %q and %q (%v), want %q", text, got, streamed, err, want)
		}
	}
}
