package chunk

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/internal/record"
)

// tokens is a word per four letters, as in a subword tokenizer.
func tokens(text string) (n int) {
	for word := range strings.FieldsSeq(text) {
		n += (utf8.RuneCountInString(word) + 3) / 4
	}
	return n
}

func cut(t testing.TB, window int, blocks ...doc.Block) (chunks []doc.Block, calls int) {
	t.Helper()
	c := Chunker{Window: window, Target: 256, Emit: func(b doc.Block) error { chunks = append(chunks, b); return nil }}
	c.Count = func(texts []string) (counts []int, _ error) {
		calls++
		for _, text := range texts {
			counts = append(counts, tokens(text))
		}
		return counts, nil
	}
	w := doc.Writer{Emit: c.Add}
	for _, b := range blocks {
		if b.Shape == doc.Heading {
			w.Enter(1+len(b.Text)%3, b.Text)
		}
		if err := w.Add(b); err != nil {
			t.Fatal(err)
		}
	}
	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
	return chunks, calls
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func checkWhole(t testing.TB, window int, blocks []doc.Block) {
	t.Helper()
	var want, got strings.Builder
	for _, b := range blocks {
		want.WriteString(squeeze(doc.Clean(b.Text)))
	}
	chunks, _ := cut(t, window, blocks...)
	for _, c := range chunks {
		got.WriteString(squeeze(c.Text))
		if n := tokens(trailOf(c)) + tokens(c.Text); n > window || strings.TrimSpace(c.Text) == "" || !utf8.ValidString(c.Text) {
			t.Fatalf("a chunk of %d tokens for a window of %d: %q under %q", n, window, c.Text, c.Place.Headings)
		}
	}
	if got.String() != want.String() {
		t.Fatalf("the chunks hold\n%q\nof\n%q", got.String(), want.String())
	}
}

func prose(rng *rand.Rand, sentences int) string {
	var text strings.Builder
	for range sentences {
		text.WriteString("The")
		for range 4 + rng.IntN(12) {
			fmt.Fprintf(&text, " w%d", rng.IntN(900))
		}
		text.WriteString(". ")
	}
	return text.String()
}

func TestChunksFitAndLoseNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var blocks []doc.Block
		for range rng.IntN(20) {
			text := []string{
				prose(rng, rng.IntN(40)), strings.Repeat("щ", rng.IntN(900)), strings.Repeat("来週の会議。", rng.IntN(99)),
				strings.Repeat("  x := 1\n\n", rng.IntN(99)), "a" + strings.Repeat(" ", rng.IntN(9000)) + "b", prose(rng, 1),
			}[rng.IntN(6)]
			blocks = append(blocks, doc.Block{Text: text, Shape: doc.Shape(rng.IntN(3))})
		}
		checkWhole(t, 16+rng.IntN(300), blocks)
	}
}

func FuzzChunks(f *testing.F) {
	f.Add("Title", "One. Two\n- three https://a.b/c?d 四。五", uint8(0))
	f.Fuzz(func(t *testing.T, heading, text string, window uint8) {
		checkWhole(t, 8+int(window), []doc.Block{{Text: heading, Shape: doc.Heading}, {Text: text}, {Text: text, Shape: doc.Code}})
	})
}

func TestCutsFallBetweenSentencesAndKnowTheirLines(t *testing.T) {
	var lines []string
	for i := range 60 {
		lines = append(lines, fmt.Sprintf("Line %d starts a sentence that", 10+2*i), fmt.Sprintf("ends on line %d.", 11+2*i))
	}
	chunks, _ := cut(t, 64, doc.Block{Text: strings.Join(lines, "\n"), Place: record.Place{FirstLine: 10}})
	for _, c := range chunks {
		if !strings.HasPrefix(c.Text, fmt.Sprintf("Line %d ", c.Place.FirstLine)) || !strings.HasSuffix(c.Text, fmt.Sprintf("line %d.", c.Place.LastLine)) {
			t.Errorf("lines %d to %d hold %q", c.Place.FirstLine, c.Place.LastLine, c.Text)
		}
	}
}

func TestAnEditAtTheTopLeavesLaterChunksAlone(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var blocks []doc.Block
	for range 1000 {
		blocks = append(blocks, doc.Block{Text: prose(rng, 2)})
	}
	before, calls := cut(t, 512, blocks...)
	after, _ := cut(t, 512, slices.Insert(blocks, 1, doc.Block{Text: prose(rng, 7)})...)
	fresh := slices.DeleteFunc(after, func(a doc.Block) bool {
		return slices.ContainsFunc(before, func(b doc.Block) bool { return a.Text == b.Text })
	})
	if len(fresh) > 5 || calls > 5 {
		t.Errorf("%d of %d chunks changed, and counting took %d calls", len(fresh), len(before), calls)
	}
}

func TestALongRowIsSummedOnce(t *testing.T) {
	amount := record.Field{Key: "Amount", Type: record.NumberField, Number: 5}
	row := doc.Block{Text: prose(rand.New(rand.NewPCG(5, 6)), 200), Shape: doc.Row, Meta: []record.Field{amount}}
	short := doc.Block{Text: row.Text[:WholeBytes], Shape: doc.Row}
	chunks, _ := cut(t, 128, row, short, short)
	carrying := slices.DeleteFunc(slices.Clone(chunks), func(c doc.Block) bool { return len(c.Meta) == 0 })
	if len(chunks) < 10 || len(carrying) != 1 || chunks[len(chunks)-1].Text != strings.TrimSpace(short.Text) {
		t.Errorf("%d chunks, %d with the amount, the last %q", len(chunks), len(carrying), chunks[len(chunks)-1].Text)
	}
}

func TestCodeIsCutBetweenMembers(t *testing.T) {
	method := "    def f(self):\n        a = one two three four\n\n        b = five six seven eight\n        return a"
	var chunks []string
	c := Chunker{Window: 100, Target: 40, Emit: func(b doc.Block) error {
		chunks = append(chunks, b.Text)
		return nil
	}}
	c.Count = func(texts []string) (counts []int, _ error) {
		for _, text := range texts {
			counts = append(counts, len(strings.Fields(text)))
		}
		return counts, nil
	}
	if err := c.Add(doc.Block{Text: "class A:\n" + strings.Repeat(method+"\n\n", 6) + method, Shape: doc.Code}); err != nil || c.Close() != nil {
		t.Fatal(err)
	}
	for _, chunk := range chunks {
		if len(chunks) < 3 || !strings.HasSuffix(chunk, "return a") {
			t.Errorf("of %d chunks, one is %q", len(chunks), chunk)
		}
	}
}
