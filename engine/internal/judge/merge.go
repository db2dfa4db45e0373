package judge

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/record"
)

var (
	// C++, C#, A+ and O- are names whose sign the analyser drops.
	signedPattern   = regexp.MustCompile(`(\pL+[+#]+|\b[A-Z]{1,2}-)(?:$|[\s.,;)])`)
	currencyPattern = regexp.MustCompile(`[\p{Sc}%]`)
	operatorPattern = regexp.MustCompile(`[<>!]=|[<>≤≥≠]`)
	flagPattern     = regexp.MustCompile(`\B--?[A-Za-z][\w-]*`)
)

// mayMerge reports whether two facts can be duplicates at all: they must have the
// same numbers, identifiers and signs, and spell their code and units alike.
func mayMerge(a, b string) bool {
	for _, signs := range []*regexp.Regexp{currencyPattern, operatorPattern, flagPattern} {
		if !agree(signs, a, b) {
			return false
		}
	}
	return maps.Equal(signedNames(a), signedNames(b)) &&
		maps.Equal(lang.Identifiers(a), lang.Identifiers(b)) &&
		sameQuantities(a, b) &&
		!caseOrDotsDiffer(a, b) && !caseOrDotsDiffer(b, a)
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
	distinct := func(text string) []string {
		found := signs.FindAllString(text, -1)
		slices.Sort(found)
		return slices.Compact(found)
	}
	inA, inB := distinct(a), distinct(b)
	return len(inA) == 0 || len(inB) == 0 || slices.Equal(inA, inB)
}

// caseOrDotsDiffer reports whether b has a word of a with another case or other
// dots, in a place where those carry meaning.
func caseOrDotsDiffer(a, b string) bool {
	if withoutCaseOrDots(a) == withoutCaseOrDots(b) {
		return !record.SameWords(a, b)
	}
	spellings := map[string][]string{}
	for _, w := range bareWords(b) {
		key := withoutCaseOrDots(w)
		spellings[key] = append(spellings[key], w)
	}
	previous := ""
	for _, w := range bareWords(a) {
		// The word before shows whether this one is a unit.
		same := func(other string) bool { return record.SameWords(previous+" "+w, previous+" "+other) }
		if twins := spellings[withoutCaseOrDots(w)]; len(twins) > 0 && !slices.Contains(twins, w) && !slices.ContainsFunc(twins, same) {
			return true
		}
		previous = w
	}
	return false
}

// bareWords cuts a text at spaces, quotes and brackets.
func bareWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n`\"«»“”(),;", r) })
}

func withoutCaseOrDots(text string) string { return strings.ToLower(strings.ReplaceAll(text, ".", "")) }
