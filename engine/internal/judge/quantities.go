package judge

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/memstone/memstone/internal/lang"
)

// sameQuantities reports whether neither fact has a number that the other lacks,
// as they are written or once times are in the same units: 6 pm is 18:00, and two
// hours are 120 minutes.
func sameQuantities(a, b string) bool {
	return sameNumbers(lang.Numbers(a), lang.Numbers(b)) || sameNumbers(inPlainUnits(a), inPlainUnits(b))
}

// sameNumbers lets a loose number on one side pass, since it may be no number.
func sameNumbers(a, b []lang.Number) bool {
	sureOfA, looseOfA := missing(a, b)
	sureOfB, looseOfB := missing(b, a)
	if sureOfA || sureOfB {
		return false
	}
	return !looseOfA || !looseOfB
}

// missing says which sorts of a's numbers b lacks.
func missing(a, b []lang.Number) (sure, loose bool) {
	present := map[string]bool{}
	for _, n := range b {
		present[n.Value] = true
	}
	for _, n := range a {
		switch {
		case present[n.Value]:
		case n.Loose:
			loose = true
		default:
			sure = true
		}
	}
	return sure, loose
}

var (
	timePhrases = strings.NewReplacer(
		"half an hour", "30 minutes", "полчаса", "30 minutes", "получаса", "30 minutes", "полтора часа", "90 minutes",
		"half a year", "6 months", "полгода", "6 months", "a fortnight", "14 days",
		" noon", " 12", " midday", " 12", " полдень", " 12", " полудня", " 12")
	morning = regexp.MustCompile(`^(?: час\pL*)? ?(?:a\.?m\b|утра|ночи)`)
	evening = regexp.MustCompile(`^(?: час\pL*)? ?(?:p\.?m\b|вечера)`)
	// Hours become minutes, weeks days and years months.
	durations = map[int]*regexp.Regexp{
		60: regexp.MustCompile(`^[ -](?:hours?|час(?:а|ов)?)(?:$|\PL)`),
		7:  regexp.MustCompile(`^[ -](?:weeks?|недел\pL+)(?:$|\PL)`),
		12: regexp.MustCompile(`^[ -](?:years?|года?|лет)(?:$|\PL)`),
	}
)

func inPlainUnits(text string) []lang.Number {
	numbers := lang.Numbers(timePhrases.Replace(strings.ToLower(text)))
	for i, n := range numbers {
		numbers[i].Value = plainValue(n)
	}
	return numbers
}

func plainValue(n lang.Number) string {
	whole, _, _ := strings.Cut(n.Value, ":")
	minutes := n.Value[len(whole):]
	value, err := strconv.ParseFloat(whole, 64)
	if err != nil || value > 1e6 || morning.MatchString(n.After) {
		return n.Value
	}
	if value < 12 && evening.MatchString(n.After) {
		return strconv.FormatFloat(value+12, 'f', -1, 64) + minutes
	}
	for factor, unit := range durations {
		if minutes == "" && unit.MatchString(n.After) {
			return strconv.FormatFloat(value*float64(factor), 'f', -1, 64)
		}
	}
	return n.Value
}
