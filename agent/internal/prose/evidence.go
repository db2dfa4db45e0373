package prose

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/memstone/memstone/internal/lang/terms"
)

// Evidence is the words and numbers of a text, to check what an LLM says against.
type Evidence struct{ words, stems, numbers map[string]bool }

// EvidenceOf reads a text.
func EvidenceOf(text string) Evidence {
	text = norm.NFKC.String(text)
	e := Evidence{map[string]bool{}, Stems(text), numbersIn(text, true)}
	for _, word := range Words(text) {
		e.words[base(word)] = true
	}
	return e
}

// Supports reports whether the evidence Covers a fact and has any of its words.
func (e Evidence) Supports(fact string) bool {
	return e.Covers(fact) && slices.ContainsFunc(terms.Analyze(fact), func(term string) bool { return e.stems[term] && !terms.IsStop(term) })
}

// Covers reports whether the evidence has every name, number and identifier of a fact.
func (e Evidence) Covers(fact string) bool {
	fact = norm.NFKC.String(fact)
	for number := range numbersIn(fact, false) {
		if !e.numbers[number] {
			return false
		}
	}
	for _, term := range terms.Analyze(fact) {
		if terms.IsIdentifier(term) && !e.stems[term] {
			return false
		}
	}
	for _, sentence := range Sentences(fact) {
		for i, word := range Words(sentence) {
			if Capitalised(word) && !e.hasName(word, i == 0) {
				return false
			}
		}
	}
	return true
}

// hasName allows a sentence's first word, which may be no name, to be any form of a
// word of the evidence.
func (e Evidence) hasName(word string, first bool) bool {
	b := base(word)
	if e.words[b] || b == "i" {
		return true
	}
	stem := terms.Analyze(word)
	if first && (openers[Fold(word)] || openers[b]) {
		return true
	}
	return len(stem) == 1 && (first && terms.IsStop(stem[0]) || (first || Cyrillic(word)) && e.stems[stem[0]])
}

var openers = Set("my our we the user always never я мы мой моя мое мои мою моего моей моему наш наша наше наши меня мне пользователь всегда никогда")

var caseEnding = regexp.MustCompile(`^(\p{Cyrillic}{2,}?)(?:ами|ями|ого|ому|ой|ей|ом|ем|ым|ах|ях|ью|[аяыиеуюоьй])$`)

// base strips a word of its possessive, contraction or Russian case ending.
func base(word string) string {
	word, _, _ = strings.Cut(Fold(word), "'")
	return caseEnding.ReplaceAllString(word, "$1")
}

var (
	numberPattern = regexp.MustCompile(`(?:(?:^|[^\pL\pN])([-−]))?(\d+(?:[.,:]\d+)*)`)
	thousands     = regexp.MustCompile(`\b\d{1,3}(?:[, ]\d{3})+\b`)
	ungroup       = strings.NewReplacer(",", "", " ", "")
)

// numbersIn returns the numbers of a text, in digits or in words. "One" and "first" are
// often no number, so only evidence, which is read generously, has them.
func numbersIn(text string, generous bool) map[string]bool {
	found := map[string]bool{}
	forms := []string{thousands.ReplaceAllStringFunc(text, ungroup.Replace)}
	if generous {
		forms = append(forms, text)
	}
	for _, m := range numberPattern.FindAllStringSubmatch(strings.Join(forms, "\n"), -1) {
		number := strings.TrimSuffix(strings.ReplaceAll(m[2], ",", "."), ":00")
		if m[1] != "" {
			found["-"+number] = true
		}
		if m[1] == "" || generous { // a dash may be only a dash
			found[number] = true
		}
	}
	words := Words(Fold(text))
	for i := 0; i < len(words); i++ {
		n := numeral(words[i])
		if n >= 20 && n < 100 && i+1 < len(words) {
			if units := numeral(words[i+1]); units > 0 && units < 10 {
				n, i = n+units, i+1
			}
		}
		if n > 1 || n == 1 && generous {
			found[strconv.Itoa(n)] = true
		}
	}
	return found
}

// numeral returns the value of a number word, or 0.
func numeral(word string) int {
	if n, ok := numerals[word]; ok {
		return n
	}
	return numerals[caseEnding.ReplaceAllString(word, "$1")+"-"]
}

// numerals has a dash in place of a Russian case ending.
var numerals = func() map[string]int {
	values := map[string]int{}
	for entry := range strings.SplitSeq(`1 one first once один одн- перв-; 2 two twice два две двух двое двоих дважды; 3 three third три трех трое троих трижды;
		4 four fourth четыре четырех четверо; 5 five fifth пят- пятеро; 6 six sixth шест-; 7 seven seventh семь семи седьм-; 8 eight eighth восемь восьм-;
		9 nine ninth девят-; 10 ten tenth десят-; 11 eleven одиннадцат-; 12 twelve двенадцат-; 13 thirteen тринадцат-; 14 fourteen четырнадцат-;
		15 fifteen пятнадцат-; 16 sixteen шестнадцат-; 17 seventeen семнадцат-; 18 eighteen восемнадцат-; 19 nineteen девятнадцат-; 20 twenty двадцат-;
		30 thirty тридцат-; 40 forty сорок-; 50 fifty пятьдесят; 60 sixty шестьдесят; 70 seventy семьдесят; 80 eighty восемьдесят; 90 ninety девяност-;
		100 hundred сто; 200 двести; 300 триста; 400 четыреста; 500 пятьсот; 1000 thousand тысяч-; 1000000 million миллион-`, ";") {
		fields := strings.Fields(entry)
		n, _ := strconv.Atoi(fields[0])
		for _, word := range fields[1:] {
			values[word] = n
		}
	}
	return values
}()
