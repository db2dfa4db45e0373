package judge

import (
	"regexp"
	"slices"
	"strings"
)

// likeness is how the wording of two facts bears on merging them. Models take
// sentences that share nearly all their words for paraphrases, so those need
// more proof than the rest.
type likeness int

const (
	reworded  likeness = iota // nothing to go on
	respelled                 // the same letters, digits and signs in the same order
	suspect                   // one word changed, or much added
	shuffled                  // the same words in an order that may change their roles
	distinct                  // another name or sign, or two words swapped
)

func compare(p Pair) likeness {
	older, newer := spoken(split(p.Old)), spoken(split(p.New))
	a, b := contentStems(older), contentStems(newer)
	common, onlyOld, onlyNew := shared(a, b), ownNames(older, newer), ownNames(newer, older)
	switch {
	case letters(older) == letters(newer):
		if slices.Equal(signPattern.FindAllString(p.Old, -1), signPattern.FindAllString(p.New, -1)) {
			return respelled
		}
		return distinct
	case cyrillic(p.Old) != cyrillic(p.New):
		return reworded
	case namesDiffer(onlyOld, onlyNew) || swapped(older, newer):
		return distinct
	case tradePlaces(older, newer) || common >= 5 && overlap(a, b) >= 0.7 && !sameOrder(older, newer):
		return shuffled
	case len(onlyOld)+len(onlyNew) > 0 || oneWordApart(older, newer) || len(b) > len(a)+1 && common == len(a):
		return suspect
	}
	return reworded
}

// Signs that can carry meaning, unlike quotes, brackets, commas and dashes.
var signPattern = regexp.MustCompile(`!=|[\p{Sm}\p{Sc}\p{So}%#*/\\@^]|\B--?\b`)

// spoken drops the marks.
func spoken(words []word) []word {
	return slices.DeleteFunc(words, func(w word) bool { return w.stem == "" })
}

func letters(words []word) string {
	var b strings.Builder
	for _, w := range words {
		b.WriteString(strings.ReplaceAll(w.text, ",", ""))
	}
	return b.String()
}

// ownNames returns the names that a has and b has in no form. Stemmers miss
// the cases of Russian names, so the last letter of a stem may differ.
func ownNames(a, b []word) []word {
	text := letters(b)
	return slices.DeleteFunc(slices.Clone(a), func(w word) bool {
		stem := []rune(w.stem)
		if cyrillic(w.stem) && len(stem) > 3 {
			stem = stem[:len(stem)-1]
		}
		return !w.name() || strings.Contains(text, string(stem)) || slices.ContainsFunc(b, func(v word) bool {
			return v.stem == w.stem || shortDates[v.text] && strings.HasPrefix(w.text, v.text)
		})
	})
}

var shortDates = setOf("jan feb mar apr jun jul aug sep sept oct nov dec mon tue wed thu fri sat sun")

// namesDiffer lets an abbreviation on one side pass, since the other may spell it out.
func namesDiffer(a, b []word) bool {
	return len(a) > 0 && len(b) > 0 || slices.ContainsFunc(slices.Concat(a, b), func(w word) bool { return !w.initials })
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

// places returns where each content word that occurs once in both facts
// stands in each, in the order of the first.
func places(a, b []word) (found [][2]int) {
	only := func(words []word, stem string) int {
		is := func(w word) bool { return w.stem == stem }
		if i := slices.IndexFunc(words, is); i >= 0 && !slices.ContainsFunc(words[i+1:], is) {
			return i
		}
		return -1
	}
	for i, w := range a {
		if j := only(b, w.stem); w.content() && j >= 0 && only(a, w.stem) == i {
			found = append(found, [2]int{i, j})
		}
	}
	return found
}

func sameOrder(a, b []word) bool {
	return slices.IsSortedFunc(places(a, b), func(x, y [2]int) int { return x[1] - y[1] })
}

// Words on either side of these can trade places and mean the same.
var commuting = setOf("and or nor is are и или это")

// anyCrossing reports whether test holds for two places whose words stand in
// the other order in b, unless only a commuting word is between them.
func anyCrossing(a, b []word, test func(x, y [2]int) bool) bool {
	found := places(a, b)
	for n, x := range found {
		for _, y := range found[n+1:] {
			commutes := y[0]-x[0] == 2 && commuting[a[x[0]+1].text]
			if x[1] >= y[1] && !commutes && test(x, y) {
				return true
			}
		}
	}
	return false
}

// swapped reports whether two words stand exactly where the other stood. In Russian
// that changes their roles only after a preposition, or if their endings change.
func swapped(a, b []word) bool {
	takes := func(from, to int) bool {
		return stemAt(a, from-1) == stemAt(b, to-1) && stemAt(a, from+1) == stemAt(b, to+1)
	}
	return anyCrossing(a, b, func(x, y [2]int) bool {
		fronted := cyrillic(a[x[0]].text) && a[x[0]].text == b[x[1]].text && a[y[0]].text == b[y[1]].text &&
			a[y[0]-1].content() && (x[0] == 0 || a[x[0]-1].content())
		return y[0]-x[0] > 1 && takes(x[0], y[1]) && takes(y[0], x[1]) && !fronted && passive(a[x[0]:y[0]]) == passive(b[y[1]:x[1]])
	})
}

func passive(between []word) bool {
	return slices.ContainsFunc(between, func(w word) bool { return w.text == "by" })
}

// tradePlaces reports whether two words have each moved into the other's
// context, as in "from Oslo to Lima" and "from Lima to Oslo".
func tradePlaces(a, b []word) bool {
	return anyCrossing(a, b, func(x, y [2]int) bool {
		return slices.ContainsFunc([]int{-1, 1, -2}, func(side int) bool {
			xWas, yWas := stemAt(a, x[0]+side), stemAt(a, y[0]+side)
			return xWas != yWas && stemAt(b, y[1]+side) == xWas && stemAt(b, x[1]+side) == yWas && !commuting[xWas] && !commuting[yWas]
		})
	})
}

func stemAt(words []word, i int) string {
	if i < 0 || i >= len(words) {
		return ""
	}
	if cyrillic(words[i].stem) {
		stem := []rune(words[i].stem)
		return string(stem[:min(len(stem), 4)]) // a verb agrees with its new subject
	}
	return words[i].stem
}

// unmatched counts the content words of each fact that the other lacks. Across
// languages words show nothing, and both counts are zero.
func unmatched(p Pair) (older, newer int) {
	if cyrillic(p.Old) != cyrillic(p.New) {
		return 0, 0
	}
	a, b := contentStems(split(p.Old)), contentStems(split(p.New))
	common := shared(a, b)
	return len(a) - common, len(b) - common
}
