package judge

import (
	"slices"

	"github.com/memstone/memstone/internal/lang"
)

// place is where one word stands in each of two facts, a and b.
type place struct{ a, b int }

// places returns the place of each content word that occurs once in both facts,
// in the order of the first.
func places(a, b []word) []place {
	var found []place
	for i, w := range a {
		if j := onlyIndex(b, w.stem); w.isContent() && j >= 0 && onlyIndex(a, w.stem) == i {
			found = append(found, place{i, j})
		}
	}
	return found
}

// onlyIndex returns where a stem stands, or -1 unless it occurs exactly once.
func onlyIndex(words []word, stem string) int {
	hasStem := func(w word) bool { return w.stem == stem }
	i := slices.IndexFunc(words, hasStem)
	if slices.ContainsFunc(words[i+1:], hasStem) {
		return -1
	}
	return i
}

func sameOrder(a, b []word) bool {
	return slices.IsSortedFunc(places(a, b), func(x, y place) int { return x.b - y.b })
}

// Words on either side of these can trade places and mean the same.
var commuting = lang.Set("and or nor is are и или это")

// anyCrossing reports whether test holds for two words that stand as x before y in
// a and the other way round in b, unless only a commuting word is between them.
func anyCrossing(a, b []word, test func(x, y place) bool) bool {
	found := places(a, b)
	for n, x := range found {
		for _, y := range found[n+1:] {
			commutes := y.a-x.a == 2 && commuting[a[x.a+1].text]
			if x.b >= y.b && !commutes && test(x, y) {
				return true
			}
		}
	}
	return false
}

// swapped reports whether two words each stand exactly where the other stood.
func swapped(a, b []word) bool {
	sameNeighbours := func(inA, inB int) bool {
		return stemAt(a, inA-1) == stemAt(b, inB-1) && stemAt(a, inA+1) == stemAt(b, inB+1)
	}
	return anyCrossing(a, b, func(x, y place) bool {
		if y.a-x.a == 1 || !sameNeighbours(x.a, y.b) || !sameNeighbours(y.a, x.b) {
			return false
		}
		// In Russian a swap changes roles only after a preposition, or if the endings change.
		sameEndings := a[x.a].text == b[x.b].text && a[y.a].text == b[y.b].text
		noPreposition := a[y.a-1].isContent() && (x.a == 0 || a[x.a-1].isContent())
		if lang.Cyrillic(a[x.a].text) && sameEndings && noPreposition {
			return false
		}
		return isPassive(a[x.a:y.a]) == isPassive(b[y.b:x.b])
	})
}

func isPassive(between []word) bool {
	return slices.ContainsFunc(between, func(w word) bool { return w.text == "by" })
}

// tradePlaces reports whether two words have each moved into the other's
// context, as in "from Oslo to Lima" and "from Lima to Oslo".
func tradePlaces(a, b []word) bool {
	return anyCrossing(a, b, func(x, y place) bool {
		return slices.ContainsFunc([]int{-1, 1, -2}, func(side int) bool {
			besideX, besideY := stemAt(a, x.a+side), stemAt(a, y.a+side)
			if besideX == besideY || commuting[besideX] || commuting[besideY] {
				return false
			}
			return stemAt(b, y.b+side) == besideX && stemAt(b, x.b+side) == besideY
		})
	})
}

// stemAt gives only the start of a Russian stem, since a verb agrees with its new subject.
func stemAt(words []word, i int) string {
	if i < 0 || i >= len(words) {
		return ""
	}
	if stem := []rune(words[i].stem); lang.Cyrillic(words[i].stem) {
		return string(stem[:min(len(stem), 4)])
	}
	return words[i].stem
}
