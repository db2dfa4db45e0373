package judge

import (
	"maps"
	"regexp"
	"strings"

	"github.com/memstone/memstone/internal/lang/terms"
)

// MayMerge reports whether two facts can be duplicates at all: they must have
// the same numbers, identifiers and signs. It binds every judge.
func MayMerge(older, newer string) bool {
	return agree(currencyPattern, older, newer) && agree(operatorPattern, older, newer) && maps.Equal(signedNames(older), signedNames(newer)) &&
		(sameFigures(older, newer) || sameFigures(inPlainUnits(older), inPlainUnits(newer)))
}

func sameFigures(a, b string) bool {
	return sameNumbers(a, b) && sameScale(a, b) && maps.Equal(identifiers(a), identifiers(b))
}

var (
	// C++, C#, A+ and O- are names whose sign the analyser drops.
	signedPattern   = regexp.MustCompile(`(\pL+[+#]+|\b[A-Z]{1,2}-)(?:$|[\s.,;)])`)
	currencyPattern = regexp.MustCompile(`[\p{Sc}%]`)
	operatorPattern = regexp.MustCompile(`[<>!]=|[<>≤≥≠]`)
	scalePattern    = regexp.MustCompile(`(?i)(thousand|тыс|\d[kк](?:\PL|$))|(million|миллион|млн)|(billion|миллиард|млрд)`)
)

func identifiers(text string) map[string]bool {
	set := map[string]bool{}
	for _, term := range terms.Analyze(clockTime.ReplaceAllString(strings.ReplaceAll(text, "№", " "), "$1$2")) {
		if terms.IsIdentifier(term) {
			set[term] = true
		}
	}
	return set
}

func signedNames(text string) map[string]bool {
	set := map[string]bool{}
	for _, m := range signedPattern.FindAllStringSubmatch(text, -1) {
		set[strings.ToLower(m[1])] = true
	}
	return set
}

// agree reports whether two texts have the same signs, or one has none: it may
// say "euros" or "under" in words.
func agree(signs *regexp.Regexp, a, b string) bool {
	x := setOf(strings.Join(signs.FindAllString(a, -1), " "))
	y := setOf(strings.Join(signs.FindAllString(b, -1), " "))
	return len(x) == 0 || len(y) == 0 || maps.Equal(x, y)
}

func sameScale(a, b string) bool {
	scales := func(text string) (found [3]bool) {
		for _, m := range scalePattern.FindAllStringSubmatch(text, -1) {
			for i := range found {
				found[i] = found[i] || m[i+1] != ""
			}
		}
		return found
	}
	return scales(a) == scales(b)
}
