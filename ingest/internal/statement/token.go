package statement

import (
	"math"
	"regexp"
	"strings"
	"unicode"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/layout"
	"github.com/memstone/memstone/internal/money"
)

type kind uint8

const (
	textKind   kind = iota
	dateKind        // with or without its year
	amountKind      // has cents or a currency
	numberKind      // is an amount only under the header of one
)

// token is a word, or the words of one date or amount.
type token struct {
	words layout.Line
	kind  kind
	// starts and ends say that a wide gap, a value or the line's end bounds it.
	starts, ends bool

	date     cell.Date
	yearless bool
	amount   amount
}

func (t *token) left() float64  { return t.words.Left() }
func (t *token) right() float64 { return t.words.Right() }
func (t *token) size() float64  { return t.words[0].Size }
func (t *token) isValue() bool  { return t.kind == dateKind || t.kind == amountKind }

// line is a line's tokens, or those within a table's width. It is never empty.
type line []*token

func (l line) baseline() float64 { return l[0].words[0].Baseline }

func (l line) words() layout.Line {
	var words layout.Line
	for _, t := range l {
		words = append(words, t.words...)
	}
	return words
}

func (l line) text() string { return layout.Plain(l.words().Text()) }

func (l line) has(k kind) bool {
	for _, t := range l {
		if t.kind == k {
			return true
		}
	}
	return false
}

// cells cuts the line at its wide gaps, and around its values.
func (l line) cells() []line {
	var cells []line
	start := 0
	for i := 1; i <= len(l); i++ {
		if i == len(l) || l[i].starts || l[i].kind == amountKind && l[i].ends {
			cells = append(cells, l[start:i:i])
			start = i
		}
	}
	return cells
}

// step is how far l stands below the line above, in sizes of its type. Lines of one
// paragraph are about 1.2 apart.
func step(above, l line) float64 {
	return (l.baseline() - above.baseline()) / max(l[0].size(), above[0].size())
}

const maxTokenWords = 6

func tokenize(words layout.Line) line {
	var l line
	for i := 0; i < len(words); {
		starts := i == 0 || layout.Apart(words[i-1], words[i])
		var before *token
		if i > 0 {
			before = l[len(l)-1]
			starts = starts || before.isValue() && before.starts
		}
		t := firstToken(words[i:], starts)
		// 12.03 is a date where a line starts with it, and so is its like after that.
		if day, ok := dottedDay(t); ok && len(words)-i > 2 && (i == 0 || i == 1 && before.yearless && dotted.MatchString(words[0].Text)) {
			t = day
		}
		t.starts = starts
		i += len(t.words)
		t.ends = i == len(words) || layout.Apart(words[i-1], words[i])
		if before != nil && before.kind == amountKind && t.kind == amountKind {
			before.ends = true
		}
		l = append(l, t)
	}
	return l
}

// firstToken reads the longest date or amount that the words start with, or else one word.
func firstToken(words layout.Line, starts bool) *token {
	for n := reach(words); n > 0; n-- {
		text := layout.Plain(words[:n].Text())
		if len(text) > 48 || !strings.ContainsAny(text, "0123456789") {
			continue
		}
		// In "15 Mar 16 Mar", 16 is no year.
		twoDays := n == 3 && len(words) > 3 && len(words[2].Text) <= 2 && cell.IsMonth(words[3].Text)
		if date, yearless, ok := parseDate(text); ok && !twoDays {
			return &token{words: words[:n], kind: dateKind, date: date, yearless: yearless}
		}
		hyphen := !starts && (isSign(words[0].Text) || money.DirectionOf(words[0].Text) != 0) // as in "Shop - 12.50"
		if a, k := parseAmount(text); k != textKind && !hyphen {
			return &token{words: words[:n], kind: k, amount: a}
		}
	}
	return &token{words: words[:1]}
}

// reach is how many of the first words stand close enough to be one value. A sign, a
// currency or a mark such as CR is often set a little apart from its digits.
func reach(words layout.Line) int {
	n := 1
	for ; n < min(len(words), maxTokenWords); n++ {
		a, b := words[n-1], words[n]
		gap := (b.Left - a.Right) / a.Size
		switch {
		case !layout.Apart(a, b):
		case n == 1 && gap < 1.2 && (isSign(a.Text) || cell.IsMonth(a.Text) || cell.IsMonth(b.Text)):
		case n == 1 && gap < 1.9 && len(b.Text) <= 2 && cell.IsMonth(a.Text): // days are set to the right
		case gap < 1.2 && isSign(b.Text) && (n+1 == len(words) || layout.Apart(b, words[n+1])):
		case gap < 2.5 && len(b.Text) <= 4 && money.DirectionOfMark(b.Text) != 0 && (n+1 == len(words) || layout.Apart(b, words[n+1])):
		default:
			return n
		}
	}
	return n
}

func isSign(text string) bool { return text == "-" || text == "+" || text == "−" || text == "–" }

var (
	dotted     = regexp.MustCompile(`^\d\d\.\d\d$`)
	twoNumbers = regexp.MustCompile(`^(\d\d?)(/)(\d\d?)$|^(\d\d)(-)(\d\d)$|^(\d\d?)(\.)(\d\d?)\.$`)
	dayMonth   = regexp.MustCompile(`^(\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?([^-/ .,\d]{3,})[-.,]?$`)
	monthDay   = regexp.MustCompile(`^([^-/ .,\d]{3,})\.?[-/ ]?(\d\d?)(?:st|nd|rd|th)?,?$`)
	shortYear  = regexp.MustCompile(`^(\pL{3,})\.? ?(\d\d?)/(\d\d)$`) // SEP 30/24
	weekday    = regexp.MustCompile(`^(?i:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?),? `)
	timeOfDay  = regexp.MustCompile(`^\d\d?:\d\d(?::\d\d)?$`)
)

// leapYear stands in for a missing year, so that 29 February can be read.
const leapYear = "2000"

func parseDate(text string) (date cell.Date, yearless, ok bool) {
	text = strings.ReplaceAll(strings.TrimRight(text, "*,"), "'", "")
	text = text[len(weekday.FindString(text)):]
	text = shortYear.ReplaceAllString(text, "$2 $1 $3")
	if date, ok := cell.ParseDate(text); ok {
		t, _ := date.Time(cell.DayFirst)
		return date, false, t.Year() >= 1970 && t.Year() < 2100
	}
	if m := twoNumbers.FindStringSubmatch(text); m != nil {
		text = strings.TrimSuffix(text, ".") + m[2] + m[5] + m[8] + leapYear
	} else if m := dayMonth.FindStringSubmatch(text); m != nil {
		text = m[1] + " " + m[2] + " " + leapYear
	} else if m := monthDay.FindStringSubmatch(text); m != nil {
		text = m[2] + " " + m[1] + " " + leapYear
	} else {
		return cell.Date{}, false, false
	}
	date, ok = cell.ParseDate(text)
	return date, true, ok
}

func dottedDay(t *token) (*token, bool) {
	if t.kind != amountKind || !dotted.MatchString(t.words[0].Text) {
		return nil, false
	}
	date, _, ok := parseDate(t.words[0].Text + ".")
	return &token{words: t.words[:1], kind: dateKind, date: date, yearless: true}, ok && date.Shows() != cell.MonthFirst
}

// mills are thousandths of a currency's unit, so that sums are exact.
type mills int64

func (m mills) abs() mills { return max(m, -m) }

// amount is a sum of money as it is printed.
type amount struct {
	value    mills // negative only with a minus or brackets
	plus     bool
	mark     money.Direction // CR or DR
	currency string
	digits   string
}

var (
	cents  = regexp.MustCompile(`[.,]\d\d$`)
	dashes = strings.NewReplacer("−", "-", "–", "-", "‒", "-", "‐", "-", "—", "-")
)

// parseAmount returns textKind for text that is not an amount.
func parseAmount(text string) (amount, kind) {
	text = strings.TrimRightFunc(dashes.Replace(text), func(r rune) bool {
		return strings.ContainsRune("*†‡#", r) || unicode.Is(unicode.So, r) || r == '⧫'
	})
	start, end := strings.IndexAny(text, "0123456789"), strings.LastIndexAny(text, "0123456789")+1
	if start > 0 && text[start-1] == '.' && end-start == 2 && !strings.ContainsFunc(text[:start], unicode.IsLetter) {
		start--
	}
	a := amount{digits: text[start:end]}
	before, after := text[:start], text[end:]
	number, ok := cell.ParseNumber(a.digits)
	around := before + " " + after
	minuses := strings.Count(around, "-")
	if !ok || minuses+strings.Count(around, "+") > 1 || strings.Count(around, "(") != strings.Count(around, ")") {
		return amount{}, textKind
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(" +-()", r) }
	for _, word := range strings.FieldsFunc(around, isSeparator) {
		mark := money.DirectionOfMark(word)
		if word == "OD" { // overdrawn
			mark = money.Debit
		}
		switch currency := money.Currency(word); {
		case currency != "" && a.currency == "":
			a.currency = currency
		case mark != 0 && a.mark == 0 && len(word) <= 4 && !strings.EqualFold(word, "in") && (strings.Contains(after, word) || word == "DR" || word == "CR"):
			a.mark = mark
		default:
			return amount{}, textKind
		}
	}
	// 1,234 and 1.234 are both thousands, as amounts have two decimals or none.
	value := max(number.Value('.'), number.Value(','))
	if value >= 1e13 {
		return amount{}, textKind
	}
	a.value = mills(math.Round(value * 1000))
	a.plus = strings.Contains(around, "+")
	if minuses > 0 || strings.Contains(before, "(") {
		a.value = -a.value
	}
	if cents.MatchString(a.digits) || a.currency != "" {
		return a, amountKind
	}
	return a, numberKind
}
