package snippet

import (
	"strings"
	"testing"
)

func brackets(word string) string { return "[" + word + "]" }

func TestExcerptShowsTheBestMatch(t *testing.T) {
	filler := strings.Repeat("Nothing of note happened that day. ", 8)
	for _, c := range []struct{ query, text, want string }{
		{"where is the key?", "The keys are here.", "The [keys] are here."},
		{"spare key", "A key. " + filler + "So: the spare keys (two) hang inside. " + filler, "… So: the [spare] [keys] (two) hang inside. Nothing of note happened …"},
		{"otter", filler, "Nothing of note happened that day. Nothing of note happened that …"},
		{"ключи", filler + "Ключ у соседки.", "… [Ключ] у соседки."},
		{"access token", "Call refreshAccessToken().", "Call [refreshAccessToken]()."},
	} {
		words, cut := Excerpt(NewQuery(c.query).Words(c.text), 64)
		got := strings.Join(Wrap(words, 200, brackets), "\n")
		if got != c.want || cut != strings.Contains(c.want, Ellipsis) {
			t.Errorf("%q: got %q, cut %v; want %q", c.query, got, cut, c.want)
		}
	}
}

func TestTextWithNoSpacesIsCutToo(t *testing.T) {
	words, cut := Excerpt(NewQuery("大阪").Words(strings.Repeat("あ", 5000)+"大阪"), 200)
	if got := strings.Join(Wrap(words, 80, nil), ""); !cut || len([]rune(got)) > 210 || !strings.Contains(got, "大阪") {
		t.Errorf("got %q", got)
	}
}

func TestWrapCountsColumns(t *testing.T) {
	bold := func(word string) string { return "\x1b[1m" + word + "\x1b[0m" }
	got := Wrap(NewQuery("один").Words("один два 大阪 市 /a/very/long/path end"), 8, bold)
	want := []string{bold("один") + " два", "大阪 市", "/a/very/long/path", "end"}
	if strings.Join(got, "|") != strings.Join(want, "|") {
		t.Errorf("got %q, want %q", got, want)
	}
}
