// Package charset finds out how a text file is encoded, and decodes it.
package charset

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// Charset is an encoding. The zero value is UTF-8.
type Charset struct {
	Name    string
	Guessed bool // by the statistics of its letters
	Unsure  bool // the guess may well be wrong
	Stray   int  // bytes that do not belong in a file that is otherwise UTF-8

	encoding encoding.Encoding
}

// Named looks up an encoding by any of its usual names.
func Named(name string) (Charset, error) {
	e, err := htmlindex.Get(name)
	if err != nil || e == encoding.Replacement {
		return Charset{}, fmt.Errorf("unknown encoding %q; use a name such as utf-8, utf-16le, windows-1251 or koi8-r", name)
	}
	name, _ = htmlindex.Name(e)
	return Charset{Name: name, encoding: markWins{e}}, nil
}

// markWins is an encoding that yields to a byte order mark.
type markWins struct{ encoding.Encoding }

func (m markWins) NewDecoder() *encoding.Decoder {
	return &encoding.Decoder{Transformer: unicode.BOMOverride(m.Encoding.NewDecoder())}
}

var (
	utf16LE = Charset{Name: "utf-16le", encoding: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	utf16BE = Charset{Name: "utf-16be", encoding: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
)

// Wide recognises UTF-16 and UTF-32 by the start of a file.
func Wide(head []byte) (Charset, bool) {
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")):
		return Charset{Name: "utf-32le", encoding: utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)}, true
	case bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")):
		return Charset{Name: "utf-32be", encoding: utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)}, true
	case bytes.HasPrefix(head, []byte("\xff\xfe")), unmarked(head, 1):
		return utf16LE, true
	case bytes.HasPrefix(head, []byte("\xfe\xff")), unmarked(head, 0):
		return utf16BE, true
	}
	return Charset{}, false
}

// unmarked recognises UTF-16 without a BOM, whose high bytes are at the given
// parity: nearly every unit is printable Latin, Cyrillic, a dash or a quote.
func unmarked(head []byte, high int) bool {
	units, text := len(head)/2, 0
	for i := range units {
		hi, lo := head[2*i+high], head[2*i+1-high]
		if hi == 0 && !isControl(lo) || hi == 4 && lo > 0 && lo < 0x92 || hi == 0x20 && lo >= 0x10 && lo < 0x20 {
			text++
		}
	}
	return units >= 2 && text*10 >= units*8
}

func isControl(b byte) bool { return b < ' ' && (b < '\t' || b > '\r') && b != 0x1b }

// Binary reports whether the start of a file is not text. A file whose name says
// that it is text is allowed the few stray NULs that exports leave.
func Binary(head []byte, namedText bool) bool {
	if c, ok := Wide(head); ok {
		head, _ = io.ReadAll(c.Decode(bytes.NewReader(head)))
	}
	controls := 0
	for _, b := range head {
		if isControl(b) {
			controls++
		}
	}
	return controls > 1 && controls*20 > len(head) || !namedText && bytes.IndexByte(head, 0) >= 0
}

const sampleSize = 64 << 10

// Detect reads r, which is not Wide, to its end: the first letter outside ASCII
// may be in the last line. An encoding that the file declares counts only if the
// file is not UTF-8, since editors convert files and leave the declaration.
func Detect(r io.Reader, declared string) (Charset, error) {
	var good, bad int // sequences outside ASCII
	var sample []byte // the pieces that have any
	inWord := false   // the last piece may have ended inside such a word
	lines := bufio.NewScanner(r)
	lines.Split(wholeRunes)
	for lines.Scan() {
		text := lines.Bytes()
		g, b := countSequences(text)
		good, bad = good+g, bad+b
		if (b > 0 || inWord) && len(sample) < sampleSize {
			sample = append(sample, text...)
		}
		inWord = b > 0
	}
	if err := lines.Err(); err != nil {
		return Charset{}, err
	}
	if bad <= good {
		return Charset{Stray: bad}, nil
	}
	if c, err := Named(declared); err == nil && !bytes.HasPrefix([]byte(c.Name), []byte("utf")) && c.Name != "windows-1252" {
		return c, nil // windows-1252 is what templates declare whatever they hold
	}
	return guess(foreignWords(sample)), nil
}

// foreignWords keeps the words that hold a byte outside ASCII. The rest of a
// table would drown them.
func foreignWords(text []byte) (sample []byte) {
	for word := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r < '@' }) {
		if slices.Max(word) >= utf8.RuneSelf {
			sample = append(append(sample, word...), ' ')
		}
	}
	return sample
}

// wholeRunes splits input anywhere but inside a UTF-8 sequence.
func wholeRunes(data []byte, atEOF bool) (int, []byte, error) {
	n := len(data)
	for back := 1; !atEOF && back < utf8.UTFMax && back <= len(data); back++ {
		if tail := data[len(data)-back:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
			n = len(data) - back
		}
	}
	if n == 0 {
		return 0, nil, nil
	}
	return n, data[:n], nil
}

func countSequences(text []byte) (good, bad int) {
	for i := 0; i < len(text); {
		if text[i] < utf8.RuneSelf {
			i++
			continue
		}
		_, size := utf8.DecodeRune(text[i:])
		if i += size; size == 1 {
			bad++
		} else {
			good++
		}
	}
	return good, bad
}

// Decode returns r as valid UTF-8 with no BOM and with LF for every line end.
func (c Charset) Decode(r io.Reader) io.Reader {
	if c.encoding != nil {
		r = c.encoding.NewDecoder().Reader(r)
	}
	return transform.NewReader(r, &tidy{})
}

// tidy unifies line ends, drops BOMs, which joined files have in the middle too,
// and reads a byte that is not UTF-8 as windows-1252.
type tidy struct{ afterCR bool }

func (t *tidy) Reset() { t.afterCR = false }

func (t *tidy) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		r, size := rune(src[read]), 1
		if r >= utf8.RuneSelf {
			if !atEOF && !utf8.FullRune(src[read:]) {
				return written, read, transform.ErrShortSrc
			}
			if r, size = utf8.DecodeRune(src[read:]); size == 1 {
				r = charmap.Windows1252.DecodeByte(src[read])
			}
		}
		switch {
		case r == '\r':
			written += utf8.EncodeRune(dst[written:], '\n')
		case r != '\ufeff' && (r != '\n' || !t.afterCR):
			written += utf8.EncodeRune(dst[written:], r)
		}
		read, t.afterCR = read+size, r == '\r'
	}
	return written, read, nil
}
