package judge

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/lang/terms"
)

// word is a word of a fact, or a mark that can end a clause.
type word struct {
	text     string // in lower case
	stem     string // empty for a mark
	capital  bool
	initials bool // it is all capitals
	opens    bool // it starts a sentence, so its capital says nothing
}

func (w word) content() bool { return w.stem != "" && !terms.IsStop(w.stem) }
func (w word) name() bool    { return w.capital && !w.opens && w.content() }

var wordPattern = regexp.MustCompile(`[\pL\pN\pM]+(?:['’._:,]\pN+|['’._][\pL\pN\pM]+)*|[.!?]+\s|[,;&\n。；，]`)

var respell = strings.NewReplacer("’", "'", "ё", "е")

func split(text string) []word {
	var words []word
	opens := true
	for _, token := range wordPattern.FindAllString(text, -1) {
		first, _ := utf8.DecodeRuneInString(token)
		w := word{text: strings.ToLower(token), capital: unicode.IsUpper(first), initials: len(token) > utf8.RuneLen(first) && token == strings.ToUpper(token), opens: opens}
		w.text = respell.Replace(w.text)
		switch {
		case strings.ContainsRune(".!?\n。", first):
			if n := len(words); n > 0 && first == '.' && abbreviation(words[n-1]) {
				continue
			}
			w.text = "."
		case unicode.IsLetter(first) || unicode.IsNumber(first):
			w.stem = w.text
			if stems := terms.Analyze(token); len(stems) == 1 {
				w.stem = stems[0]
			}
		}
		opens = w.text == "."
		words = append(words, w)
	}
	return words
}

var abbreviations = setOf(`mr mrs ms dr prof st jr sr inc ltd co corp no vs etc approx e.g i.e u.s a.m p.m
	ул пр пер кв корп стр тел руб тыс млн им гг др т.е т.д`)

func abbreviation(w word) bool {
	return abbreviations[w.text] || utf8.RuneCountInString(w.text) == 1 && !unicode.IsDigit([]rune(w.text)[0])
}

func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for _, item := range strings.Fields(list) {
		set[item] = true
	}
	return set
}

// contentStems returns the distinct stems of the words that carry meaning.
func contentStems(words []word) map[string]bool {
	set := map[string]bool{}
	for _, w := range words {
		if w.content() {
			set[w.stem] = true
		}
	}
	return set
}

func shared(a, b map[string]bool) int {
	n := 0
	for stem := range a {
		if b[stem] {
			n++
		}
	}
	return n
}

// overlap is the Dice coefficient of two sets.
func overlap(a, b map[string]bool) float64 {
	if len(a)+len(b) == 0 {
		return 0
	}
	return 2 * float64(shared(a, b)) / float64(len(a)+len(b))
}

func cyrillic(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Cyrillic, r) })
}
