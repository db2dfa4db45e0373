package judge

import (
	"strings"

	"github.com/memstone/memstone/internal/lang"
)

var (
	joiners = lang.Set("and but plus also whereas while & ; . ； ， и а но зато также плюс")
	// After a comma, these start a claim of their own.
	openers = lang.Set(`i i'm i've my we we're our he he's his she she's her they they're their it it's its who where which
		has have is are я мы он она они мой моя мои наш наша у мне который которая которые где`)
	// These take two things and make one claim of them.
	pairers = lang.Set("between между")
)

// mayRetire reports whether newer can replace all of older. It cannot if older
// makes several claims and newer leaves one of them unmentioned.
//
// The test is on words, so it errs towards keeping: a fact whose second claim
// ends with its first ("the cat lives here and sleeps all day") is not retired.
func mayRetire(older, newer string) bool {
	said := contentStems(split(newer))
	parts := claims(split(older), said)
	if len(parts) < 2 {
		return true
	}
	// A newer fact with as many claims may give each a new value, and so shares fewer words.
	parallel := len(claims(split(newer), nil)) >= len(parts)
	for i := range parts {
		own := ownStems(parts, i)
		needed := len(own)
		if parallel {
			needed = (len(own) + 1) / 2
		}
		if shared(own, said) < needed {
			return false
		}
	}
	return true
}

// restates reports whether newer has every content word of a text.
func restates(newer, text string) bool {
	stems := contentStems(split(text))
	return shared(stems, contentStems(split(newer))) == len(stems)
}

// ownStems returns what only one claim says. A subject that several claims repeat
// or share shows nothing about any of them.
func ownStems(parts [][]word, i int) map[string]bool {
	own := contentStems(parts[i])
	for j, other := range parts {
		if j == i {
			continue
		}
		for _, w := range other {
			delete(own, w.stem)
		}
	}
	if subject := parts[0][0]; i == 0 && subject.capital && len(own) > 1 {
		delete(own, subject.stem)
	}
	return own
}

// claims cuts a fact where one claim may end and another begin. said holds the
// stems of the fact that it is compared with.
func claims(words []word, said map[string]bool) [][]word {
	var parts [][]word
	add := func(part []word) {
		if len(contentStems(part)) > 0 {
			parts = append(parts, part)
		}
	}
	start, paired := 0, false
	for i, w := range words {
		switch {
		case pairers[w.text]:
			paired = true
		case !isBoundary(words, i, said):
		case paired && isAnd(w):
			paired = false
		default:
			add(words[start:i])
			start = i + 1
		}
	}
	add(words[start:])
	return parts
}

func isAnd(w word) bool { return strings.Contains(" and & и ", " "+w.text+" ") }

func isBoundary(words []word, i int, said map[string]bool) bool {
	if i == 0 || i == len(words)-1 {
		return false
	}
	before, w, after := words[i-1], words[i], words[i+1]
	switch {
	case w.text == ",":
		return openers[after.text]
	case w.text == "also" || w.text == "также":
		return before.isMark()
	case isAnd(w) && before.capital && after.capital && before.isContent() && after.isContent():
		// "Marks and Spencer" is one name, unless the newer fact picks out one
		// side, as it would of "Czech and Welsh", or a clause follows.
		picksOne := said[before.stem] != said[after.stem]
		verbFollows := i+2 < len(words) && !words[i+2].isMark() && !words[i+2].capital
		return picksOne || verbFollows && !before.opens && !said[after.stem]
	}
	return joiners[w.text]
}
