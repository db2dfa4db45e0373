package lang

import (
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Number is a number that a text gives in digits, in words or in both.
type Number struct {
	// Value is in digits, such as "-18", "2.5" or "6:30". It keeps the zeros that
	// were written, since 007 is not 7 and version 1.10 is not 1.1.
	Value string
	// Loose marks a word such as "one" or "second", which is often no number at all.
	Loose bool
	// After is the folded text that follows, where a unit would be.
	After string
}

var (
	// A minus counts unless it joins two words.
	numberToken = regexp.MustCompile(`(?:(?:^|[^\pL\pN])([-−–]))?\p{Sc}?(\p{Nd}+(?:[.,:]\p{Nd}+)*)|\pL+`)
	grouped     = regexp.MustCompile(`\b[1-9]\d{0,2}(?:[, ]\d{3})+\b`)
	clockTime   = regexp.MustCompile(`^0?(\d{1,2})(?::00|(:\d\d))$`)
	ungroup     = strings.NewReplacer(",", "", " ", "")
	looseWords  = Set("second both couple dozen оба обе пара пару")
)

// Numbers returns the numbers of a text in order. "Two hundred" and "200" give the
// same value, and so do "48k", "48 тысяч" and "48,000".
func Numbers(text string) []Number {
	text = grouped.ReplaceAllStringFunc(Fold(norm.NFKC.String(text)), ungroup.Replace)
	tokens := numberTokens(text)
	var numbers []Number
	for len(tokens) > 0 {
		number, length := readNumber(tokens)
		if length > 0 {
			number.After = text[tokens[length-1].end:]
			numbers = append(numbers, number)
		}
		tokens = tokens[max(length, 1):]
	}
	return numbers
}

// token is a run of letters, or a number in digits with its sign.
type token struct {
	text   string
	digits bool
	gap    string // what stands between it and the token before
	end    int
}

func numberTokens(text string) []token {
	var tokens []token
	previous := 0
	for _, m := range numberToken.FindAllStringSubmatchIndex(text, -1) {
		t := token{text: text[m[0]:m[1]], gap: text[previous:m[0]], end: m[1]}
		if m[4] >= 0 {
			t.digits = true
			t.text = clockTime.ReplaceAllString(strings.ReplaceAll(text[m[4]:m[5]], ",", "."), "$1$2")
		}
		if m[2] >= 0 {
			t.text = "-" + t.text
		}
		tokens = append(tokens, t)
		previous = t.end
	}
	return tokens
}

// readNumber reads a number from the first tokens, and says how many it took.
func readNumber(tokens []token) (Number, int) {
	first := tokens[0]
	if !first.digits {
		value, length := spelled(tokens)
		loose := length == 1 && (value == 1 || looseWords[first.text])
		return Number{Value: strconv.Itoa(value), Loose: loose}, length
	}
	if len(tokens) > 1 {
		if value, ok := scaled(first.text, tokens[1]); ok {
			return Number{Value: value}, 2
		}
	}
	return Number{Value: first.text}, 1
}

// scaled multiplies digits by a word such as "million". It moves the point, so
// that nothing is rounded.
func scaled(digits string, word token) (string, bool) {
	scale := numerals()[word.text].Value
	if word.gap == "" && (word.text == "k" || word.text == "к") {
		scale = 1000
	}
	if scale < 1000 || strings.TrimSpace(word.gap) != "" {
		return "", false
	}
	zeros := strconv.Itoa(scale)[1:]
	whole, fraction, _ := strings.Cut(digits, ".")
	if len(fraction) > len(zeros) {
		return "", false
	}
	return strings.TrimLeft(whole+fraction, "0") + zeros[len(fraction):], true
}

// spelled reads a number in words, such as "two thousand three hundred and five".
func spelled(tokens []token) (value, length int) {
	// group is the part below a thousand that is being read. A word can join it
	// only if it is less than room.
	total, group, room := 0, 0, 1000
	for i, t := range tokens {
		if i > 0 && t.gap != " " && t.gap != "-" {
			break
		}
		if t.text == "and" && i > 0 && i == length && room >= 100 {
			continue
		}
		n, ok := numerals()[t.text]
		switch {
		case !ok:
			return total + group, length
		case n.Value >= 1000:
			total += max(group, 1) * n.Value
			group, room = 0, 1000
		case t.text == "hundred" && group > 0 && group < 100:
			group, room = group*100, 100
		case n.Value >= room:
			return total + group, length
		default:
			group, room = group+n.Value, roomAfter(n)
		}
		length = i + 1
	}
	return total + group, length
}

func roomAfter(n Numeral) int {
	switch {
	case n.Form != Cardinal || n.Value < 20:
		return 0
	case n.Value < 100:
		return 10
	}
	return 100
}
