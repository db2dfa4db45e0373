package judge

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// A number keeps its leading and trailing zeros, since 007 is not 7 and
// version 1.10 is not 1.1. A minus counts unless it joins two words.
var (
	numberPattern = regexp.MustCompile(`(?:(?:^|[^\pL\pN])([-−–]))?\p{Sc}?(\p{Nd}+(?:[.,:]\p{Nd}+)*)`)
	grouped       = regexp.MustCompile(`\b[1-9]\d{0,2}(?:[, ]\d{3})+\b`)
	clockTime     = regexp.MustCompile(`\b0?(\d{1,2})(?::00|(:\d\d))\b`)
	ungroup       = strings.NewReplacer(",", "", " ", "")
)

// numbers returns the numbers of a text, in digits or in English or Russian
// words. The value says whether the other fact must have the number too:
// "one" and "second" are often no number at all.
func numbers(text string) map[string]bool {
	text = grouped.ReplaceAllStringFunc(norm.NFKC.String(text), ungroup.Replace)
	text = clockTime.ReplaceAllString(text, "$1$2")
	found := map[string]bool{}
	for _, m := range numberPattern.FindAllStringSubmatch(text, -1) {
		number := strings.ReplaceAll(m[2], ",", ".")
		if m[1] != "" {
			number = "-" + number
		}
		found[number] = true
	}
	words := split(text)
	for i := 0; i < len(words); {
		value, length := spelled(words[i:])
		if length > 0 {
			number := strconv.Itoa(value)
			found[number] = found[number] || length > 1 || !looseNumerals[words[i].text] && value != 1
		}
		i += max(length, 1)
	}
	return found
}

// spelled reads a number below 1,000 from the first words. Larger scales are
// left as words, and compared by sameScale.
func spelled(words []word) (value, length int) {
	room := 1000
	for _, w := range words {
		n, ok := numerals()[w.text]
		switch {
		case w.text == "hundred" && value > 0 && value < 10:
			value, room = value*100, 100
		case !ok || n >= room:
			return value, length
		case n >= 100:
			value, room = value+n, 100
		case n >= 20:
			value, room = value+n, 10
		default:
			value, room = value+n, 0
		}
		length++
	}
	return value, length
}

var looseNumerals = setOf("second both оба обе пара пару couple dozen")

var numerals = sync.OnceValue(func() map[string]int {
	values, n := map[string]int{}, 0
	for _, field := range strings.Fields(numeralTable) {
		if v, err := strconv.Atoi(field); err == nil {
			n = v
			continue
		}
		stem, declines := strings.CutSuffix(field, "*")
		if !declines {
			values[field] = n
			continue
		}
		for _, ending := range strings.Fields("ь и ью еро ерых ый ой ая ое ого ому ом ую ые ых ым") {
			values[stem+ending] = n
		}
	}
	return values
})

// A star stands for the endings of a Russian cardinal and its ordinal.
const numeralTable = `
0 zero ноль нуля
1 one first once один одна одно одного одной одну одном одним перв* раз
2 two second twice both couple два две двух двум двумя двое двоих дважды втор* оба обе пара пару
3 three third thrice три трех трем тремя трое троих трижды третий третья третье третьего третьем третьей третью
4 four fourth четыре четырех четырем четырьмя четверо четверых четырежды четвертый четвертая четвертое четвертого четвертом четвертой
5 five fifth пят* 6 six sixth шест* 7 seven seventh семь семи семеро седьм* 8 eight eighth восемь восьм*
9 nine ninth девят* 10 ten tenth десят* 11 eleven eleventh одиннадцат* 12 twelve twelfth dozen двенадцат*
13 thirteen thirteenth тринадцат* 14 fourteen fourteenth четырнадцат* 15 fifteen fifteenth пятнадцат*
16 sixteen sixteenth шестнадцат* 17 seventeen seventeenth семнадцат* 18 eighteen eighteenth восемнадцат*
19 nineteen nineteenth девятнадцат* 20 twenty twentieth двадцат* 30 thirty thirtieth тридцат* 40 forty сорок сорока
50 fifty пятьдесят пятидесяти 60 sixty шестьдесят шестидесяти 70 seventy семьдесят семидесяти
80 eighty восемьдесят восьмидесяти 90 ninety девяносто девяноста 100 hundred сто ста 200 двести двухсот 300 триста трехсот
400 четыреста 500 пятьсот пятисот 600 шестьсот 700 семьсот 800 восемьсот 900 девятьсот`

// sameNumbers reports whether neither fact has a number that the other lacks.
func sameNumbers(a, b string) bool {
	x, y := numbers(a), numbers(b)
	xSure, xLoose := missing(x, y)
	ySure, yLoose := missing(y, x)
	differ := xSure || ySure || xLoose && yLoose
	return !differ
}

// missing says which sorts of a's numbers b lacks.
func missing(a, b map[string]bool) (sure, loose bool) {
	for number, required := range a {
		if _, ok := b[number]; !ok {
			sure, loose = sure || required, loose || !required
		}
	}
	return sure, loose
}
