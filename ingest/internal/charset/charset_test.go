package charset

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/memstone/memstone/internal/testkit/testenv"
)

func encode(t *testing.T, name, text string) []byte {
	t.Helper()
	c, err := Named(name)
	if err != nil {
		t.Fatal(err)
	}
	data, _ := c.encoding.NewEncoder().Bytes([]byte(text))
	return data
}

func decode(data []byte, declared string) (string, error) {
	c, wide := Wide(data)
	if !wide {
		var err error
		if c, err = Detect(iotest.OneByteReader(bytes.NewReader(data)), declared); err != nil {
			return "", err
		}
	}
	text, err := io.ReadAll(c.Decode(iotest.OneByteReader(bytes.NewReader(data))))
	return string(text), err
}

func TestShortTextsAreDetected(t *testing.T) {
	russian := []string{"имя,город\nОльга,Тверь\n", "ОПЛАТА ТОВАРОВ И УСЛУГ", "Date,Shop\n2024-01-31,Пятёрочка\n", "Привет, мир", "купить молоко"}
	western := []string{"Señora Ødegård", "Café à la crème", "Größe: 5 €", "“quoted” – it’s £5", "informação, não", "Ärzte für Öl", "è così", "créée"}
	asian := strings.Repeat("来週の会議は京都で開きます。資料を用意してください。", 3)
	for name, texts := range map[string][]string{
		"windows-1251": russian, "koi8-r": russian, "ibm866": russian, "windows-1252": western, "shift_jis": {asian},
		"utf-8": append(western, russian...), "utf-16le": append(western, russian...), "utf-16be": append(western, russian...),
	} {
		for _, text := range texts {
			if got, err := decode(encode(t, name, text), ""); got != text {
				t.Errorf("%q in %s is read as %q (%v)", text, name, got, err)
			}
		}
	}
}

func TestDecodingEdges(t *testing.T) {
	late := strings.Repeat("plain\n", 30_000)
	for name, c := range map[string]struct{ data, declared, want string }{
		"line ends and BOMs":       {"\ufeffa\r\nb\rc\n\ufeffd", "", "a\nb\nc\nd"},
		"one accent at the end":    {late + "caf\xe9", "", late + "café"},
		"a stray byte in UTF-8":    {"naïve caf\xe9 señor", "", "naïve café señor"},
		"a stale declaration":      {"Привет", "windows-1251", "Привет"},
		"a declaration":            {"\xb3\xf3d\x9f", "windows-1250", "łódź"},
		"a false claim of UTF-8":   {"\xcf\xf0\xe8\xe2\xe5\xf2", "utf-8", "Привет"},
		"UTF-32, as some tools do": {"\xff\xfe\x00\x00h\x00\x00\x00", "", "h"},
	} {
		if got, err := decode([]byte(c.data), c.declared); got != c.want {
			t.Errorf("%s: got %.40q (%v), want %.40q", name, got, err, c.want)
		}
	}
}

func TestBinary(t *testing.T) {
	if !Binary([]byte("\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"), true) || !Binary(make([]byte, 64), true) || !Binary([]byte("long enough to hide one NUL\x00 in it"), false) {
		t.Error("binary data passed as text")
	}
	if Binary([]byte("a,b\nx\x00,1\n"), true) || Binary(encode(t, "utf-16le", "Привет, мир"), false) || Binary([]byte("\x1b[1mbold\x1b[0m"), false) {
		t.Error("text was taken for binary data")
	}
}

// Each question has about ten words.
func TestRussianQuestions(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Data(t, "xquad"), "*ru*.json"))
	if len(files) == 0 {
		t.Skip("needs the Russian part of XQuAD")
	}
	data, err := os.ReadFile(files[0])
	var set struct {
		Data []struct {
			Paragraphs []struct{ Qas []struct{ Question string } }
		}
	}
	if err != nil || json.Unmarshal(data, &set) != nil {
		t.Fatal("cannot read", files[0], err)
	}
	var tried, wrong int
	for _, article := range set.Data[:6] {
		for _, p := range article.Paragraphs {
			for _, q := range p.Qas {
				for _, name := range []string{"windows-1251", "koi8-r"} {
					if encoded := encode(t, name, q.Question); encoded != nil {
						tried++
						if got, _ := decode(encoded, ""); got != strings.ReplaceAll(q.Question, "\r", "") {
							wrong++
							t.Logf("%s: %q", name, got)
						}
					}
				}
			}
		}
	}
	if t.Logf("%d of %d misread", wrong, tried); tried == 0 || wrong*200 > tried {
		t.Fail()
	}
}
