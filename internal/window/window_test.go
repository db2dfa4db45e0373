package window

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

func checkSplit(t *testing.T, text string, window int) {
	t.Helper()
	pieces := Split(text, window, Estimate)
	if len(pieces) == 0 {
		t.Fatal("no pieces")
	}
	for _, p := range pieces {
		if Estimate(p) > window || !utf8.ValidString(p) {
			t.Fatalf("piece %q is invalid or over %d tokens", p, window)
		}
	}
	if squeeze(strings.Join(pieces, "")) != squeeze(text) {
		t.Fatalf("the pieces do not add up to the text: %q", pieces)
	}
}

func TestShortTextIsOnePiece(t *testing.T) {
	text := "I moved to Tbilisi. It is warm there."
	if got := Split(text, 510, Estimate); len(got) != 1 || got[0] != text {
		t.Fatalf("got %q", got)
	}
}

func TestNothingIsLost(t *testing.T) {
	var lines strings.Builder
	for i := range 300 {
		fmt.Fprintf(&lines, "Line %d of the inventory lists a crate.\n", i)
	}
	for _, text := range []string{
		lines.String() + "otter-lantern",
		strings.Repeat("Вчера мы ездили на дачу. ", 30),
		strings.Repeat("来週の会議は京都で開きます", 500),
		strings.Repeat("x", 100_000),
		strings.Repeat("word ", 5000),
		strings.Repeat(" ", 20_000),
	} {
		for _, window := range []int{1, 7, 126, 510} {
			checkSplit(t, text, window)
		}
	}
}

func TestWorkIsLinear(t *testing.T) {
	for _, unit := range []string{"x", "word ", "A short one. ", "語"} {
		text, counted := strings.Repeat(unit, 100_000), 0
		Split(text, 510, func(s string) int { counted += len(s); return Estimate(s) })
		if counted > 8*len(text) {
			t.Errorf("%q: counted %d bytes of %d", unit, counted, len(text))
		}
	}
}

func TestEstimate(t *testing.T) {
	for text, want := range map[string][2]int{
		"": {0, 0},
		"The quick brown fox jumps over the lazy dog.":   {9, 14},
		"Вчера мы ездили на дачу и собирали там яблоки.": {10, 18},
		"来週の会議は京都で開きます":                                  {7, 14},
		"if err != nil { return fmt.Errorf(\"x\") }":     {12, 22},
	} {
		if got := Estimate(text); got < want[0] || got > want[1] {
			t.Errorf("Estimate(%q) = %d, want within %v", text, got, want)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("One. Two!\nТри 語語 a\u00a0b", uint8(2))
	f.Fuzz(func(t *testing.T, text string, window uint8) {
		if utf8.ValidString(text) {
			checkSplit(t, text, int(window)+1)
		}
	})
}
