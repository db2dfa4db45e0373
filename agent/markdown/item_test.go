package markdown

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzItem(f *testing.F) {
	const id = "01JC4Q9Z8M2X7V5T3R1N0B6K4D"
	for _, seed := range []string{
		"plain", "- a\n\n# b\n---\n\tc", "x <!-- " + id + " -->\n<!-- open", `C:\dir\\ \< ]\( ![a](b) \`, "-", "1. first", "a\r\nb",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parse(text)
		if strings.TrimSpace(text) == "" || !utf8.ValidString(text) {
			return
		}
		written := item{id: id, text: text}.String()
		items := parse(advice + written + written)
		if len(items) != 2 || items[1].id != id || digest(unescape(items[0].text)) != digest(text) {
			t.Errorf("%q was written as %q and read as %+v", text, written, items)
		}
	})
}
