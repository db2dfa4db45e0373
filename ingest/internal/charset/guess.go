package charset

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/gogs/chardet"
	"golang.org/x/text/encoding/charmap"
)

// guess names the encoding of text that is not UTF-8. A general detector needs
// hundreds of letters, and a table may have ten, so the single-byte encodings are
// scored here and the detector is asked only about text that fits none of them.
func guess(sample []byte) (string, bool) {
	best, bestScore := "", math.Inf(-1)
	for _, c := range []struct {
		name  string
		table *charmap.Charmap
	}{
		{"windows-1252", charmap.Windows1252}, {"windows-1251", charmap.Windows1251},
		{"koi8-r", charmap.KOI8R}, {"ibm866", charmap.CodePage866},
	} {
		if score := likelihood(sample, c.table); score > bestScore {
			best, bestScore = c.name, score
		}
	}
	if bestScore > plausible {
		return best, true
	}
	found, err := chardet.NewTextDetector().DetectBest(sample)
	if err == nil && found.Confidence >= 80 && slices.Contains(multiByte, found.Charset) {
		return strings.Replace(found.Charset, "GB-", "GB", 1), true
	}
	return best, bestScore > possible
}

var multiByte = []string{"Shift_JIS", "EUC-JP", "EUC-KR", "GB18030", "GB-18030", "Big5"}

// Scores are natural logarithms of a character's probability. Russian prose
// averages about -3.2.
const (
	plausible = -4.6
	possible  = -6.5

	penalty  = -4.0 // for a neighbour that the character seldom has
	unlikely = -9.0
)

// likelihood is the mean score of the characters outside ASCII.
func likelihood(sample []byte, table *charmap.Charmap) float64 {
	at := func(i int) rune {
		if i < 0 || i >= len(sample) {
			return ' '
		}
		return table.DecodeByte(sample[i])
	}
	total, n := 0.0, 0
	for i, b := range sample {
		if b > unicode.MaxASCII {
			total += score(at(i-1), at(i), at(i+1))
			n++
		}
	}
	return total / float64(max(n, 1))
}

// russian has the letters' shares of Russian text, in tenths of a percent.
var russian = map[rune]float64{
	'о': 110, 'е': 85, 'а': 80, 'и': 74, 'н': 67, 'т': 63, 'с': 55, 'р': 47, 'в': 45, 'л': 44, 'к': 35,
	'м': 32, 'д': 30, 'п': 28, 'у': 26, 'я': 20, 'ы': 19, 'ь': 17, 'г': 17, 'з': 16, 'б': 16, 'ч': 14,
	'й': 12, 'х': 10, 'ж': 9, 'ш': 7, 'ю': 6, 'ц': 5, 'щ': 4, 'э': 3, 'ф': 3, 'ё': 2, 'ъ': 0.4,
	'і': 5, 'ї': 1, 'є': 1, 'ў': 1,
}

func score(before, r, after rune) float64 {
	lower := unicode.ToLower(r)
	var s float64
	switch share, cyrillic := russian[lower]; {
	case cyrillic:
		s = math.Log(share / 1000)
		if isLatin(before) || isLatin(after) || !unicode.IsLetter(before) && strings.ContainsRune("ьъы", lower) {
			s += penalty
		}
		if !unicode.IsLetter(before) && !unicode.IsLetter(after) {
			s-- // a lone à is likelier than a lone а in a file with no other Russian
		}
	case isLatin(r):
		if s = -3; strings.ContainsRune("ðþýÿšžƒ", lower) {
			s = -5
		}
		if before > unicode.MaxASCII && isLatin(before) && !isASCIILetter(after) {
			s += 1.5 * penalty // accents come singly or in pairs, among plain letters
		}
	case strings.ContainsRune("\u00a0«»“”„‘’–—…•€£¥°©®™§№±×·½¼¾²³¿¡ºª", r):
		if s = -3; unicode.IsLetter(before) && unicode.IsLetter(after) && !strings.ContainsRune("\u00a0’–—", r) {
			s += penalty
		}
	default:
		return unlikely
	}
	if unicode.IsUpper(r) {
		if s -= 0.5; unicode.IsLower(before) {
			s += penalty
		}
	}
	return s
}

func isLatin(r rune) bool       { return unicode.Is(unicode.Latin, r) && r != 'º' && r != 'ª' }
func isASCIILetter(r rune) bool { return r <= unicode.MaxASCII && unicode.IsLetter(r) }
