package cell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/memstone/memstone/internal/money"
)

// Number is a number whose decimal mark may be in doubt, as in 1,234.
type Number struct {
	point, comma     float64 // its value if that is the decimal mark
	byPoint, byComma bool    // whether it can be read so
}

// Shows returns the decimal mark that the spelling proves, or 0.
func (n Number) Shows() Mark {
	switch {
	case !n.byComma:
		return '.'
	case !n.byPoint:
		return ','
	}
	return 0
}

// Ambiguous reports whether the value depends on the decimal mark.
func (n Number) Ambiguous() bool { return n.byPoint && n.byComma && n.point != n.comma }

// Value returns the number, using mark only if the spelling allows both.
func (n Number) Value(mark Mark) float64 {
	if !n.byPoint || n.byComma && mark == ',' {
		return n.comma
	}
	return n.point
}

// A float64 holds 15 digits exactly; a longer run is an identifier.
const maxDigits = 15

var (
	plain = strings.NewReplacer("−", "-", "–", "-", "’", "'")
	// The exponent needs a sign, since 12E45 is more often a code than a number.
	scientific = regexp.MustCompile(`^\d+(?:[.,]\d+)?[eE][-+]\d{1,3}$`)
	units      = strings.Fields(`% ft cr dr
		kg g mg t lb oz km m cm mm mi l ml h min s ms kwh kb mb gb pcs °c °f кг г т км м см мм л мл ч мин шт шт.`)
)

// ParseNumber reads an amount with its sign, grouping, currency or unit, such
// as $1,036.47, -63,89, (12.50) or 1 200 руб. Codes are not numbers: 007, a
// telephone number, a card number.
func ParseNumber(text string) (Number, bool) {
	if len(text) > 48 || !strings.ContainsFunc(text, unicode.IsDigit) {
		return Number{}, false
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		text = plain.Replace(width.Fold.String(text))
	}
	start, end := strings.IndexAny(text, "0123456789"), strings.LastIndexAny(text, "0123456789")+1
	if start < 0 {
		return Number{}, false
	}
	if start > 0 && strings.ContainsRune(".,", rune(text[start-1])) && !strings.ContainsFunc(text[:start], unicode.IsLetter) {
		start--
	}
	before, digits, after := text[:start], text[start:end], text[end:]
	sign, ok := signOf(before, after)
	if telephone := before == "+" && len(digits) >= 10 && !strings.ContainsAny(digits, ".,"); !ok || telephone {
		return Number{}, false
	}
	var n Number
	n.point, n.byPoint = readDigits(digits, ".", ",")
	n.comma, n.byComma = readDigits(digits, ",", ".")
	n.point, n.comma = sign*n.point+0, sign*n.comma+0 // adding 0 turns -0 into 0
	return n, n.byPoint || n.byComma
}

// signOf reads what stands around the digits: one sign at most, and one unit.
func signOf(before, after string) (float64, bool) {
	if before == "" && after == "" {
		return 1, true
	}
	around := before + after
	minus := strings.Count(around, "-")
	if strings.Contains(before, "(") && strings.Contains(after, ")") {
		before, after = strings.Replace(before, "(", "", 1), strings.Replace(after, ")", "", 1)
		minus++
	}
	code := strings.HasSuffix(before, "-") && strings.ContainsFunc(before, unicode.IsLetter) // TOP-10
	before, after = strings.Trim(before, "+- "), strings.Trim(after, "+- ")
	if strings.EqualFold(after, "dr") {
		minus++
	}
	if code || minus+strings.Count(around, "+") > 1 || !isUnit(before, true) || !isUnit(after, false) {
		return 0, false
	}
	return float64(1 - 2*minus), true
}

func isUnit(s string, leading bool) bool {
	runes := []rune(s)
	if s == "" || money.Currency(s) != "" && (len(runes) > 1 || !unicode.IsUpper(runes[0])) {
		return true
	}
	if leading {
		return false
	}
	// A lone capital is a flat, a size or a multiple (5G, 3M), not a unit.
	return slices.Contains(units, strings.ToLower(s)) && (len(runes) > 1 || !unicode.IsUpper(runes[0]))
}

// readDigits reads digits that have the given decimal and grouping marks.
func readDigits(digits, decimal, group string) (float64, bool) {
	if strings.ContainsAny(digits, "eE") {
		v, err := strconv.ParseFloat(strings.Replace(digits, decimal, ".", 1), 64)
		return v, err == nil && scientific.MatchString(digits) && !strings.Contains(digits, group)
	}
	whole, fraction, _ := strings.Cut(digits, decimal)
	if i := strings.IndexAny(whole, group+" '"); i >= 0 {
		groups := strings.Split(whole, whole[i:i+1])
		if !wellGrouped(groups, whole[i] == ',') {
			return 0, false
		}
		whole = strings.Join(groups, "")
	}
	padded := len(whole) > 1 && whole[0] == '0' && fraction == ""
	if padded || len(whole) > maxDigits || !allDigits(whole) || !allDigits(fraction) {
		return 0, false
	}
	v, err := strconv.ParseFloat(whole+"."+fraction, 64)
	return v, err == nil
}

// wellGrouped accepts groups of three and, with commas, India's 12,34,567.
func wellGrouped(groups []string, commas bool) bool {
	first, middle, last := groups[0], groups[1:len(groups)-1], groups[len(groups)-1]
	for _, g := range middle {
		if len(g) != 3 && (!commas || len(g) != 2) {
			return false
		}
	}
	return len(first) >= 1 && len(first) <= 3 && first[0] != '0' && len(last) == 3
}

func allDigits(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}
