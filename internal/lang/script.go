package lang

import (
	"slices"
	"strings"
	"unicode"
)

// MostlyCyrillic reports whether at least a third of the letters of text are Cyrillic.
// Russian often quotes Latin names, and English seldom quotes Cyrillic ones.
func MostlyCyrillic(text string) bool {
	cyrillic, letters := 0, 0
	for _, r := range text {
		if unicode.IsLetter(r) {
			letters++
		}
		if unicode.Is(unicode.Cyrillic, r) {
			cyrillic++
		}
	}
	return cyrillic > 0 && 3*cyrillic >= letters
}

const (
	cyrillicToLatin = `а a б b в v г g д d е e ж zh з z и i й y к k л l м m н n о o п p р r с s т t у u ф f
		х kh ц ts ч ch ш sh щ shch ы y э e ю yu я ya`
	latinToCyrillic = `shch щ zh ж kh х ts ц ch ч sh ш yu ю ya я ph ф th т ck к ce се ci си ay ай ey ей oy ой
		a а b б c к d д e е f ф g г h х i и j дж k к l л m м n н o о p п q к r р s с t т u у v в w в x кс y и z з`
)

// spelling returns a replacer of the pairs in some lists, of which the first wins.
func spelling(lists ...string) *strings.Replacer {
	pairs := strings.Fields(strings.Join(lists, " "))
	return strings.NewReplacer(append(pairs, "ь", "", "ъ", "")...)
}

var (
	// A Russian name in Latin letters is spelt by sound, and a foreign one as at home.
	toLatin    = []*strings.Replacer{spelling(cyrillicToLatin), spelling(`дж j кс x ия ia к c х h й i`, cyrillicToLatin)}
	toCyrillic = []*strings.Replacer{spelling(latinToCyrillic)}
)

// Transliterations returns the likely spellings of a word in the other alphabet, Latin
// or Cyrillic, in lower case.
func Transliterations(word string) []string {
	word = Fold(word)
	schemes := toCyrillic
	if Cyrillic(word) {
		schemes = toLatin
	}
	var all []string
	for _, scheme := range schemes {
		if spelt := scheme.Replace(word); spelt != word && !slices.Contains(all, spelt) {
			all = append(all, spelt)
		}
	}
	return all
}
