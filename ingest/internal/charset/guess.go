package charset

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/wlynxg/chardet"
	"github.com/wlynxg/chardet/probe"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

var (
	cyrillic  = []string{"windows-1251", "koi8-r", "ibm866"}
	multiByte = []string{"shift_jis", "euc-jp", "euc-kr", "gbk", "big5"}
)

// The detector's confidence runs from 0 to 1, and is at most 0.73 for windows-1252.
const (
	possible = 0.5
	sure     = 0.7
)

// guess asks the detector for the encoding of words that are not UTF-8. If it has no
// answer that can be used, the result is windows-1252, marked as unsure.
func guess(words []byte) Charset {
	best, _ := Named("windows-1252")
	confidence := 0.0
	found := chardet.Detect(words)
	named, _ := Named(found.Charset)
	if named.Name == best.Name || slices.Contains(multiByte, named.Name) {
		best = named
		confidence = found.Confidence
	}
	for _, name := range cyrillic {
		c, _ := Named(name)
		if russian := asRussian(words, c.encoding); russian > max(confidence, possible) {
			best = c
			confidence = russian
		}
	}
	best.Guessed = true
	best.Unsure = confidence < sure
	return best
}

// asRussian is the detector's confidence that text in encoding e is Russian. It knows
// the language in lower case only, and bank statements are written in capitals.
func asRussian(text []byte, e encoding.Encoding) float64 {
	decoded, _ := e.NewDecoder().Bytes(text) // a single-byte decoder does not fail
	lowered, _ := encoding.ReplaceUnsupported(charmap.Windows1251.NewEncoder()).Bytes(bytes.ToLower(decoded))
	russian := probe.NewSingleByteCharSetProbe(probe.NewWindows1251RussianModel(), false, nil)
	russian.Feed(lowered)
	// The detector passes over symbols and Latin letters, which a wrong encoding is full of.
	letters := 0
	for _, r := range string(decoded) {
		if r == ' ' || unicode.Is(unicode.Cyrillic, r) {
			letters++
		}
	}
	share := float64(letters) / float64(len(text))
	return russian.GetConfidence() * share * share
}
