package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/internal/record"
)

// reading is all that came of a file.
type reading struct {
	*doc.Writer
	blocks []doc.Block
	err    error
}

func readWith(name, content string, style cell.Style) *reading {
	r := &reading{}
	r.Writer = &doc.Writer{Style: style, Now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), Emit: func(b doc.Block) error {
		r.blocks = append(r.blocks, b)
		return nil
	}}
	in, err := Open(context.Background(), File{Name: name, Data: strings.NewReader(content), Size: int64(len(content))}, Options{MaxUnpacked: 8 << 20})
	if r.err = err; err == nil {
		r.err = in.Read(r.Writer)
	}
	return r
}

func read(t *testing.T, name, content string) *reading {
	t.Helper()
	r := readWith(name, content, cell.Style{})
	if r.err != nil {
		t.Fatalf("%s: %v", name, r.err)
	}
	return r
}

// outline writes a block a line: its trail, date, speaker, text and numbers.
func (r *reading) outline() string {
	var out strings.Builder
	for _, b := range r.blocks {
		if len(b.Place.Headings) > 0 {
			fmt.Fprintf(&out, "[%s] ", strings.Join(b.Place.Headings, " > "))
		}
		if !b.At.IsZero() {
			fmt.Fprintf(&out, "@%s ", cell.FormatTime(b.At))
		}
		if b.Speaker != "" {
			fmt.Fprintf(&out, "%s/%s> ", b.Session, b.Speaker)
		}
		out.WriteString(strings.ReplaceAll(b.Text, "\n", "⏎"))
		for _, f := range b.Meta {
			if f.Type == record.NumberField {
				fmt.Fprintf(&out, " {%s=%v}", f.Key, f.Number)
			}
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// sample is a file with its outline, and with words of its one warning, if any.
type sample struct{ name, content, want, warning string }

func check(t *testing.T, samples map[string]sample) {
	t.Helper()
	for name, s := range samples {
		t.Run(name, func(t *testing.T) {
			r := read(t, s.name, s.content)
			want := strings.ReplaceAll(strings.TrimSpace(s.want), "\n\t\t\t", "\n")
			if got := strings.TrimSpace(r.outline()); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
			if said := strings.Join(r.Warnings, "\n"); !strings.Contains(said, s.warning) || len(r.Warnings) != min(len(s.warning), 1) {
				t.Errorf("the warnings are %q, want %q", r.Warnings, s.warning)
			}
		})
	}
}

func gzipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(content))
	w.Close()
	return out.String()
}

func zstded(content string) string {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	defer w.Close()
	return string(w.EncodeAll([]byte(content), nil))
}

var cleanFiles = map[string]string{
	"a.txt":   "Первая строка\nи вторая.\n\nЕщё абзац.\n",
	"a.md":    "---\ntitle: Поездка\n---\nПлан\n====\n\nКупить билеты.\n\n```\nкод\n```\n",
	"a.csv":   "Дата,Место,Сумма\n2024-03-05,\"Кафе\nу моря\",-12.5\n2024-03-17,Такси,7\n",
	"a.jsonl": "{\"место\":\"Кафе у моря\",\"сумма\":1}\n{\"место\":\"Такси\",\"сумма\":2}\n",
	"a.html":  "<html><body><h1>Поездка</h1>\n<p>Купить\nбилеты.</p><pre>а\nб</pre></body></html>\n",
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	in := func(e encoding.Encoding) func(string) string {
		return func(s string) string { s, _ = e.NewEncoder().String(s); return s }
	}
	for how, save := range map[string]func(string) string{
		"CRLF": strings.NewReplacer("\n", "\r\n").Replace, "CR": strings.NewReplacer("\n", "\r").Replace,
		"no last line end": strings.TrimSpace, "blank lines after": func(s string) string { return s + "\n \n" },
		"NFD": strings.NewReplacer("ё", "е\u0308").Replace, "no-break spaces": strings.NewReplacer(" ", "\u00a0").Replace,
		"BOM": in(unicode.UTF8BOM), "UTF-16LE": in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"bare UTF-16BE": in(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)),
		"windows-1251":  in(charmap.Windows1251), "KOI8-R": in(charmap.KOI8R), "gzip": gzipped, "zstd": zstded,
	} {
		for name, content := range cleanFiles {
			saved := name + map[string]string{"gzip": ".gz", "zstd": ".zst"}[how]
			if got, want := read(t, saved, save(content)), read(t, name, content); !reflect.DeepEqual(got.blocks, want.blocks) || got.Warnings != nil {
				t.Errorf("%s with %s gives\n%s%q\nwant\n%s", name, how, got.outline(), got.Warnings, want.outline())
			}
		}
	}
}

func TestContentTellsTheFormatWithoutAName(t *testing.T) {
	for name, content := range cleanFiles {
		if got, want := read(t, "", content).outline(), read(t, name, content).outline(); got != want {
			t.Errorf("%s without its name gives\n%s", name, got)
		}
	}
	check(t, map[string]sample{"commas in prose": {"", "Well, hello\nYes, you\n", "Well, hello⏎Yes, you", ""}})
}

func TestBadFilesNameTheirCause(t *testing.T) {
	long, bomb := fmt.Sprintf("%x", noise(40_000)), strings.Repeat("a b\n", 3<<20)
	half := func(s string) string { return s[:len(s)/2] }
	for _, c := range [][3]string{
		{"a.txt.gz", half(gzipped(long)), "truncated"}, {"a.txt.zst", half(zstded(long)), "truncated"},
		{"a.txt.gz", gzipped(bomb), "limit of 8 MiB"}, {"a.txt.zst", zstded(bomb), "limit of 8 MiB"},
		{"a.gz", gzipped(gzipped(gzipped("a"))), "limit of 2 layers"},
		{"a.docx", word(bomb, nil), "limit of 8 MiB"}, {"a.docx", half(word("<w:p/>", nil)), "truncated"}, {"a.docx", "", "truncated"},
		{"a.docx", word("<w:p>", nil), "damaged"}, {"a.docx", officeMagic + "....", "password"},
		{"a.docx", word(strings.Repeat("<w:p>", 600), nil), "limit of 500 levels"},
		{"a.json", strings.Repeat("[", 100_000), "limit of 500 levels"},
		{"a.jsonl", strings.Repeat(`{"a":`, 600) + "1" + strings.Repeat("}", 600), "limit of 500 levels"},
		{"a.html", strings.Repeat("<div>", 100_000), "limit of 500 levels"},
		{"a.json", `[{"a":1},{"a":`, "truncated"}, {"a.json", `[{"a":1}`, "truncated"},
		{"a.csv", "a,b\n1,\"open\n2,x\n", "line 2 is never closed"}, {"a.csv", "a,b\n1,\"open\n2,\"x\"\n", "line 2 is never closed"},
		{"a.pdf", "%PDF-1.4", "ingest/pdf"},
	} {
		if err := readWith(c[0], c[1], cell.Style{}).err; err == nil || !strings.Contains(err.Error(), c[2]) || errors.As(err, new(doc.Skip)) {
			t.Errorf("%s (%.20q): got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func TestABombIsRefusedByDefault(t *testing.T) {
	bomb := zstded(strings.Repeat("a b\n", 9<<20))
	in, err := Open(t.Context(), File{Name: "a.txt.zst", Data: strings.NewReader(bomb), Size: int64(len(bomb))}, Options{})
	if err == nil {
		err = in.Read(&doc.Writer{Emit: func(doc.Block) error { return errors.New("it was read") }})
	}
	if !strings.Contains(fmt.Sprint(err), "limit of 32 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestWhatIsNotADocumentIsSkipped(t *testing.T) {
	key := "-----BEGIN " + "PRIVATE KEY-----\nbm90IGEgcmVhbCBrZXkgYXQgYWxs\n"
	for _, c := range [][3]string{
		{"a.png", "\x89PNG\r\n\x1a\n\x00\x00\x00\r", "binary"}, {"a.jar", zipped(map[string]string{"a": "b"}), "binary"},
		{"a.txt", key, "key"}, {"a.json", fmt.Sprintf(`{"private_key": %q}`, key), "key"}, {"id_rsa.gz", gzipped("x"), "key"},
		{"a.doc", officeMagic, "save it as"},
	} {
		if skip, _ := errors.AsType[doc.Skip](readWith(c[0], c[1], cell.Style{}).err); !strings.Contains(string(skip), c[2]) {
			t.Errorf("%s: skipped as %q, want %q", c[0], skip, c[2])
		}
	}
	read(t, "howto.md", "A key starts with -----BEGIN "+"PRIVATE KEY----- on a line of its own.")
}

func TestAnEndlessLineIsReadInPieces(t *testing.T) {
	for _, content := range []string{strings.Repeat("слово ", 50_000), "x" + strings.Repeat("я", 200_000)} {
		r := read(t, "a.txt", content)
		var got strings.Builder
		for _, b := range r.blocks {
			if got.WriteString(b.Text); len(b.Text) > 2*maxBlock || b.Place.LastLine != 1 {
				t.Errorf("a block of %d bytes ends on line %d", len(b.Text), b.Place.LastLine)
			}
		}
		if strings.ReplaceAll(got.String(), " ", "") != strings.ReplaceAll(content, " ", "") {
			t.Errorf("the text changed")
		}
	}
}

var fuzzNames = []string{"a.txt", "a.md", "a.csv", "a.jsonl", "a.html", "a.json", "a.tsv", "a.go", ""}

func FuzzText(f *testing.F) {
	for name, content := range cleanFiles {
		f.Add(uint8(slices.Index(fuzzNames, name)), content)
	}
	f.Add(uint8(1), "+++\ndate = 2024-01-02\ntags = [\"a\"]\n+++\n|a|b|\n|-|-|\n|1|2|\n")
	f.Add(uint8(2), "Title;;\n;;\nDate;Item;Sum\n;;$\n1.2.2024;\"a\"\"b\";1,5\nTotal;;1,5\n\nA;B\n1;2\n")
	f.Add(uint8(4), "<table><tr><th rowspan=2>a<th colspan=2>b<tr><td>1<td>2</table><ul><li>x<br>y")
	f.Add(uint8(5), `{"system":"s","messages":[{"role":"user","content":[{"type":"text","text":"hi"}]}],"x":[{"a":[1,{"b":2}]}]}`)
	f.Fuzz(func(t *testing.T, kind uint8, content string) {
		sound(t, readWith(fuzzNames[int(kind)%len(fuzzNames)], content, cell.Style{}))
	})
}

// sound fails a reading that panicked, or gave what a store would refuse.
func sound(t *testing.T, r *reading) {
	if r.err != nil && strings.Contains(r.err.Error(), "could not cope") {
		t.Fatal(r.err)
	}
	for _, b := range r.blocks {
		all := b.Text + b.Speaker + b.Session + b.Place.Sheet + strings.Join(slices.Concat(b.Place.Headings, r.Tags), "")
		for _, f := range slices.Concat(b.Meta, r.Meta) {
			if all += f.Key + f.Text; strings.TrimSpace(f.Key) == "" || len(f.Key) > 256 || f.Number-f.Number != 0 {
				t.Fatalf("metadata %+v", f)
			}
		}
		if strings.TrimSpace(b.Text) == "" || !utf8.ValidString(all) || strings.Contains(all, "\x00") || b.At.UTC().Year() > 9999 {
			t.Fatalf("block %+v", b)
		}
	}
}
