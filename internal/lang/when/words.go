package when

import (
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/lang"
)

// class is the part that a word can play in a date.
type class uint8

const (
	other     class = iota
	digits          // 14, 2023
	amount          // two, a few, пару
	ordinal         // first, 3rd
	monthName       // value is the month
	weekday         // value is the time.Weekday
	season          // value is its first month
	period          // value is a unit
	shift           // last, this, next: -1, 0, 1
	dayName         // yesterday, today, tomorrow: days from now
	daytime         // night, morning
	lately          // recently
	third           // early, mid, late: 0, 1, 2
	ago
	within // in, через: may lead an amount that counts forwards
	place  // on, during: may lead a date
	before
	after
	between
	and
	filler // the, of
)

// unit is a length of the calendar.
type unit = int

const (
	day unit = iota
	weekend
	week
	month
	year
)

type token struct {
	class class
	value int
	// weak marks a word with a common meaning that is no date, such as "may".
	weak bool
	// joined is the mark that alone stands between it and the previous token.
	joined     byte
	start, end int // in the text
}

// lexicon lists, for each class, the words for each value from the first on,
// with a bar between values. They are written as for lang.Set, and a trailing ?
// marks a weak word. Months and numbers come from package lang.
var lexicon = []struct {
	class class
	first int
	words string
}{
	{weekday, 0, `sunday воскресень(е,я) | monday mon? понедельник(,а) | tuesday tue tues вторник(,а) |
		wednesday wed? среда? среду? среды? | thursday thu thurs четверг(,а) | friday fri пятниц(а,у,ы) | saturday sat? суббот(а,у,ы)`},
	{season, 3, `spring? весной весн(а,у,ы)? ||| summer? летом лет(о,а)? ||| autumn? fall? осенью осен(ь,и)? ||| winter? зимой зим(а,у,ы)?`},
	{period, day, `day(,s) день дн(я,ей) сут(ки,ок) | weekend(,s) выходны(е,х) | week(,s) недел(я,ю,е,и,ь) |
		month(,s) месяц(,а,е,ев) | year(,s) год(,а,у) лет г`},
	{shift, -2, `позапрошл(ый,ая,ое,ом,ой,ую,ые,ых,ым,ого) | last past previous прошл(ый,ая,ое,ом,ой,ую,ые,ых,ым,ого) последн(ий,юю,ие,ей,их) |
		this эт(от,а,о,ом,ой,у,и,их,им,ого) текущ(ий,ем,ей) | next coming следующ(ий,ая,ее,ем,ей,ую,ие,их,им,его) будущ(ем,ей,им)`},
	{dayName, -2, `позавчера | yesterday вчера | today tonight сегодня | tomorrow завтра | послезавтра`},
	{daytime, 0, `night morning afternoon evening ночью утром вечером`},
	{lately, 0, `recently lately недавно днях`},
	{third, 0, `early beginning start начал(е,о,а) | mid middle середин(е,а,ы) | late end конц(е,а) конец`},
	{amount, 1, `a an | couple пар(у,а) | few several несколько`},
	{ago, 0, `ago back назад`},
	{within, 0, `in через`},
	{place, 0, `on during from by around for until в во за на с со`},
	{before, 0, `before prior до перед`},
	{after, 0, `after since после`},
	{between, 0, `between между`},
	{and, 0, `and to through и по`},
	{filler, 0, `the of`},
}

// weakMonths are also names or common words.
var weakMonths = lang.Set("jan march mar april may june jun sep dec мар марта марту сен ноя дек")

// maxAmount is the largest number word that counts days or names one.
const maxAmount = 31

var vocabulary = sync.OnceValue(func() map[string]token {
	all := map[string]token{}
	for word, m := range lang.Months() {
		all[word] = token{class: monthName, value: int(m), weak: weakMonths[word]}
	}
	for word, n := range lang.Numerals() {
		switch {
		case n.Value < 1 || n.Value > maxAmount:
		case n.Form == lang.Cardinal:
			all[word] = token{class: amount, value: n.Value}
		case n.Form == lang.Ordinal:
			all[word] = token{class: ordinal, value: n.Value}
		}
	}
	for _, entry := range lexicon {
		for i, group := range strings.Split(entry.words, "|") {
			for forms := range strings.FieldsSeq(group) {
				forms, weak := strings.CutSuffix(forms, "?")
				for word := range lang.Set(forms) {
					all[word] = token{class: entry.class, value: entry.first + i, weak: weak}
				}
			}
		}
	}
	return all
})

// tokenize classes the words of text. A mark that ends a sentence gives a token
// of its own, so that no date is read across it.
func tokenize(text string, tokens []token) []token {
	var buffer [48]byte
	word, words := buffer[:0], vocabulary()
	var gap []byte
	start := 0
	end := func(at int) {
		t, ok := words[string(word)]
		if !ok && word[0] >= '0' && word[0] <= '9' {
			t = number(string(word))
		}
		if len(gap) == 1 {
			t.joined = gap[0]
		} else if len(gap) > 1 && strings.IndexByte(".!?\n", gap[0]) >= 0 && !abbreviated(tokens) {
			tokens = append(tokens, token{})
		}
		t.start, t.end = start, at
		tokens = append(tokens, t)
		word, gap = word[:0], gap[:0]
	}
	for i, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			if len(word) == 0 {
				start = i
			}
			if r = unicode.ToLower(r); r == 'ё' {
				r = 'е'
			}
			word = utf8.AppendRune(word, r)
			continue
		}
		if len(word) > 0 {
			end(i)
		}
		if len(gap) < 2 {
			gap = append(gap, byte(min(r, unicode.MaxASCII)))
		}
	}
	if len(word) > 0 {
		end(len(text))
	}
	return tokens
}

// abbreviated reports whether the last token is a short month, as in "Oct. 3".
func abbreviated(tokens []token) bool {
	if len(tokens) == 0 {
		return false
	}
	last := tokens[len(tokens)-1]
	return last.class == monthName && last.end-last.start == 3
}

// number classes a word that starts with a digit.
func number(word string) token {
	suffix := strings.TrimLeft(word, "0123456789")
	n, err := strconv.Atoi(word[:len(word)-len(suffix)])
	switch {
	case err != nil || n > 9999:
	case suffix == "" || suffix == "г":
		return token{class: digits, value: n}
	case suffix == "st" || suffix == "nd" || suffix == "rd" || suffix == "th" || suffix == "го":
		return token{class: ordinal, value: n}
	}
	return token{}
}
