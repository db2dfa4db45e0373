package judge

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Quantities that are certainly equal, though their digits are not: 12k and 12,000,
// 6 pm and 18:00, two hours and 120 minutes.

// A conversion rewrites a number and the words after it.
type conversion struct {
	pattern *regexp.Regexp
	factor  float64
	unit    string
}

func converts(words string, factor float64, unit string) conversion {
	return conversion{regexp.MustCompile(`(^|[^\pL\pN.,:])(\d+(?:[.,]\d+)?)(?:` + words + `)($|[^\pL\pN])`), factor, unit}
}

// These are compiled on first use, since most runs judge nothing.
var conversions = sync.OnceValue(func() []conversion {
	return []conversion{
		converts(`k|к| thousand| тыс\pL*`, 1e3, ""),
		converts(` million| миллион\pL*| млн`, 1e6, ""),
		converts(` billion| миллиард\pL*| млрд`, 1e9, ""),
		converts(`[ -]hours?| час(?:а|ов)?`, 60, " minutes"),
		converts(`[ -]weeks?| недел\pL+`, 7, " days"),
		converts(`[ -]years?| года?| лет`, 12, " months"),
	}
})

var (
	phrases = strings.NewReplacer("half an hour", "30 minutes", "полчаса", "30 minutes", "получаса", "30 minutes",
		"полтора часа", "90 minutes", "half a year", "6 months", "полгода", "6 months", "a fortnight", "14 days",
		" noon", " 12", " midday", " 12", " полдень", " 12", " полудня", " 12")
	timeOfDay = regexp.MustCompile(`\b(1[01]|0?[1-9])(:\d\d)?(?: час\pL*)? ?(?:(p\.?m\b|вечера)|a\.?m\b|утра|ночи)`)
	// The ending of an ordinal makes it look like an identifier.
	ordinal  = regexp.MustCompile(`\b(\d+)(?:(?:st|nd|rd|th)\b|-(?:[оыиае]?[йяемю]|го|му))`)
	wordRuns = regexp.MustCompile(`\pL+(?:[ -]\pL+)*`)
)

// inPlainUnits rewrites a text's quantities in one way. The result is only for
// comparing numbers.
func inPlainUnits(text string) string {
	text = grouped.ReplaceAllStringFunc(phrases.Replace(strings.ToLower(text)), ungroup.Replace)
	text = ordinal.ReplaceAllString(wordRuns.ReplaceAllStringFunc(text, inDigits), "$1")
	text = timeOfDay.ReplaceAllStringFunc(text, func(found string) string {
		m := timeOfDay.FindStringSubmatch(found)
		hour, _ := strconv.Atoi(m[1])
		if m[3] != "" {
			hour += 12
		}
		return strconv.Itoa(hour) + m[2]
	})
	for _, c := range conversions() {
		text = c.pattern.ReplaceAllStringFunc(text, func(found string) string {
			m := c.pattern.FindStringSubmatch(found)
			n, _ := strconv.ParseFloat(strings.Replace(m[2], ",", ".", 1), 64)
			if n *= c.factor; n > 1<<40 || n != math.Trunc(n) {
				return found // rounding could make two numbers one
			}
			return m[1] + strconv.FormatFloat(n, 'f', -1, 64) + c.unit + m[3]
		})
	}
	return text
}

// inDigits writes the numerals of a run of words as digits, and keeps a run without any.
func inDigits(run string) string {
	var out []string
	words, changed := split(run), false
	for i := 0; i < len(words); {
		value, length := spelled(words[i:])
		if length == 0 || words[i].text == "раз" { // "раз в год" counts nothing
			out, i = append(out, words[i].text), i+1
			continue
		}
		out, i, changed = append(out, strconv.Itoa(value)), i+length, true
	}
	if !changed {
		return run
	}
	return strings.Join(out, " ")
}
