package lang

import (
	"iter"
	"maps"
	"strings"
	"sync"
)

// Numeral is what a number word means.
type Numeral struct {
	Value int
	Form  Form
}

// Form is the way in which a word gives a number.
type Form int

// The forms.
const (
	Cardinal Form = iota // two, двух
	Ordinal              // second, второй
	Group                // twice, both, двое
)

// Each row has a value's cardinals, ordinals and other words. A star stands for
// the endings of a Russian ordinal.
var numeralTable = map[int]string{
	0:   "zero ноль нуля",
	1:   "one один одн(а,о,ого,ой,у,ом,им) | first перв* | once",
	2:   "two два две дв(ух,ум,умя) | second втор* | twice both couple двое двоих дважды оба обе пар(а,у)",
	3:   "three три тр(ех,ем,емя) | third трет(ий,ья,ье,ьего,ьем,ьей,ью) | thrice трое троих трижды",
	4:   "four четыр(е,ех,ем,ьмя) | fourth четверт* | четверо четверых четырежды",
	5:   "five пят(ь,и,ью) | fifth пят* | пятер(о,ых)",
	6:   "six шест(ь,и,ью) | sixth шест* | шестер(о,ых)",
	7:   "seven сем(ь,и) | seventh седьм* | семер(о,ых)",
	8:   "eight восемь восьм(и,ью) | eighth восьм*",
	9:   "nine девят(ь,и,ью) | ninth девят*",
	10:  "ten десят(ь,и,ью) | tenth десят*",
	11:  "eleven одиннадцат(ь,и,ью) | eleventh одиннадцат*",
	12:  "twelve двенадцат(ь,и,ью) | twelfth двенадцат* | dozen",
	13:  "thirteen тринадцат(ь,и,ью) | thirteenth тринадцат*",
	14:  "fourteen четырнадцат(ь,и,ью) | fourteenth четырнадцат*",
	15:  "fifteen пятнадцат(ь,и,ью) | fifteenth пятнадцат*",
	16:  "sixteen шестнадцат(ь,и,ью) | sixteenth шестнадцат*",
	17:  "seventeen семнадцат(ь,и,ью) | seventeenth семнадцат*",
	18:  "eighteen восемнадцат(ь,и,ью) | eighteenth восемнадцат*",
	19:  "nineteen девятнадцат(ь,и,ью) | nineteenth девятнадцат*",
	20:  "twenty двадцат(ь,и,ью) | twentieth двадцат*",
	30:  "thirty тридцат(ь,и,ью) | thirtieth тридцат*",
	40:  "forty сорок(,а)",
	50:  "fifty пятьдесят пятидесяти",
	60:  "sixty шестьдесят шестидесяти",
	70:  "seventy семьдесят семидесяти",
	80:  "eighty восемьдесят восьмидесяти",
	90:  "ninety девяност(о,а)",
	100: "hundred сто ста",
	200: "двести двухсот",
	300: "триста трехсот",
	400: "четыреста четырехсот",
	500: "пятьсот пятисот",
	600: "шестьсот шестисот",
	700: "семьсот семисот",
	800: "восемьсот восьмисот",
	900: "девятьсот девятисот",
	1e3: "thousand тыс тысяч(,а,и,у,е,ей,ам,ами,ах)",
	1e6: "million млн миллион(,а,ов,у,е,ом,ам,ами,ах)",
	1e9: "billion млрд миллиард(,а,ов,у,е,ом,ам,ами,ах)",
}

var numerals = sync.OnceValue(func() map[string]Numeral {
	byWord := map[string]Numeral{}
	for value, row := range numeralTable {
		row = strings.ReplaceAll(row, "*", "(ый,ой,ая,ое,ого,ому,ом,ую,ые,ых,ым)")
		for form, words := range strings.Split(row, "|") {
			for word := range Set(words) {
				byWord[word] = Numeral{Value: value, Form: Form(form)}
			}
		}
	}
	return byWord
})

// Numerals yields every number word, folded.
func Numerals() iter.Seq2[string, Numeral] { return maps.All(numerals()) }
