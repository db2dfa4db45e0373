package tokenizer_test

import (
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/memstone/memstone/internal/nn/hub"
	"github.com/memstone/memstone/internal/nn/tokenizer"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

var goldenPath = flag.String("golden", "testdata/golden.json.gz", "a file written by testdata/golden.py")

type golden struct {
	Texts []string
	Cases []struct {
		Model, Source string // one of them
		IDs           [][]int32
		Cut           []struct {
			Limit, Text  int
			Single, Pair []int32
			Types        []uint8
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readGolden() (g golden) {
	f := must(os.Open(*goldenPath))
	defer f.Close()
	return must(g, json.NewDecoder(must(gzip.NewReader(f))).Decode(&g))
}

func build(source []byte) (*tokenizer.Tokenizer, error) {
	block, err := tokenizer.Compile(source)
	if err != nil {
		return nil, err
	}
	return tokenizer.Load(block)
}

func download(t testing.TB, model string) []byte {
	if testing.Short() {
		t.Skip("reads a real model")
	}
	files, err := hub.Get(t.Context(), model, hub.Options{})
	testenv.Need(t, model, err)
	return must(os.ReadFile(files.Path(hub.TokenizerFile)))
}

func TestIDsEqualTheReference(t *testing.T) {
	g := readGolden()
	for _, c := range g.Cases {
		t.Run(cmp.Or(c.Model, "small"), func(t *testing.T) {
			source := []byte(c.Source)
			if c.Model != "" {
				source = download(t, c.Model)
			}
			tok, wrong := must(build(source)), 0
			for i, want := range c.IDs {
				if got := tok.Tokens(g.Texts[i]); !slices.Equal(got, want) || tok.Count(g.Texts[i]) != len(want) {
					if wrong++; wrong <= 8 {
						t.Errorf("%+.200q\n got %v\nwant %v", g.Texts[i], got, want)
					}
				}
			}
			t.Logf("%d of %d texts differ", wrong, len(c.IDs))
			for _, cut := range c.Cut {
				single, pair := tok.Encode(g.Texts[cut.Text], cut.Limit), tok.Join(c.IDs[cut.Text], c.IDs[cut.Text+1], cut.Limit)
				if !slices.Equal(single.IDs, cut.Single) || !slices.Equal(pair.IDs, cut.Pair) || !slices.Equal(pair.Types, cut.Types) {
					t.Fatalf("got %v and %v, want %+v", single, pair, cut)
				}
			}
		})
	}
}

// Anything quadratic would not finish these.
func TestHugeTexts(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector")
	}
	cases := readGolden().Cases
	for _, source := range [][]byte{[]byte(cases[0].Source), []byte(cases[3].Source), download(t, hub.DefaultEmbedder)} {
		tok := must(build(source))
		for _, unit := range []string{"a", "\u0301", "🇬", "👩\u200d", " ", "<r> ", " <l>", "<mask", "\xff", "東"} {
			text := "a" + strings.Repeat(unit, 200_000/len(unit))
			if n, cut := tok.Count(text), tok.Encode(text, 8); n == 0 || len(cut.IDs) != min(8, n+2) {
				t.Errorf("%+q: %d tokens, cut to %v", unit, n, cut.IDs)
			}
		}
	}
}

const minimal = `"model":{"type":"Unigram","unk_id":0,"vocab":[["<unk>",0],["a",-1.5]]}`

func TestUnusableFilesAreRefused(t *testing.T) {
	for source, want := range map[string]string{
		`"model":{"type":"BPE"}`:                                                                    "WordPiece and Unigram are",
		`"model":{"type":"WordPiece","vocab":{"a":0}}`:                                              "unknown token",
		`"model":{"type":"WordPiece","unk_token":"a","vocab":{"a":-1}}`:                             "negative id",
		`"model":{"type":"Unigram","unk_id":7,"vocab":[["a",0]]}`:                                   "unknown token",
		minimal + `,"pre_tokenizer":{"type":"ByteLevel"}`:                                           "ByteLevel",
		minimal + `,"normalizer":{"type":"Precompiled","precompiled_charsmap":"/////w=="}`:          "cut short",
		minimal + `,"normalizer":{"type":"Replace","pattern":{"String":"a"},"content":"aaaaaaaaa"}`: "not supported",
		minimal + `,"post_processor":{"type":"TemplateProcessing","single":[],"pair":[]}`:           "each text once",
	} {
		if _, err := build([]byte("{" + source + "}")); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func exercise(t *testing.T, source []byte, text string) {
	tok, err := build(source)
	if err != nil {
		return
	}
	ids, limit := tok.Tokens(text), tok.Markers(false)+3
	cut, whole := tok.Encode(text, limit), tok.Encode(text, limit+len(ids))
	if len(cut.IDs) != min(limit, len(whole.IDs)) || len(whole.IDs) != tok.Count(text)+tok.Markers(false) {
		t.Errorf("%v is cut to %v", whole, cut)
	}
	for _, id := range tok.Join(ids, ids, 100).IDs {
		if id < 0 || int(id) >= tok.Size() {
			t.Errorf("id %d of %d", id, tok.Size())
		}
	}
}

func FuzzTokenizer(f *testing.F) {
	g := readGolden()
	for _, c := range g.Cases {
		if c.Source != "" {
			f.Add([]byte(c.Source), strings.Join(g.Texts[5:30], ""))
		}
	}
	f.Fuzz(exercise)
}

func FuzzCharsmap(f *testing.F) {
	// One rule, from "\x01" to "a".
	units, _ := binary.Append(nil, binary.LittleEndian, []uint32{16, 0, 2<<10 | 1<<8 | 1, 0, 1 << 31})
	f.Add(append(units, "a\x00"...), "\x01 é")
	f.Fuzz(func(t *testing.T, charsmap []byte, text string) {
		const source = `{%s,"normalizer":{"type":"Precompiled","precompiled_charsmap":"%s"}}`
		exercise(t, fmt.Appendf(nil, source, minimal, base64.StdEncoding.EncodeToString(charsmap)), text)
	})
}

func BenchmarkCount(b *testing.B) {
	texts := readGolden().Texts
	for _, model := range []string{hub.DefaultEmbedder, "sentence-transformers/all-MiniLM-L6-v2"} {
		tok := must(build(download(b, model)))
		for language, text := range map[string]string{"en": texts[2], "ru": texts[3]} {
			b.Run(model+"/"+language, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					tok.Count(text)
				}
			})
		}
	}
}
