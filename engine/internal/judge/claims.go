package judge

import "strings"

// MayRetire reports whether newer can replace all of older. It cannot if older
// makes several claims and newer leaves one of them unmentioned. It binds every
// judge.
//
// The test is on words, so it errs towards keeping: a fact whose second claim
// ends with its first ("the cat lives here and sleeps all day") is not retired.
func MayRetire(older, newer string) bool {
	said := contentStems(split(newer))
	parts := claims(split(older), said)
	if len(parts) < 2 {
		return true
	}
	// A newer fact with as many claims may give each a new value.
	parallel := len(claims(split(newer), nil)) >= len(parts)
	for i, part := range parts {
		// A subject that several claims repeat shows nothing about any of them.
		own := contentStems(part)
		for j, other := range parts {
			for _, w := range other {
				if j != i {
					delete(own, w.stem)
				}
			}
		}
		if i == 0 && part[0].capital && len(own) > 1 {
			delete(own, part[0].stem) // nor does the one that they share
		}
		if n := shared(own, said); n < len(own) && (!parallel || 2*n < len(own)) {
			return false
		}
	}
	return true
}

var (
	joiners = setOf("and but plus also whereas while & ; . ； ， и а но зато также плюс")
	// After a comma, these start a claim of their own.
	openers = setOf(`i i'm i've my we we're our he he's his she she's her they they're their it it's its who where which
		has have is are я мы он она они мой моя мои наш наша у мне который которая которые где`)
	// These take two things and make one claim of them.
	pairers = setOf("between между")
)

// claims cuts a fact where one claim may end and another begin.
func claims(words []word, said map[string]bool) [][]word {
	var parts [][]word
	start, paired := 0, false
	for i := 0; i <= len(words); i++ {
		if i < len(words) {
			paired = paired || pairers[words[i].text]
			if !boundary(words, i, said) {
				continue
			}
			if paired && (words[i].text == "and" || words[i].text == "и") {
				paired = false
				continue
			}
		}
		if part := words[start:i]; len(contentStems(part)) > 0 {
			parts = append(parts, part)
		}
		start = i + 1
	}
	return parts
}

func boundary(words []word, i int, said map[string]bool) bool {
	if i == 0 || i == len(words)-1 {
		return false
	}
	before, w, after := words[i-1], words[i], words[i+1]
	switch {
	case w.text == ",":
		return openers[after.text]
	case w.text == "also" || w.text == "также":
		return before.stem == ""
	case strings.Contains(" and & и ", " "+w.text+" ") && before.capital && after.capital && before.content() && after.content():
		// "Marks and Spencer" is one name, unless the newer fact picks out one
		// side, as it would of "Czech and Welsh", or a clause follows.
		clause := !before.opens && i+2 < len(words) && words[i+2].stem != "" && !words[i+2].capital && !said[after.stem]
		return said[before.stem] != said[after.stem] || clause
	}
	return joiners[w.text]
}
