package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/memstone/memstone/internal/lang"
)

// likeness is how the wording of two facts bears on merging them. Models take
// sentences that share nearly all their words for paraphrases, so those need
// more proof than the rest.
type likeness int

const (
	reworded   likeness = iota // nothing to go on
	respelled                  // the same letters, digits and signs in the same order
	translated                 // one is in Russian and the other is not, so words show nothing
	loose                      // many words are in only one of them, as in two remarks on one topic
	suspect                    // one word changed, or much added
	shuffled                   // the same words in an order that may change their roles
	distinct                   // another name or sign, or two words swapped
)

const manyUnshared = 7

// Signs that can carry meaning, unlike quotes, brackets, commas and dashes.
var signPattern = regexp.MustCompile(`!=|[\p{Sm}\p{Sc}\p{So}%#*/\\@^]|\B--?\b`)

func compare(oldText, newText string) likeness {
	older, newer := spoken(oldText), spoken(newText)
	if letters(older) == letters(newer) {
		if slices.Equal(signPattern.FindAllString(oldText, -1), signPattern.FindAllString(newText, -1)) {
			return respelled
		}
		return distinct
	}
	if lang.Cyrillic(oldText) != lang.Cyrillic(newText) {
		return translated
	}
	oldNames, newNames := ownNames(older, newer), ownNames(newer, older)
	if namesDiffer(oldNames, newNames) || swapped(older, newer) {
		return distinct
	}
	oldStems, newStems := contentStems(older), contentStems(newer)
	common := shared(oldStems, newStems)
	mostlyShared := common >= 5 && overlap(oldStems, newStems) >= 0.7
	if tradePlaces(older, newer) || mostlyShared && !sameOrder(older, newer) {
		return shuffled
	}
	if len(oldStems)+len(newStems)-2*common >= manyUnshared {
		return loose
	}
	onlyAdds := common == len(oldStems) && len(newStems) > common+1
	if len(oldNames)+len(newNames) > 0 || oneWordApart(older, newer) || onlyAdds {
		return suspect
	}
	return reworded
}

func letters(words []word) string {
	var b strings.Builder
	for _, w := range words {
		b.WriteString(strings.ReplaceAll(w.text, ",", ""))
	}
	return b.String()
}

// ownNames returns the names that a has and b has in no form.
func ownNames(a, b []word) []word {
	text := letters(b)
	var names []word
	for _, w := range a {
		if !w.isName() || strings.Contains(text, nameRoot(w)) {
			continue
		}
		isForm := func(other word) bool {
			return other.stem == w.stem || isShortDate(other) && strings.HasPrefix(w.text, other.text)
		}
		if !slices.ContainsFunc(b, isForm) {
			names = append(names, w)
		}
	}
	return names
}

// nameRoot drops the last letter of a Russian stem, since stemmers miss the cases of names.
func nameRoot(w word) string {
	if stem := []rune(w.stem); lang.Cyrillic(w.stem) && len(stem) > 3 {
		return string(stem[:len(stem)-1])
	}
	return w.stem
}

var shortWeekdays = lang.Set("mon tue wed thu fri sat sun")

func isShortDate(w word) bool {
	_, isMonth := lang.Month(w.text)
	return isMonth || shortWeekdays[w.text]
}

// namesDiffer lets an acronym on one side pass, since the other may spell it out.
func namesDiffer(a, b []word) bool {
	if len(a) > 0 && len(b) > 0 {
		return true
	}
	return slices.ContainsFunc(slices.Concat(a, b), func(w word) bool { return !w.acronym })
}

// oneWordApart counts a short phrase as a word, as in "close to" and "far from".
func oneWordApart(a, b []word) bool {
	for len(a) > 0 && len(b) > 0 && a[0].stem == b[0].stem {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1].stem == b[len(b)-1].stem {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a)+len(b) > 0 && len(a)+len(b) <= 4
}

// extraWords is how many more content words the newer fact has. Across languages
// words show nothing.
func extraWords(older, newer string) int {
	if lang.Cyrillic(older) != lang.Cyrillic(newer) {
		return 0
	}
	return len(contentStems(split(newer))) - len(contentStems(split(older)))
}
